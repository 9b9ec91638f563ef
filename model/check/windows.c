// The reference's operations over windows of pixels: convolution and pooling.
#include "model/check/operations.h"
#include "model/graph/elements.h"

enum { OUTSIDE = -1 };

// The pixel of x under a tap of the window of y's pixel `p`.
static int tap_pixel(const Node *node, Operand x, Operand y, int p, int tap)
{
    const int row = p / y.width * node->stride - node->padding + tap / node->kernel;
    const int column = p % y.width * node->stride - node->padding + tap % node->kernel;
    return row < 0 || row >= x.height || column < 0 || column >= x.width ? OUTSIDE
                                                                         : row * x.width + column;
}

void reference_patches(const ReferenceCall *call)
{
    static const double mean[] = {0.485, 0.456, 0.406}, deviation[] = {0.229, 0.224, 0.225};
    const Operand x = call->in[0], y = call->out[0];
    EACH_ELEMENT (y) {
        const int pixel = tap_pixel(call->node, x, y, p, c / 3), colour = c % 3;
        if (pixel != OUTSIDE)
            at(y, b, p)[c] = (at(x, b, pixel)[2 - colour] / 255 - mean[colour]) / deviation[colour];
    }
}

typedef enum { FIND_Y, FIND_X, FIND_WEIGHT } Unknown;

static void add_multiple(double *sum, double factor, const double *terms, int count)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        sum[i] += factor * terms[i];
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

// `quantisations` are those of the row's group of inputs.
static void round_for_bytes(double *row, int length, const Quantisation *quantisations,
                            int group_in, int bits)
{
    double unit = SMALLEST_WEIGHT_UNIT;
    for (int i = 0; i < length; i++)
        unit = fmax(unit, fabs(row[i] * quantisations[i % group_in].step) / (pow(2, bits - 1) - 1));
    for (int i = 0; i < length; i++) {
        const double step = quantisations[i % group_in].step;
        row[i] = step > 0 ? rint(row[i] * step / unit) * unit / step : 0;
    }
}

// A convolution and its two gradients sum the same products, each into another of the three
// arrays: y[pixel][out] += weight[out][tap][in] * x[pixel under the tap][in].
static void convolve(const ReferenceCall *call, Operand x, Operand y, Unknown unknown)
{
    const Node *node = call->node;
    const Graph *graph = call->reference->graph;
    const int row_length = graph_param(graph, node->weight)->row_stride;
    const int group_in = x.padded / node->groups, group_out = y.channels / node->groups;
    const bool bytes = unknown == FIND_Y && graph_tensor(graph, node->in[0])->type == TYPE_Q8;
    g_autofree double *row = g_new(double, row_length);
    for (int out = 0; out < y.channels; out++) {
        for (int i = 0; i < row_length; i++)
            row[i] = call->weight[out * row_length + i];
        if (bytes)
            round_for_bytes(row, row_length,
                            graph_quantisations(graph, node->in[0]) + out / group_out * group_in,
                            group_in, graph->weight_bits);
        for (int i = 0; !bytes && graph->activation_type != TYPE_F32 && i < row_length; i++)
            row[i] = element_round(graph->activation_type, row[i]);
        EACH_PIXEL (y) {
            for (int tap = 0; tap < node->kernel * node->kernel; tap++) {
                const int pixel = tap_pixel(node, x, y, p, tap);
                if (pixel == OUTSIDE)
                    continue;
                double *inputs = at(x, b, pixel) + out / group_out * group_in;
                if (unknown == FIND_Y)
                    at(y, b, p)[out] += dot(row + tap * group_in, inputs, group_in);
                else if (unknown == FIND_X)
                    add_multiple(inputs, at(y, b, p)[out], row + tap * group_in, group_in);
                else
                    add_multiple(call->weight_gradient + out * row_length + tap * group_in,
                                 at(y, b, p)[out], inputs, group_in);
            }
        }
    }
}

void reference_conv(const ReferenceCall *call)
{
    convolve(call, call->in[0], call->out[0], FIND_Y);
    if (call->bias)
        EACH_ELEMENT (call->out[0])
            at(call->out[0], b, p)[c] += call->bias[c];
}

void reference_conv_data_grad(const ReferenceCall *call)
{
    convolve(call, call->out[0], call->in[IN_DY], FIND_X);
}

void reference_conv_weight_grad(const ReferenceCall *call)
{
    convolve(call, call->in[0], call->in[IN_DY], FIND_WEIGHT);
}

// The pixel of the coarse picture whose window holds the fine picture's pixel `p`.
static int coarse_pixel(const Node *node, Operand coarse, int p)
{
    const int fine_width = coarse.width * node->window_width;
    return p / fine_width / node->window_height * coarse.width +
           p % fine_width / node->window_width;
}

void reference_pool(const ReferenceCall *call)
{
    const Operand x = call->in[0], y = call->out[0];
    EACH_ELEMENT (x)
        at(y, b, coarse_pixel(call->node, y, p))[c] += call->node->scale * at(x, b, p)[c];
}

void reference_upsample(const ReferenceCall *call)
{
    const Operand x = call->in[0], y = call->out[0];
    EACH_ELEMENT (y)
        at(y, b, p)[c] = call->node->scale * at(x, b, coarse_pixel(call->node, x, p))[c];
}

static int first_largest(const Node *node, Operand x, int b, int p, int c)
{
    int best = OUTSIDE;
    for (int tap = 0; tap < node->kernel * node->kernel; tap++) {
        const int pixel = tap_pixel(node, x, x, p, tap);
        if (pixel != OUTSIDE && (best == OUTSIDE || at(x, b, pixel)[c] > at(x, b, best)[c]))
            best = pixel;
    }
    return best;
}

void reference_max_pool(const ReferenceCall *call)
{
    const Operand x = call->in[0], y = call->out[0];
    EACH_ELEMENT (y)
        at(y, b, p)[c] = at(x, b, first_largest(call->node, x, b, p, c))[c];
}

void reference_max_pool_grad(const ReferenceCall *call)
{
    const Operand x = call->in[0], dy = call->in[IN_DY], dx = call->out[0];
    EACH_ELEMENT (dy)
        at(dx, b, first_largest(call->node, x, b, p, c))[c] += at(dy, b, p)[c];
}

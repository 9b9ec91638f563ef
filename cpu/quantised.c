#include "cpu/quantised.h"

#include <string.h>

// The steps, then the zeros, of the inputs under a row of weights, for each group.
static float *levels_under_rows(const Task *task, int row_length)
{
    const Node *node = task->node;
    const Quantisation *quantisations = graph_quantisations(task->graph, node->in[0]);
    const int group_in = task_input(task, 0)->padded / node->groups;
    float *under = g_new(float, (size_t)2 * node->groups * row_length);
    for (int group = 0; group < node->groups; group++) {
        for (int i = 0; i < row_length; i++) {
            const Quantisation level = quantisations[group * group_in + i % group_in];
            under[2 * group * row_length + i] = level.step;
            under[(2 * group + 1) * row_length + i] = level.zero;
        }
    }
    return under;
}

static void round_weights(const Task *task, Quantised *quantised)
{
    const int length = graph_param(task->graph, task->node->weight)->row_stride;
    const int rows = task_output(task, 0)->padded, group_out = rows / task->node->groups;
    const int largest = (1 << (task->graph->weight_bits - 1)) - 1;
    g_autofree float *under = levels_under_rows(task, length);
    quantised->weight = g_new(int8_t, (size_t)rows * length);
    quantised->scales = g_new0(float, rows);
    quantised->bias = g_new0(float, rows);
    for (int row = 0; row < rows; row++) {
        const float *steps = under + (size_t)2 * (row / group_out) * length;
        const RoundedRow rounded =
            task->kernels->round_row(task->weight + (size_t)row * length, steps, steps + length,
                                     length, largest, quantised->weight + (size_t)row * length);
        quantised->scales[row] = rounded.unit;
        quantised->bias[row] = (task->bias ? task->bias[row] : 0) - rounded.unit * rounded.at_zero;
    }
}

static void fold_output_levels(const Task *task, Quantised *quantised)
{
    const Quantisation *quantisations = graph_quantisations(task->graph, task->node->out[0]);
    const Activation activation = task->node->activation;
    if (activation != ACTIVATION_NONE)
        quantised->after_shift = quantisations->zero;
    if (activation == ACTIVATION_SILU) {
        quantised->after_scale = 1 / quantisations->step;
        return;
    }
    if (quantisations->zero == 0)
        quantised->activation = ACTIVATION_NONE;
    // An addend has y's levels, so it brings the zero along.
    const bool adds_zero = activation == ACTIVATION_NONE && !task->in[IN_ADDEND];
    for (int c = 0; c < task_output(task, 0)->channels; c++) {
        quantised->scales[c] /= quantisations[c].step;
        quantised->bias[c] =
            quantised->bias[c] / quantisations[c].step + (adds_zero ? quantisations[c].zero : 0);
    }
}

Quantised quantised_new(const Task *task)
{
    Quantised quantised = {.activation = task->node->activation, .after_scale = 1};
    round_weights(task, &quantised);
    if (task_output(task, 0)->type == TYPE_Q8)
        fold_output_levels(task, &quantised);
    return quantised;
}

void quantised_clear(Quantised *quantised)
{
    g_free(quantised->weight);
    g_free(quantised->scales);
    g_free(quantised->bias);
}

bool needs_border(const Task *task)
{
    const Tensor *x = task_input(task, 0);
    for (int c = 0; task->node->padding && c < x->channels; c++)
        if (graph_quantisations(task->graph, task->node->in[0])[c].zero != 0)
            return true;
    return false;
}

Tensor bordered_shape(const Task *task)
{
    Tensor shape = *task_input(task, 0);
    shape.height += 2 * task->node->padding;
    shape.width += 2 * task->node->padding;
    return shape;
}

void copy_with_border(const Task *task, uint8_t *to)
{
    const Tensor *x = task_input(task, 0), shape = bordered_shape(task);
    const int padding = task->node->padding;
    const size_t pixel = x->padded, line = shape.width * pixel, edge = padding * pixel;
    const Quantisation *quantisations = graph_quantisations(task->graph, task->node->in[0]);
    for (size_t c = 0; c < pixel; c++)
        to[c] = (uint8_t)quantisations[c].zero;
    for (size_t at = pixel; at < line; at += pixel)
        memcpy(to + at, to, pixel);
#pragma omp parallel for num_threads(task->threads)
    for (int row = 1; row < shape.batch * shape.height; row++) {
        const int y = row % shape.height - padding;
        uint8_t *out = to + row * line;
        if (y < 0 || y >= x->height) {
            memcpy(out, to, line);
            continue;
        }
        const size_t inside = line - 2 * edge, source = row / shape.height * x->height + y;
        memcpy(out, to, edge);
        memcpy(out + edge, (const uint8_t *)task->in[0] + source * inside, inside);
        memcpy(out + edge + inside, to, edge);
    }
}

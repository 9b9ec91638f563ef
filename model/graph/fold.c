// Batch-norm folding. At detection a norm is y = scale * x + shift for each channel.
#include "model/graph/passes.h"
#include "model/graph/uses.h"

typedef struct {
    float scale, shift;
} Affine;

static float *floats_of(const Graph *graph, float *values, int param)
{
    return values + graph_param(graph, param)->offset;
}

static Affine *affine_of(const Graph *graph, const Node *norm, float *values)
{
    const int channels = graph_param(graph, norm->weight)->out;
    Affine *affine = g_new0(Affine, channels);
    for (int c = 0; c < channels; c++) {
        affine[c].scale = floats_of(graph, values, norm->weight)[c] /
                          sqrtf(floats_of(graph, values, norm->variance)[c] + norm->epsilon);
        affine[c].shift = floats_of(graph, values, norm->bias)[c] -
                          affine[c].scale * floats_of(graph, values, norm->mean)[c];
    }
    return affine;
}

// Folds an affine map that comes after the convolution, or before it.
static void fold_into(const Graph *graph, Node *conv, const Affine *affine, bool after,
                      float *values)
{
    if (conv->bias == NO_PARAM)
        conv->bias = conv->spare_bias;
    if (!affine)
        return;
    const Param *weight = graph_param(graph, conv->weight);
    float *bias = floats_of(graph, values, conv->bias);
    for (int out = 0; out < weight->out; out++) {
        float *row = values + weight->offset + (size_t)out * weight->row_stride;
        if (after) {
#pragma omp simd
            for (int i = 0; i < weight->row_stride; i++)
                row[i] *= affine[out].scale;
            bias[out] = bias[out] * affine[out].scale + affine[out].shift;
        } else {
            double shift = 0;
            for (int i = 0; i < weight->in; i++) {
                shift += row[i] * affine[i].shift;
                row[i] *= affine[i].scale;
            }
            bias[out] += (float)shift;
        }
    }
}

// Folds the map into whatever reads `tensor`. It passes through averages unchanged, and only a
// 1 x 1 convolution can absorb it, since padding would not be shifted.
static void fold_into_readers(Graph *graph, int tensor, const Affine *affine, float *values)
{
    for (int n = 0; n < graph_node_count(graph); n++) {
        Node *reader = graph_node(graph, n);
        for (int i = 1; i < NODE_INPUTS; i++)
            g_assert(reader->in[i] != tensor);
        if (reader->in[0] != tensor)
            continue;
        if (reader->op == OP_POOL) {
            fold_into_readers(graph, reader->out[0], affine, values);
        } else {
            g_assert(reader->op == OP_CONV && reader->kernel == 1 && reader->groups == 1);
            fold_into(graph, reader, affine, false, values);
        }
    }
}

void graph_fold_norms(Graph *graph, float *values)
{
    g_autofree Uses *uses = graph_uses(graph);
    // Last to first: a norm then never meets another on its way to a convolution, and removing a
    // node leaves the indices of those still to come as they were.
    for (int n = graph_node_count(graph) - 1; n >= 0; n--) {
        const Node norm = *graph_node(graph, n);
        if (norm.op != OP_NORM)
            continue;
        g_array_remove_index(graph->nodes, n);
        g_autofree Affine *affine = values ? affine_of(graph, &norm, values) : NULL;
        const int x = norm.in[0], y = norm.out[0];
        if (tensor_is_private(graph, uses, x) && graph_node(graph, uses[x].writer)->op == OP_CONV) {
            Node *conv = graph_node(graph, uses[x].writer);
            fold_into(graph, conv, affine, true, values);
            conv->out[0] = y;
            continue;
        }
        g_assert(graph_tensor(graph, y)->role == ROLE_INNER);
        fold_into_readers(graph, y, affine, values);
        for (int later = n; later < graph_node_count(graph); later++)
            if (graph_node(graph, later)->in[0] == y)
                graph_node(graph, later)->in[0] = x;
    }
}

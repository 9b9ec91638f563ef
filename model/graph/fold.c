// Batch-norm folding: which norm goes into which convolution, and doing that on the host.
#include "model/graph/passes.h"
#include "model/graph/uses.h"

static void fold_into(const Graph *graph, Node *conv, const Node *norm, bool after, GArray *steps)
{
    if (conv->bias == NO_PARAM)
        conv->bias = conv->spare_bias;
    const Param *weight = graph_param(graph, conv->weight);
    const FoldStep step = {.gain = graph_param(graph, norm->weight)->offset,
                           .shift = graph_param(graph, norm->bias)->offset,
                           .mean = graph_param(graph, norm->mean)->offset,
                           .variance = graph_param(graph, norm->variance)->offset,
                           .epsilon = norm->epsilon,
                           .norm_is_after = after,
                           .weight = weight->offset,
                           .bias = graph_param(graph, conv->bias)->offset,
                           .out = weight->out,
                           .in = weight->in,
                           .row_stride = weight->row_stride};
    g_array_append_val(steps, step);
}

// Folds the norm into whatever reads `tensor`. It passes through averages unchanged, and only a
// 1 x 1 convolution can absorb it, since padding would not be shifted.
static void fold_into_readers(Graph *graph, int tensor, const Node *norm, GArray *steps)
{
    for (int n = 0; n < graph_node_count(graph); n++) {
        Node *reader = graph_node(graph, n);
        for (int i = 1; i < NODE_INPUTS; i++)
            g_assert(reader->in[i] != tensor);
        if (reader->in[0] != tensor)
            continue;
        if (reader->op == OP_POOL) {
            fold_into_readers(graph, reader->out[0], norm, steps);
        } else {
            g_assert(reader->op == OP_CONV && reader->kernel == 1 && reader->groups == 1);
            fold_into(graph, reader, norm, false, steps);
        }
    }
}

GArray *graph_remove_norms(Graph *graph)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(FoldStep));
    g_autofree Uses *uses = graph_uses(graph);
    // Last to first: a norm then never meets another on its way to a convolution, and removing a
    // node leaves the indices of those still to come as they were.
    for (int n = graph_node_count(graph) - 1; n >= 0; n--) {
        const Node norm = *graph_node(graph, n);
        if (norm.op != OP_BATCH_NORM)
            continue;
        g_array_remove_index(graph->nodes, n);
        const int x = norm.in[0], y = norm.out[0];
        if (tensor_is_private(graph, uses, x) && graph_node(graph, uses[x].writer)->op == OP_CONV) {
            Node *conv = graph_node(graph, uses[x].writer);
            fold_into(graph, conv, &norm, true, steps);
            conv->out[0] = y;
            continue;
        }
        g_assert(graph_tensor(graph, y)->role == ROLE_INNER);
        fold_into_readers(graph, y, &norm, steps);
        for (int later = n; later < graph_node_count(graph); later++)
            if (graph_node(graph, later)->in[0] == y)
                graph_node(graph, later)->in[0] = x;
    }
    return steps;
}

static void fold_values(const FoldStep *step, float *values)
{
    const int channels = step->norm_is_after ? step->out : step->in;
    g_autofree NormMap *map = g_new0(NormMap, channels);
    for (int c = 0; c < channels; c++)
        map[c] = norm_map(step, values, c);
    float *bias = values + step->bias;
    for (int out = 0; out < step->out; out++) {
        float *row = values + step->weight + (size_t)out * step->row_stride;
        if (step->norm_is_after) {
#pragma omp simd
            for (int i = 0; i < step->row_stride; i++)
                row[i] *= map[out].scale;
            bias[out] = bias[out] * map[out].scale + map[out].shift;
        } else {
            double shift = 0;
            for (int i = 0; i < step->in; i++) {
                shift += row[i] * map[i].shift;
                row[i] *= map[i].scale;
            }
            bias[out] += (float)shift;
        }
    }
}

void graph_fold_norms(Graph *graph, float *values)
{
    g_autoptr(GArray) steps = graph_remove_norms(graph);
    for (guint i = 0; values && i < steps->len; i++)
        fold_values(&g_array_index(steps, FoldStep, i), values);
}

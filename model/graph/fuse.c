// The fusion pass: an OP_ELEMENTWISE becomes the epilogue of the node that feeds it.
#include "model/graph/passes.h"
#include "model/graph/uses.h"

static bool takes_any_epilogue(Op op)
{
    return op == OP_CONV || op == OP_BATCH_NORM || op == OP_ELEMENTWISE;
}

static bool takes_addend(Op op)
{
    return op == OP_CONV_DATA_GRAD || op == OP_BATCH_NORM_GRAD || op == OP_SLICE || op == OP_POOL ||
           op == OP_UPSAMPLE;
}

// An epilogue runs as activation, drop, addend, and has each at most once.
static bool can_follow(const Node *first, const Node *map)
{
    if (first->in[IN_ADDEND] != NO_TENSOR || first->in[IN_DROP] != NO_TENSOR)
        return false;
    if (takes_any_epilogue(first->op))
        return first->activation == ACTIVATION_NONE || map->activation == ACTIVATION_NONE;
    return takes_addend(first->op) && map->activation == ACTIVATION_NONE &&
           map->in[IN_DROP] == NO_TENSOR;
}

// A convolution keeps only its final output, which gives away ReLU's slope and no other.
static bool is_differentiable(const Node *node)
{
    if (node->op == OP_BATCH_NORM)
        return node->in[IN_DROP] == NO_TENSOR;
    if (node->op != OP_CONV || node->activation == ACTIVATION_NONE)
        return true;
    return node->activation == ACTIVATION_RELU && node->in[IN_DROP] == NO_TENSOR &&
           node->in[IN_ADDEND] == NO_TENSOR;
}

static Node merge(Node first, const Node *map)
{
    if (map->activation != ACTIVATION_NONE)
        first.activation = map->activation;
    first.in[IN_DROP] = map->in[IN_DROP];
    first.drop_site = map->drop_site;
    first.in[IN_ADDEND] = map->in[IN_ADDEND];
    first.out[0] = map->out[0];
    return first;
}

void graph_fuse(Graph *graph, AcceptsFusion accepts, bool keep_differentiable)
{
    g_autofree Uses *uses = graph_uses(graph);
    g_autofree bool *merged = g_new0(bool, graph->nodes->len);
    for (int n = 0; n < graph_node_count(graph); n++) {
        Node *map = graph_node(graph, n);
        if (map->op != OP_ELEMENTWISE || !tensor_is_private(graph, uses, map->in[0]))
            continue;
        const int writer = uses[map->in[0]].writer;
        if (!can_follow(graph_node(graph, writer), map))
            continue;
        const Node fused = merge(*graph_node(graph, writer), map);
        if ((keep_differentiable && !is_differentiable(&fused)) ||
            (fused.op != OP_ELEMENTWISE && !accepts(graph, &fused)))
            continue;
        // It takes the later place, where the addend is sure to exist.
        *map = fused;
        merged[writer] = true;
    }
    for (int n = graph_node_count(graph) - 1; n >= 0; n--)
        if (merged[n])
            g_array_remove_index(graph->nodes, n);
}

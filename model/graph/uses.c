#include "model/graph/uses.h"

Uses *graph_uses(const Graph *graph)
{
    Uses *uses = g_new(Uses, graph->tensors->len);
    for (guint i = 0; i < graph->tensors->len; i++)
        uses[i] = (Uses){NO_NODE, NO_NODE, 0};
    for (int n = 0; n < graph_node_count(graph); n++) {
        const Node *node = graph_node(graph, n);
        for (int i = 0; i < NODE_INPUTS; i++) {
            if (node->in[i] == NO_TENSOR)
                continue;
            uses[node->in[i]].last_reader = n;
            uses[node->in[i]].reads++;
        }
        for (int i = 0; i < NODE_OUTPUTS; i++)
            if (node->out[i] != NO_TENSOR)
                uses[node->out[i]].writer = n;
    }
    return uses;
}

bool tensor_is_private(const Graph *graph, const Uses *uses, int tensor)
{
    const Tensor *described = graph_tensor(graph, tensor);
    return uses[tensor].reads == 1 && described->role == ROLE_INNER && !described->wants_gradient;
}

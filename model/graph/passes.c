#include "model/graph/passes.h"

static bool has_gradient_seed(const Graph *graph)
{
    for (guint i = 0; i < graph->tensors->len; i++)
        if (graph_tensor(graph, (int)i)->gradient != NO_TENSOR)
            return true;
    return false;
}

void graph_prepare(Graph *graph, AcceptsFusion accepts)
{
    const bool backward = has_gradient_seed(graph);
    graph_fuse(graph, accepts, backward);
    if (backward) {
        graph_differentiate(graph);
        graph_fuse(graph, accepts, true);
    }
    graph_plan_memory(graph);
}

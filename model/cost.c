#include "model/cost.h"

#include "model/contents.h"

ModelCost model_cost(const Model *model)
{
    const int side = (model->scale.tile + SIDE_MULTIPLE - 1) / SIDE_MULTIPLE * SIDE_MULTIPLE;
    g_autoptr(Graph) graph = agyolo(&model->spec, (NetworkShape){1, side, side, 0}, TYPE_F32).graph;
    const double tiles = pow((double)model->scale.size / model->scale.tile, 2);
    ModelCost cost = {0};
    for (int i = 0; i < graph_node_count(graph); i++)
        cost.flops += 2 * tiles * node_multiply_adds(graph, graph_node(graph, i));
    for (int i = 0; i < (int)graph->params->len; i++) {
        const Param *param = graph_param(graph, i);
        const size_t floats = param->name ? param_stored_floats(param) : 0;
        cost.bytes += (int64_t)(floats * sizeof(float));
        if (param->kind != PARAM_STATISTIC)
            cost.parameters += (int64_t)floats;
    }
    return cost;
}

#include "model/graph/graph.h"

Node node_new(Op op)
{
    Node node = {.op = op, .kernel = 1, .stride = 1, .groups = 1, .scale = 1};
    for (int i = 0; i < NODE_INPUTS; i++)
        node.in[i] = NO_TENSOR;
    for (int i = 0; i < NODE_OUTPUTS; i++)
        node.out[i] = NO_TENSOR;
    node.weight = node.bias = node.mean = node.variance = node.spare_bias = NO_PARAM;
    return node;
}

const char *op_name(Op op)
{
    static const char *const names[OP_COUNT] = {
        [OP_PATCHES] = "patches",
        [OP_CONV] = "conv",
        [OP_BATCH_NORM] = "norm",
        [OP_ELEMENTWISE] = "map",
        [OP_CONCAT] = "concat",
        [OP_SLICE] = "slice",
        [OP_POOL] = "pool",
        [OP_UPSAMPLE] = "spread",
        [OP_MAX_POOL] = "max pool",
        [OP_ATTENTION] = "attention",
        [OP_CONTEXT] = "context",
        [OP_GATE] = "gate",
        [OP_DECODE] = "decode",
        [OP_LOSS] = "loss",
        [OP_RANGE] = "range",
        [OP_CONVERT] = "convert",
        [OP_CONV_DATA_GRAD] = "conv data gradient",
        [OP_CONV_WEIGHT_GRAD] = "conv weight gradient",
        [OP_BATCH_NORM_GRAD] = "norm gradient",
        [OP_ELEMENTWISE_GRAD] = "map gradient",
        [OP_MAX_POOL_GRAD] = "max pool gradient",
        [OP_ATTENTION_GRAD] = "attention gradient",
        [OP_CONTEXT_GRAD] = "context gradient",
        [OP_GATE_GRAD] = "gate gradient",
    };
    return names[op];
}

static void clear_param(void *param)
{
    g_free(((Param *)param)->name);
}

Graph *graph_new(TensorType activation_type, bool training)
{
    Graph *graph = g_new(Graph, 1);
    *graph = (Graph){
        .tensors = g_array_new(FALSE, FALSE, sizeof(Tensor)),
        .params = g_array_new(FALSE, FALSE, sizeof(Param)),
        .nodes = g_array_new(FALSE, FALSE, sizeof(Node)),
        .drop_rates = g_array_new(FALSE, FALSE, sizeof(float)),
        .quantisations = g_array_new(FALSE, TRUE, sizeof(Quantisation)),
        .activation_type = activation_type,
        .training = training,
        .drop = NO_TENSOR,
    };
    g_array_set_clear_func(graph->params, clear_param);
    return graph;
}

void graph_free(Graph *graph)
{
    if (!graph)
        return;
    g_array_unref(graph->tensors);
    g_array_unref(graph->params);
    g_array_unref(graph->nodes);
    g_array_unref(graph->drop_rates);
    g_array_unref(graph->quantisations);
    g_free(graph);
}

const Param *graph_find_param(const Graph *graph, const char *name)
{
    for (guint i = 0; i < graph->params->len; i++)
        if (g_strcmp0(graph_param(graph, (int)i)->name, name) == 0)
            return graph_param(graph, (int)i);
    return NULL;
}

int graph_add_plain(Graph *graph, TensorType type, TensorRole role, int batch, int height,
                    int width, int channels)
{
    const Tensor tensor = {.batch = batch,
                           .height = height,
                           .width = width,
                           .channels = channels,
                           .padded = channels,
                           .type = type,
                           .role = role,
                           .gradient = NO_TENSOR};
    g_array_append_val(graph->tensors, tensor);
    return (int)graph->tensors->len - 1;
}

int graph_add_activation(Graph *graph, int batch, int height, int width, int channels)
{
    const int index =
        graph_add_plain(graph, graph->activation_type, ROLE_INNER, batch, height, width, channels);
    graph_tensor(graph, index)->padded = pad_channels(channels);
    return index;
}

int graph_add_like(Graph *graph, int tensor)
{
    const Tensor *like = graph_tensor(graph, tensor);
    return graph_add_activation(graph, like->batch, like->height, like->width, like->channels);
}

int graph_add_node(Graph *graph, Node node)
{
    g_array_append_val(graph->nodes, node);
    return node.out[0];
}

void graph_finish(Graph *graph)
{
    graph->layout = params_lay_out(graph_param(graph, 0), (int)graph->params->len);
}

float *graph_initial_values(const Graph *graph, uint64_t seed)
{
    float *values = g_new0(float, layout_floats(&graph->layout));
#pragma omp parallel for schedule(dynamic)
    for (guint i = 0; i < graph->params->len; i++) {
        Random random = random_stream(seed, i);
        param_initialise(graph_param(graph, (int)i), &random, values);
    }
    return values;
}

double node_multiply_adds(const Graph *graph, const Node *node)
{
    if (is_convolution(node->op))
        return (double)tensor_pixels(graph_tensor(graph, convolution_y(node))) *
               (double)param_stored_floats(graph_param(graph, node->weight));
    if (node->op != OP_ATTENTION && node->op != OP_ATTENTION_GRAD)
        return 0;
    const Tensor *keys = graph_tensor(graph, node->in[1]);
    return (node->op == OP_ATTENTION ? 2.0 : 5.0) * keys->height * keys->width *
           (double)tensor_elements(graph_tensor(graph, node->in[0]));
}

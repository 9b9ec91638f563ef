#include "model/graph/layers.h"

#include "model/maths/loss.h"
#include "model/maths/pixel.h"

static int add_param(Graph *graph, const char *layer, const char *leaf, Param param)
{
    param.name = leaf ? g_strconcat(layer, ".", leaf, NULL) : NULL;
    g_array_append_val(graph->params, param);
    return (int)graph->params->len - 1;
}

static int add_vector(Graph *graph, const char *layer, const char *leaf, ParamKind kind, int length,
                      float first_value)
{
    const Param param = {.kind = kind,
                         .rank = 1,
                         .out = length,
                         .in = 1,
                         .kernel = 1,
                         .tap_stride = 1,
                         .row_stride = 1,
                         .init = {INIT_CONSTANT, first_value}};
    return add_param(graph, layer, leaf, param);
}

// A node from x to a new tensor of x's shape.
static Node same_shape(Graph *graph, Op op, int x)
{
    Node node = node_new(op);
    node.in[0] = x;
    node.out[0] = graph_add_like(graph, x);
    return node;
}

// A node from x to a new tensor of x's batch.
static Node reshaping(Graph *graph, Op op, int x, int height, int width, int channels)
{
    Node node = node_new(op);
    node.in[0] = x;
    node.out[0] =
        graph_add_activation(graph, graph_tensor(graph, x)->batch, height, width, channels);
    return node;
}

static Node sliding(Graph *graph, Op op, int x, int kernel, int stride, int channels)
{
    const Tensor in = *graph_tensor(graph, x);
    const int padding = (kernel - 1) / 2, lost = kernel - 2 * padding;
    Node node = reshaping(graph, op, x, (in.height - lost) / stride + 1,
                          (in.width - lost) / stride + 1, channels);
    node.kernel = kernel;
    node.stride = stride;
    node.padding = padding;
    return node;
}

int layer_photos(Graph *graph, int batch, int height, int width)
{
    return graph_add_plain(graph, TYPE_U8, ROLE_INPUT, batch, height, width, INPUT_PIXEL_BYTES);
}

int layer_conv(Graph *graph, int x, const char *name, ConvSpec spec)
{
    const Tensor in = *graph_tensor(graph, x);
    const int kernel = MAX(spec.kernel, 1), stride = MAX(spec.stride, 1);
    const int groups = MAX(spec.groups, 1), taps = kernel * kernel;
    Param weight = {.kind = PARAM_WEIGHT,
                    .rank = spec.linear ? 2 : 4,
                    .out = spec.out,
                    .kernel = kernel,
                    .init = spec.weight_init};
    Node node;
    if (in.type == TYPE_U8) {
        x = graph_add_node(graph,
                           sliding(graph, OP_PATCHES, x, kernel, stride, taps * INPUT_COLOURS));
        node = sliding(graph, OP_CONV, x, 1, 1, spec.out);
        weight.in = weight.tap_stride = INPUT_COLOURS;
        weight.row_stride = graph_tensor(graph, x)->padded;
    } else {
        g_assert(groups == 1 || (in.channels % (groups * CHANNEL_BLOCK) == 0 &&
                                 spec.out % (groups * CHANNEL_BLOCK) == 0));
        node = sliding(graph, OP_CONV, x, kernel, stride, spec.out);
        weight.in = in.channels / groups;
        weight.tap_stride = in.padded / groups;
        weight.row_stride = taps * weight.tap_stride;
    }
    node.groups = groups;
    node.weight = add_param(graph, name, "weight", weight);
    *(spec.bias ? &node.bias : &node.spare_bias) =
        add_vector(graph, name, spec.bias ? "bias" : NULL, PARAM_BIAS, spec.out, 0);
    return graph_add_node(graph, node);
}

int layer_batch_norm(Graph *graph, int x, const char *name, float epsilon, float momentum)
{
    const int channels = channels_of(graph, x);
    Node node = same_shape(graph, OP_BATCH_NORM, x);
    node.out[1] = graph_add_plain(graph, TYPE_F32, ROLE_INNER, 1, 1, 2, pad_channels(channels));
    node.weight = add_vector(graph, name, "weight", PARAM_GAIN, channels, 1);
    node.bias = add_vector(graph, name, "bias", PARAM_BIAS, channels, 0);
    node.mean = add_vector(graph, name, "running_mean", PARAM_STATISTIC, channels, 0);
    node.variance = add_vector(graph, name, "running_var", PARAM_STATISTIC, channels, 1);
    node.epsilon = epsilon;
    node.momentum = momentum;
    return graph_add_node(graph, node);
}

int layer_activate(Graph *graph, int x, Activation activation)
{
    Node node = same_shape(graph, OP_ELEMENTWISE, x);
    node.activation = activation;
    return graph_add_node(graph, node);
}

int layer_residual(Graph *graph, int trunk, int branch, float drop_rate)
{
    Node node = same_shape(graph, OP_ELEMENTWISE, branch);
    node.in[IN_ADDEND] = trunk;
    if (graph->training && drop_rate > 0) {
        if (graph->drop == NO_TENSOR)
            graph->drop = graph_add_plain(graph, TYPE_F32, ROLE_INPUT, 1, 1, 0,
                                          graph_tensor(graph, trunk)->batch);
        node.in[IN_DROP] = graph->drop;
        node.drop_site = graph_tensor(graph, graph->drop)->width++;
        g_array_append_val(graph->drop_rates, drop_rate);
    }
    return graph_add_node(graph, node);
}

int layer_concat(Graph *graph, const int *parts, int count)
{
    g_assert(count <= MAX_OPERANDS);
    int channels = 0;
    for (int i = 0; i < count; i++) {
        g_assert(channels_of(graph, parts[i]) % CHANNEL_BLOCK == 0);
        channels += channels_of(graph, parts[i]);
    }
    const Tensor first = *graph_tensor(graph, parts[0]);
    Node node = reshaping(graph, OP_CONCAT, parts[0], first.height, first.width, channels);
    for (int i = 1; i < count; i++)
        node.in[i] = parts[i];
    return graph_add_node(graph, node);
}

static int average(Graph *graph, int x, int height, int width, int window_height, int window_width)
{
    const Tensor in = *graph_tensor(graph, x);
    g_assert(in.height * in.width == height * window_height * width * window_width);
    Node node = reshaping(graph, OP_POOL, x, height, width, in.channels);
    node.window_height = window_height;
    node.window_width = window_width;
    node.scale = 1 / (float)(window_height * window_width);
    return graph_add_node(graph, node);
}

int layer_average_squares(Graph *graph, int x, int side)
{
    const Tensor in = *graph_tensor(graph, x);
    return average(graph, x, in.height / side, in.width / side, side, side);
}

int layer_average_runs(Graph *graph, int x, int length)
{
    const Tensor in = *graph_tensor(graph, x);
    return average(graph, x, 1, in.height * in.width / length, 1, length);
}

int layer_upsample(Graph *graph, int x, int factor)
{
    const Tensor in = *graph_tensor(graph, x);
    Node node =
        reshaping(graph, OP_UPSAMPLE, x, in.height * factor, in.width * factor, in.channels);
    node.window_height = node.window_width = factor;
    return graph_add_node(graph, node);
}

int layer_max_pool(Graph *graph, int x, int kernel)
{
    const int channels = channels_of(graph, x);
    return graph_add_node(graph, sliding(graph, OP_MAX_POOL, x, kernel, 1, channels));
}

int layer_attention(Graph *graph, int queries, int keys, int values)
{
    g_assert(channels_of(graph, queries) % ATTENTION_HEAD_CHANNELS == 0);
    Node node = same_shape(graph, OP_ATTENTION, queries);
    node.in[1] = keys;
    node.in[2] = values;
    return graph_add_node(graph, node);
}

int layer_context(Graph *graph, int x, int position_logits)
{
    Node node = reshaping(graph, OP_CONTEXT, x, 1, 1, channels_of(graph, x));
    node.in[1] = position_logits;
    return graph_add_node(graph, node);
}

int layer_gate(Graph *graph, int x, int context, int local_logits, int global_logits)
{
    Node node = same_shape(graph, OP_GATE, x);
    node.in[1] = context;
    node.in[2] = local_logits;
    node.in[3] = global_logits;
    return graph_add_node(graph, node);
}

int layer_decode(Graph *graph, const int levels[HEAD_LEVELS])
{
    Node node = node_new(OP_DECODE);
    int predictions = 0;
    for (int i = 0; i < HEAD_LEVELS; i++) {
        const Tensor *level = graph_tensor(graph, levels[i]);
        node.in[i] = levels[i];
        predictions += level->height * level->width * head_cell_boxes(graph->head.anchor_free);
    }
    const int batch = graph_tensor(graph, levels[0])->batch;
    node.out[0] = graph_add_plain(graph, TYPE_F32, ROLE_OUTPUT, batch, 1, predictions,
                                  DECODED_SCORES + graph->head.classes);
    return graph_add_node(graph, node);
}

int layer_loss(Graph *graph, const int levels[HEAD_LEVELS], int truth_rows, int *truths)
{
    Node node = node_new(OP_LOSS);
    for (int i = 0; i < HEAD_LEVELS; i++) {
        node.in[i] = levels[i];
        node.out[i] = graph_add_like(graph, levels[i]);
        graph_tensor(graph, levels[i])->gradient = node.out[i];
    }
    const int batch = graph_tensor(graph, levels[0])->batch;
    *truths = graph_add_plain(graph, TYPE_F32, ROLE_INPUT, batch, 1, truth_rows, TRUTH_FLOATS);
    node.in[HEAD_LEVELS] = *truths;
    node.out[HEAD_LEVELS] = graph_add_plain(graph, TYPE_F32, ROLE_OUTPUT, 1, 1, 1, LOSS_TERMS);
    graph_add_node(graph, node);
    return node.out[HEAD_LEVELS];
}

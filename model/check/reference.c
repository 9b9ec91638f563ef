#include "model/check/operations.h"
#include "model/graph/elements.h"

static void (*const operations[OP_COUNT])(const ReferenceCall *) = {
    [OP_PATCHES] = reference_patches,
    [OP_CONV] = reference_conv,
    [OP_BATCH_NORM] = reference_norm,
    [OP_ELEMENTWISE] = reference_elementwise,
    [OP_CONCAT] = reference_concat,
    [OP_SLICE] = reference_slice,
    [OP_POOL] = reference_pool,
    [OP_UPSAMPLE] = reference_upsample,
    [OP_MAX_POOL] = reference_max_pool,
    [OP_ATTENTION] = reference_attention,
    [OP_CONTEXT] = reference_context,
    [OP_GATE] = reference_gate,
    [OP_DECODE] = reference_decode,
    [OP_LOSS] = reference_loss,
    [OP_RANGE] = reference_range,
    [OP_CONVERT] = reference_elementwise,
    [OP_CONV_DATA_GRAD] = reference_conv_data_grad,
    [OP_CONV_WEIGHT_GRAD] = reference_conv_weight_grad,
    [OP_BATCH_NORM_GRAD] = reference_norm_grad,
    [OP_ELEMENTWISE_GRAD] = reference_elementwise_grad,
    [OP_MAX_POOL_GRAD] = reference_max_pool_grad,
    [OP_ATTENTION_GRAD] = reference_attention_grad,
    [OP_CONTEXT_GRAD] = reference_context_grad,
    [OP_GATE_GRAD] = reference_gate_grad,
};

Reference *reference_new(const Graph *graph, const float *values)
{
    const size_t floats = layout_floats(&graph->layout);
    Reference *reference = g_new(Reference, 1);
    *reference = (Reference){.graph = graph,
                             .values = g_new(double, floats),
                             .gradients = g_new0(double, floats),
                             .tensors = g_new(double *, graph->tensors->len),
                             .held = g_array_new(FALSE, FALSE, sizeof(double))};
    for (size_t i = 0; i < floats; i++)
        reference->values[i] = values[i];
    for (guint t = 0; t < graph->tensors->len; t++)
        reference->tensors[t] = g_new0(double, tensor_elements(graph_tensor(graph, (int)t)));
    return reference;
}

void reference_free(Reference *reference)
{
    if (!reference)
        return;
    for (guint t = 0; t < reference->graph->tensors->len; t++)
        g_free(reference->tensors[t]);
    g_free(reference->tensors);
    g_free(reference->values);
    g_free(reference->gradients);
    g_array_unref(reference->held);
    g_free(reference);
}

static Operand operand(const Reference *reference, int index)
{
    if (index == NO_TENSOR)
        return (Operand){0};
    const Tensor *tensor = graph_tensor(reference->graph, index);
    return (Operand){.data = reference->tensors[index],
                     .batch = tensor->batch,
                     .height = tensor->height,
                     .width = tensor->width,
                     .pixels = tensor->height * tensor->width,
                     .channels = tensor->channels,
                     .padded = tensor->padded};
}

static double *parameter(const Reference *reference, double *buffer, int index)
{
    return index == NO_PARAM ? NULL : buffer + graph_param(reference->graph, index)->offset;
}

static void round_to_levels(Operand y, const Quantisation *quantisations)
{
    EACH_ELEMENT (y) {
        const double byte = rint(at(y, b, p)[c] / quantisations[c].step + quantisations[c].zero);
        at(y, b, p)[c] =
            (CLAMP(byte, 0, UINT8_MAX) - quantisations[c].zero) * quantisations[c].step;
    }
}

static void run_node(Reference *reference, const Node *node)
{
    const Graph *graph = reference->graph;
    ReferenceCall call = {.reference = reference,
                          .node = node,
                          .weight = parameter(reference, reference->values, node->weight),
                          .bias = parameter(reference, reference->values, node->bias),
                          .mean = parameter(reference, reference->values, node->mean),
                          .variance = parameter(reference, reference->values, node->variance),
                          .weight_gradient =
                              parameter(reference, reference->gradients, node->weight),
                          .bias_gradient = parameter(reference, reference->gradients, node->bias)};
    for (int i = 0; i < NODE_INPUTS; i++)
        call.in[i] = operand(reference, node->in[i]);
    for (int i = 0; i < NODE_OUTPUTS; i++) {
        call.out[i] = operand(reference, node->out[i]);
        if (call.out[i].data)
            memset(call.out[i].data, 0,
                   tensor_elements(graph_tensor(graph, node->out[i])) * sizeof(double));
    }
    operations[node->op](&call);
    reference_epilogue(&call);
    for (int i = 0; i < NODE_OUTPUTS; i++) {
        if (!call.out[i].data)
            continue;
        const Tensor *tensor = graph_tensor(graph, node->out[i]);
        if (tensor->type == TYPE_Q8)
            round_to_levels(call.out[i], graph_quantisations(graph, node->out[i]));
        for (size_t e = 0; type_bytes(tensor->type) == 2 && e < tensor_elements(tensor); e++)
            call.out[i].data[e] = element_round(tensor->type, call.out[i].data[e]);
    }
}

void reference_run(Reference *reference)
{
    reference->next_held = 0;
    if (!reference->holding)
        g_array_set_size(reference->held, 0);
    for (int n = 0; n < graph_node_count(reference->graph); n++)
        run_node(reference, graph_node(reference->graph, n));
}

#include "cpu/conv.h"

#include "cpu/quantised.h"
#include "cpu/shards.h"

#include <dnnl_debug.h>
#include <string.h>

struct Conv {
    const CpuDevice *device;
    const Task *task;
    ConvShape shape;
    Description *flat; // the weight as the flat buffers hold it
    Call convolve;
    Shards *shards;      // a weight gradient's, which run `convolve`
    Call reorder;        // the weight from flat to packed, or its gradient from packed onto flat
    Quantised quantised; // zeros unless x is bytes
    size_t border_bytes; // of x's bordered copy, where it needs one
    uint8_t *bordered;
    bool is_replica;
};

// Chains calls with &&, keeping the first failure.
static bool ok(dnnl_status_t *kept, dnnl_status_t status)
{
    *kept = status;
    return status == dnnl_success;
}

static bool succeeded(const Conv *conv, dnnl_status_t status, Error *error)
{
    if (status == dnnl_success)
        return true;
    const Node *node = conv->task->node;
    return fail_as(error, status == dnnl_out_of_memory ? ERROR_MEMORY : ERROR_FAILURE,
                   "oneDNN cannot do the %s of %s: %s", op_name(node->op),
                   graph_param(conv->task->graph, node->weight)->name, dnnl_status2str(status));
}

static dnnl_data_type_t element_type(const Tensor *tensor)
{
    return tensor->type == TYPE_Q8 ? dnnl_u8 : tensor->type == TYPE_BF16 ? dnnl_bf16 : dnnl_f32;
}

static dnnl_status_t describe_tensor(Description **description, const Tensor *t, int shards)
{
    const dnnl_dims_t dims = {t->batch / shards, t->padded, t->height, t->width};
    return describe(description, 4, dims, element_type(t), dnnl_nhwc);
}

static dnnl_status_t describe_weight(Description **description, const Node *node, const Tensor *x,
                                     const Tensor *y, dnnl_data_type_t type, bool flat)
{
    const int groups = node->groups, k = node->kernel;
    if (groups == 1)
        return describe(description, 4, (dnnl_dims_t){y->padded, x->padded, k, k}, type,
                        flat ? dnnl_ohwi : dnnl_format_tag_any);
    const dnnl_dims_t dims = {groups, y->padded / groups, x->padded / groups, k, k};
    return describe(description, 5, dims, type, flat ? dnnl_gohwi : dnnl_format_tag_any);
}

// The post-ops are: y = scale * activation(y) + shift, onto the old y if `sum`.
static dnnl_status_t new_attributes(dnnl_primitive_attr_t *attributes, Activation activation,
                                    float scale, float shift, bool sum)
{
    dnnl_post_ops_t post_ops = NULL;
    const bool silu = activation == ACTIVATION_SILU;
    dnnl_status_t status = dnnl_primitive_attr_create(attributes);
    if (status == dnnl_success)
        status = dnnl_primitive_attr_set_scratchpad_mode(*attributes, dnnl_scratchpad_mode_user);
    if (status == dnnl_success)
        status = dnnl_post_ops_create(&post_ops);
    if (status == dnnl_success && activation != ACTIVATION_NONE)
        status = append_eltwise(post_ops, silu ? dnnl_eltwise_swish : dnnl_eltwise_relu, silu, 0);
    if (status == dnnl_success && (scale != 1 || shift != 0))
        status = append_eltwise(post_ops, dnnl_eltwise_linear, scale, shift);
    if (status == dnnl_success && sum)
        status = append_sum(post_ops);
    if (status == dnnl_success)
        status = dnnl_primitive_attr_set_post_ops(*attributes, post_ops);
    dnnl_post_ops_destroy(post_ops);
    return status;
}

static dnnl_status_t convolution_attributes(const Conv *conv, dnnl_primitive_attr_t *attributes)
{
    const Task *task = conv->task;
    const Quantised *q = &conv->quantised;
    const bool sum = task->in[IN_ADDEND];
    if (!q->scales)
        return new_attributes(attributes, task->node->activation, 1, 0, sum);
    dnnl_status_t status;
    if (ok(&status, new_attributes(attributes, q->activation, q->after_scale, q->after_shift, sum)))
        status = set_scales(*attributes, task->node->groups, task_output(task, 0)->padded,
                            q->scales, q->bias);
    return status;
}

// `source` is x as oneDNN reads it, with any border.
static dnnl_status_t describe_operands(Conv *conv, const Tensor *source, const Tensor *x,
                                       const Tensor *y)
{
    const Task *task = conv->task;
    ConvShape *shape = &conv->shape;
    const bool bytes = x->type == TYPE_Q8;
    dnnl_status_t status = describe_tensor(&shape->x, source, shards_count(task));
    if (status == dnnl_success)
        status = describe_tensor(&shape->y, y, shards_count(task));
    if (status == dnnl_success)
        status = describe_weight(&conv->flat, task->node, x, y, bytes ? dnnl_s8 : dnnl_f32, true);
    if (status == dnnl_success)
        status = describe_weight(&shape->weight, task->node, x, y,
                                 bytes ? dnnl_s8 : element_type(x), false);
    if (status == dnnl_success && (task->bias || bytes))
        status = describe(&shape->bias, 1, (dnnl_dims_t){y->padded}, dnnl_f32, dnnl_a);
    return status;
}

static dnnl_status_t describe_convolution(Conv *conv)
{
    const Task *task = conv->task;
    const Node *node = task->node;
    const bool forward = node->op == OP_CONV, of_weight = node->op == OP_CONV_WEIGHT_GRAD;
    const Tensor *x = graph_tensor(task->graph, convolution_x(node));
    const Tensor *y = graph_tensor(task->graph, convolution_y(node));
    const bool bytes = x->type == TYPE_Q8, border = bytes && needs_border(task);
    const Tensor source = border ? bordered_shape(task) : *x;
    const int padding = border ? 0 : node->padding;
    if (bytes)
        conv->quantised = quantised_new(task);
    conv->border_bytes = border ? round_up(tensor_bytes(&source), ARENA_ALIGNMENT) : 0;
    ConvShape *shape = &conv->shape;
    *shape = (ConvShape){.stride = {node->stride, node->stride}, .padding = {padding, padding}};
    dnnl_engine_t engine = conv->device->engine;
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_primitive_desc_t hint = NULL;
    dnnl_status_t status = describe_operands(conv, &source, x, y);
    if (status == dnnl_success)
        status = convolution_attributes(conv, &attributes);
    if (status == dnnl_success && !forward)
        status = convolution_create(&hint, engine, dnnl_forward_training, shape, NULL, NULL);
    if (status == dnnl_success && of_weight) {
        g_clear_pointer(&shape->weight, description_free);
        status = describe_weight(&shape->weight, node, x, y, dnnl_f32, false);
    }
    const dnnl_prop_kind_t kind = forward     ? dnnl_forward_inference
                                  : of_weight ? dnnl_backward_weights
                                              : dnnl_backward_data;
    if (status == dnnl_success)
        status =
            convolution_create(&conv->convolve.description, engine, kind, shape, hint, attributes);
    dnnl_primitive_desc_destroy(hint);
    dnnl_primitive_attr_destroy(attributes);
    return status;
}

static const Description *packed_weight(const Conv *conv)
{
    const bool gradient = conv->task->node->op == OP_CONV_WEIGHT_GRAD;
    return dnnl_primitive_desc_query_md(
        conv->convolve.description, gradient ? dnnl_query_diff_weights_md : dnnl_query_weights_md,
        0);
}

static dnnl_status_t describe_reorder(Conv *conv)
{
    const bool gradient = conv->task->node->op == OP_CONV_WEIGHT_GRAD;
    const Description *packed = packed_weight(conv);
    dnnl_engine_t engine = conv->device->engine;
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_status_t status;
    if (ok(&status, new_attributes(&attributes, ACTIVATION_NONE, 1, 0, gradient)))
        status = dnnl_reorder_primitive_desc_create(
            &conv->reorder.description, gradient ? packed : conv->flat, engine,
            gradient ? conv->flat : packed, engine, attributes);
    dnnl_primitive_attr_destroy(attributes);
    return status;
}

static size_t aligned_bytes(const Description *description)
{
    return round_up(dnnl_memory_desc_get_size(description), ARENA_ALIGNMENT);
}

// oneDNN shapes its work for the threads that it is told of now.
static dnnl_status_t create_convolution(Conv *conv)
{
    const int threads = omp_get_max_threads();
    omp_set_num_threads(shards_count(conv->task) > 1 ? 1 : threads);
    dnnl_status_t status;
    if (ok(&status, describe_convolution(conv)))
        status = dnnl_primitive_create(&conv->convolve.primitive, conv->convolve.description);
    omp_set_num_threads(threads);
    return status;
}

static size_t scratchpad_bytes(const Conv *conv)
{
    return MAX(aligned_bytes(call_scratchpad(&conv->convolve)),
               aligned_bytes(call_scratchpad(&conv->reorder)));
}

bool conv_make_room(size_t bytes, Error *error)
{
    if (pages_check_ulimit(bytes, error))
        return true;
    int capacity = 0;
    dnnl_get_primitive_cache_capacity(&capacity);
    dnnl_set_primitive_cache_capacity(0);
    dnnl_set_primitive_cache_capacity(capacity);
    return pages_check_ulimit(bytes, error);
}

Conv *conv_new(const CpuDevice *device, const Task *task, ConvNeeds *needs, Error *error)
{
    if (!conv_make_room(0, error))
        return NULL;
    Conv *conv = g_new(Conv, 1);
    *conv = (Conv){.device = device, .task = task};
    dnnl_status_t status;
    if (ok(&status, create_convolution(conv)) && ok(&status, describe_reorder(conv)))
        status = dnnl_primitive_create(&conv->reorder.primitive, conv->reorder.description);
    if (!succeeded(conv, status, error)) {
        conv_free(conv);
        return NULL;
    }
    const size_t packed = aligned_bytes(packed_weight(conv)), scratchpad = scratchpad_bytes(conv);
    *needs = task->node->op == OP_CONV_WEIGHT_GRAD
                 ? (ConvNeeds){.scratch = shards_count(task) * (packed + scratchpad)}
                 : (ConvNeeds){.kept = packed, .scratch = conv->border_bytes + scratchpad};
    return conv;
}

Conv *conv_replica(const Conv *conv, const Task *task)
{
    Conv *replica = g_memdup2(conv, sizeof *conv);
    replica->task = task;
    replica->is_replica = true;
    replica->convolve.argument_count = replica->reorder.argument_count = 0;
    return replica;
}

void conv_free(Conv *conv)
{
    g_clear_pointer(&conv->shards, shards_free);
    call_clear(&conv->convolve, conv->is_replica);
    call_clear(&conv->reorder, conv->is_replica);
    if (!conv->is_replica) {
        quantised_clear(&conv->quantised);
        description_free(conv->shape.x);
        description_free(conv->shape.y);
        description_free(conv->shape.weight);
        description_free(conv->shape.bias);
        description_free(conv->flat);
    }
    g_free(conv);
}

static dnnl_status_t bind_weight_gradient(Conv *conv, char *scratch)
{
    const Description *packed = packed_weight(conv);
    const size_t scratchpad = aligned_bytes(packed);
    dnnl_engine_t engine = conv->device->engine;
    const Argument reorder[] = {
        {DNNL_ARG_FROM, packed, scratch},
        {DNNL_ARG_TO, conv->flat, conv->task->weight_gradient},
        {DNNL_ARG_SCRATCHPAD, call_scratchpad(&conv->reorder), scratch + scratchpad}};
    dnnl_status_t status;
    if (ok(&status, shards_new(&conv->shards, conv->task, &conv->convolve, engine, scratch,
                               scratchpad + scratchpad_bytes(conv), scratchpad)))
        status = call_bind(&conv->reorder, engine, reorder, G_N_ELEMENTS(reorder));
    return status;
}

static dnnl_status_t bind_to_weights(Conv *conv, void *kept, char *scratch)
{
    const Task *task = conv->task;
    const ConvShape *shape = &conv->shape;
    const Description *packed = packed_weight(conv);
    const Quantised *q = &conv->quantised;
    conv->bordered = conv->border_bytes ? (uint8_t *)scratch : NULL;
    scratch += conv->border_bytes;
    Argument convolve[] = {
        {DNNL_ARG_SRC, shape->x, conv->bordered ? conv->bordered : task->in[0]},
        {DNNL_ARG_DST, shape->y, task->out[0]},
        {DNNL_ARG_WEIGHTS, packed, kept},
        {DNNL_ARG_BIAS, shape->bias, q->bias ? q->bias : task->bias},
        {SCALES_ARGUMENT, q->scales && SCALES_ARGUMENT != 0 ? shape->bias : NULL, q->scales},
        {DNNL_ARG_SCRATCHPAD, call_scratchpad(&conv->convolve), scratch}};
    if (task->node->op == OP_CONV_DATA_GRAD) {
        convolve[0] = (Argument){DNNL_ARG_DIFF_SRC, shape->x, task->out[0]};
        convolve[1] = (Argument){DNNL_ARG_DIFF_DST, shape->y, task->in[IN_DY]};
    }
    const Argument reorder[] = {
        {DNNL_ARG_FROM, conv->flat, q->weight ? (const void *)q->weight : task->weight},
        {DNNL_ARG_TO, packed, kept},
        {DNNL_ARG_SCRATCHPAD, call_scratchpad(&conv->reorder), scratch}};
    dnnl_engine_t engine = conv->device->engine;
    dnnl_status_t status;
    if (ok(&status, call_bind(&conv->convolve, engine, convolve, G_N_ELEMENTS(convolve))))
        status = call_bind(&conv->reorder, engine, reorder, G_N_ELEMENTS(reorder));
    return status;
}

bool conv_bind(Conv *conv, void *kept, void *scratch, Error *error)
{
    return succeeded(conv,
                     conv->task->node->op == OP_CONV_WEIGHT_GRAD
                         ? bind_weight_gradient(conv, scratch)
                         : bind_to_weights(conv, kept, scratch),
                     error);
}

static bool execute(const Conv *conv, const Call *call, dnnl_stream_t stream, Error *error)
{
    return succeeded(conv, call_run(call, stream), error);
}

// oneDNN adds a convolution onto what its output already holds.
static void copy_addend(const Task *task)
{
#pragma omp parallel num_threads(task->threads)
    {
        const Range own = own_range(tensor_bytes(task_output(task, 0)));
        memcpy((char *)task->out[0] + own.first, (const char *)task->in[IN_ADDEND] + own.first,
               own.end - own.first);
    }
}

bool conv_pack(Conv *conv, dnnl_stream_t stream, Error *error)
{
    // Rounded weights are packed once and for all.
    if (conv->task->node->op == OP_CONV_WEIGHT_GRAD ||
        (conv->quantised.scales && !conv->quantised.weight))
        return true;
    if (!execute(conv, &conv->reorder, stream, error))
        return false;
    g_clear_pointer(&conv->quantised.weight, g_free);
    return true;
}

bool conv_run(const Conv *conv, dnnl_stream_t stream, Error *error)
{
    const Task *task = conv->task;
    if (task->node->op == OP_CONV_WEIGHT_GRAD)
        return succeeded(conv, shards_run(conv->shards), error) &&
               execute(conv, &conv->reorder, stream, error);
    if (conv->bordered)
        copy_with_border(task, conv->bordered);
    if (task->in[IN_ADDEND] && task->in[IN_ADDEND] != task->out[0])
        copy_addend(task);
    return execute(conv, &conv->convolve, stream, error);
}

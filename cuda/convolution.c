#include "cuda/convolution.h"

enum { MAX_OPERATIONS = 5 };

Convolution convolution_of(const Graph *graph, const Node *node)
{
    const Tensor *x = graph_tensor(graph, convolution_x(node));
    const Tensor *y = graph_tensor(graph, convolution_y(node));
    const int addend = node->in[IN_ADDEND];
    return (Convolution){.op = node->op,
                         .type = x->type,
                         .batch = x->batch,
                         .height = x->height,
                         .width = x->width,
                         .channels = x->padded,
                         .out_height = y->height,
                         .out_width = y->width,
                         .out_channels = y->padded,
                         .kernel = node->kernel,
                         .stride = node->stride,
                         .padding = node->padding,
                         .groups = node->groups,
                         .activation = node->activation,
                         .bias = node->bias != NO_PARAM,
                         .drop = node->in[IN_DROP] != NO_TENSOR,
                         .addend = addend != NO_TENSOR,
                         .in_place =
                             addend != NO_TENSOR && graph_tensor(graph, addend)->offset ==
                                                        graph_tensor(graph, node->out[0])->offset};
}

char *convolution_name(const Convolution *conv)
{
    static const char *const activations[] = {"", "+relu", "+silu"};
    return g_strdup_printf("%s-%s-%dx%dx%dx%d-%d-k%ds%dp%dg%d%s%s%s%s",
                           conv->op == OP_CONV             ? "y"
                           : conv->op == OP_CONV_DATA_GRAD ? "dx"
                                                           : "dw",
                           type_name(conv->type), conv->batch, conv->height, conv->width,
                           conv->channels, conv->out_channels, conv->kernel, conv->stride,
                           conv->padding, conv->groups, conv->bias ? "+bias" : "",
                           activations[conv->activation], conv->drop ? "+drop" : "",
                           conv->in_place ? "+onto"
                           : conv->addend ? "+add"
                                          : "");
}

static bool changes_before_addend(const Convolution *conv)
{
    return conv->bias || conv->activation != ACTIVATION_NONE || conv->drop;
}

bool convolution_has_epilogue(const Convolution *conv)
{
    return changes_before_addend(conv) || conv->addend;
}

bool convolution_suits(const Convolution *conv, Way way)
{
    if (way == WAY_ONTO)
        return conv->in_place && !changes_before_addend(conv);
    return way == WAY_BARE || convolution_has_epilogue(conv);
}

Slot convolution_result(const Convolution *conv)
{
    return conv->op == OP_CONV ? SLOT_Y : conv->op == OP_CONV_DATA_GRAD ? SLOT_X : SLOT_WEIGHT;
}

bool convolution_uses(const Convolution *conv, Way way, Slot slot)
{
    const bool present = slot == SLOT_BIAS   ? conv->bias
                         : slot == SLOT_DROP ? conv->drop
                                             : conv->addend;
    return slot <= SLOT_Y || (way == WAY_FUSED && present);
}

// cuDNN lists sides in this order whatever the layout; the strides make it NHWC.
typedef struct {
    int64_t batch, channels, height, width;
} Sides;

static Sides sides_of(const Convolution *conv, Slot slot)
{
    switch (slot == SLOT_ADDEND ? convolution_result(conv) : slot) {
    case SLOT_X:
        return (Sides){conv->batch, conv->channels, conv->height, conv->width};
    case SLOT_WEIGHT: // cuDNN infers the groups from this
        return (Sides){conv->out_channels, conv->channels / conv->groups, conv->kernel,
                       conv->kernel};
    case SLOT_Y:
        return (Sides){conv->batch, conv->out_channels, conv->out_height, conv->out_width};
    case SLOT_BIAS:
        return (Sides){1, conv->out_channels, 1, 1};
    default:
        return (Sides){conv->batch, 1, 1, 1};
    }
}

size_t convolution_elements(const Convolution *conv, Slot slot)
{
    const Sides sides = sides_of(conv, slot);
    return sides.batch * sides.channels * sides.height * sides.width;
}

TensorType convolution_slot_type(const Convolution *conv, Slot slot)
{
    return slot == SLOT_DROP ? TYPE_F32 : conv->type;
}

size_t convolution_bytes(const Convolution *conv, Slot slot)
{
    return convolution_elements(conv, slot) * type_bytes(convolution_slot_type(conv, slot));
}

static int64_t unique_id(int slot)
{
    return slot + 1;
}

// A slot's tensor or, from SLOTS on, one of the result's shape that stays inside the fused kernel.
static Descriptor tensor(Descriptors *set, const Convolution *conv, int slot)
{
    const bool is_virtual = slot >= SLOTS;
    const Sides s = sides_of(conv, is_virtual ? convolution_result(conv) : (Slot)slot);
    const int64_t sides[] = {s.batch, s.channels, s.height, s.width};
    const int64_t strides[] = {s.height * s.width * s.channels, 1, s.width * s.channels,
                               s.channels};
    const TensorType type = is_virtual ? TYPE_F32 : convolution_slot_type(conv, slot);
    const cudnnDataType_t data_type = type == TYPE_F32    ? CUDNN_DATA_FLOAT
                                      : type == TYPE_BF16 ? CUDNN_DATA_BFLOAT16
                                                          : CUDNN_DATA_HALF;
    return DESCRIBE(set, TENSOR, VALUE(TENSOR_DATA_TYPE, DATA_TYPE, cudnnDataType_t, data_type),
                    ARRAY(TENSOR_DIMENSIONS, INT64, 4, sides),
                    ARRAY(TENSOR_STRIDES, INT64, 4, strides),
                    VALUE(TENSOR_UNIQUE_ID, INT64, int64_t, unique_id(slot)),
                    VALUE(TENSOR_BYTE_ALIGNMENT, INT64, int64_t, SLOT_ALIGNMENT),
                    VALUE(TENSOR_IS_VIRTUAL, BOOLEAN, bool, is_virtual));
}

static Descriptor convolve(Descriptors *set, const Convolution *conv, Descriptor result, float beta)
{
    const int64_t ones[] = {1, 1}, strides[] = {conv->stride, conv->stride};
    const int64_t paddings[] = {conv->padding, conv->padding};
    Descriptor settings =
        DESCRIBE(set, CONVOLUTION,
                 VALUE(CONVOLUTION_COMP_TYPE, DATA_TYPE, cudnnDataType_t, CUDNN_DATA_FLOAT),
                 VALUE(CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, cudnnConvolutionMode_t,
                       CUDNN_CROSS_CORRELATION),
                 VALUE(CONVOLUTION_SPATIAL_DIMS, INT64, int64_t, 2),
                 ARRAY(CONVOLUTION_DILATIONS, INT64, 2, ones),
                 ARRAY(CONVOLUTION_FILTER_STRIDES, INT64, 2, strides),
                 ARRAY(CONVOLUTION_PRE_PADDINGS, INT64, 2, paddings),
                 ARRAY(CONVOLUTION_POST_PADDINGS, INT64, 2, paddings));
    Descriptor of[3];
    for (Slot slot = SLOT_X; slot <= SLOT_Y; slot++)
        of[slot] = slot == convolution_result(conv) ? result : tensor(set, conv, slot);

#define CONVOLUTION_OPERATION(type, prefix, x, weight, y)                                          \
    DESCRIBE(set, OPERATION_CONVOLUTION_##type,                                                    \
             LINK(OPERATION_CONVOLUTION_##prefix##_##x, of[SLOT_X]),                               \
             LINK(OPERATION_CONVOLUTION_##prefix##_##weight, of[SLOT_WEIGHT]),                     \
             LINK(OPERATION_CONVOLUTION_##prefix##_##y, of[SLOT_Y]),                               \
             LINK(OPERATION_CONVOLUTION_##prefix##_CONV_DESC, settings),                           \
             VALUE(OPERATION_CONVOLUTION_##prefix##_ALPHA, FLOAT, float, 1),                       \
             VALUE(OPERATION_CONVOLUTION_##prefix##_BETA, FLOAT, float, beta))
    if (conv->op == OP_CONV)
        return CONVOLUTION_OPERATION(FORWARD, FORWARD, X, W, Y);
    if (conv->op == OP_CONV_DATA_GRAD)
        return CONVOLUTION_OPERATION(BACKWARD_DATA, BWD_DATA, DX, W, DY);
    return CONVOLUTION_OPERATION(BACKWARD_FILTER, BWD_FILTER, X, DW, DY);
}

// One step of an epilogue. Its second operand is a slot, or UNARY.
enum { UNARY = -1 };
typedef struct {
    cudnnPointwiseMode_t mode;
    int operand;
} Step;

static int list_steps(const Convolution *conv, Step *steps)
{
    int count = 0;
    // cuDNN's precompiled engines know only the order convolution, addend, bias.
    const bool addend_first = conv->activation == ACTIVATION_NONE && !conv->drop;
    if (conv->addend && addend_first)
        steps[count++] = (Step){CUDNN_POINTWISE_ADD, SLOT_ADDEND};
    if (conv->bias)
        steps[count++] = (Step){CUDNN_POINTWISE_ADD, SLOT_BIAS};
    if (conv->activation == ACTIVATION_RELU)
        steps[count++] = (Step){CUDNN_POINTWISE_RELU_FWD, UNARY};
    if (conv->activation == ACTIVATION_SILU)
        steps[count++] = (Step){CUDNN_POINTWISE_SWISH_FWD, UNARY};
    if (conv->drop)
        steps[count++] = (Step){CUDNN_POINTWISE_MUL, SLOT_DROP};
    if (conv->addend && !addend_first)
        steps[count++] = (Step){CUDNN_POINTWISE_ADD, SLOT_ADDEND};
    return count;
}

Descriptor convolution_graph(Descriptors *set, cudnnHandle_t handle, const Convolution *conv,
                             Way way)
{
    Step steps[MAX_OPERATIONS];
    const int count = way == WAY_FUSED ? list_steps(conv, steps) : 0;
    Descriptor results[MAX_OPERATIONS], operations[MAX_OPERATIONS];
    for (int i = 0; i <= count; i++)
        results[i] = tensor(set, conv, i == count ? (int)convolution_result(conv) : SLOTS + i);
    operations[0] = convolve(set, conv, results[0], way == WAY_ONTO ? 1 : 0);
    for (int i = 0; i < count; i++) {
        Descriptor operand = steps[i].operand == UNARY ? NULL : tensor(set, conv, steps[i].operand);
        Descriptor settings =
            DESCRIBE(set, POINTWISE,
                     VALUE(POINTWISE_MODE, POINTWISE_MODE, cudnnPointwiseMode_t, steps[i].mode),
                     VALUE(POINTWISE_MATH_PREC, DATA_TYPE, cudnnDataType_t, CUDNN_DATA_FLOAT));
        operations[i + 1] = DESCRIBE(
            set, OPERATION_POINTWISE, LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, settings),
            LINK(OPERATION_POINTWISE_XDESC, results[i]), LINK(OPERATION_POINTWISE_BDESC, operand),
            LINK(OPERATION_POINTWISE_YDESC, results[i + 1]));
    }
    return DESCRIBE(set, OPERATIONGRAPH,
                    ARRAY(OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, count + 1, operations),
                    ARRAY(OPERATIONGRAPH_HANDLE, HANDLE, handle != NULL, &handle));
}

Descriptor convolution_pack(Descriptors *set, const Convolution *conv, Way way,
                            void *const memory[SLOTS], void *workspace)
{
    int64_t ids[SLOTS];
    void *pointers[SLOTS];
    int count = 0;
    for (Slot slot = 0; slot < SLOTS; slot++) {
        if (!convolution_uses(conv, way, slot))
            continue;
        ids[count] = unique_id(slot);
        pointers[count++] = memory[slot];
    }
    return DESCRIBE(set, VARIANT_PACK, ARRAY(VARIANT_PACK_UNIQUE_IDS, INT64, count, ids),
                    ARRAY(VARIANT_PACK_DATA_POINTERS, VOID_PTR, count, pointers),
                    VALUE(VARIANT_PACK_WORKSPACE, VOID_PTR, void *, workspace));
}

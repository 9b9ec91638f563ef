#include "model/onnx/operators.h"

const char *op_cast(Onnx *onnx, const char *x, OnnxType type)
{
    x = onnx_node(onnx, "Cast", x);
    onnx_set_int(onnx, "to", type);
    return x;
}

const char *op_reshape(Onnx *onnx, const char *x, Ints shape)
{
    return onnx_node(onnx, "Reshape", x, onnx_integers(onnx, INTS(shape.count), shape.items));
}

const char *op_transpose(Onnx *onnx, const char *x, Ints order)
{
    x = onnx_node(onnx, "Transpose", x);
    onnx_set_ints(onnx, "perm", order);
    return x;
}

const char *op_slice(Onnx *onnx, const char *x, int axis, int start, int end)
{
    const char *starts = onnx_list(onnx, start), *ends = onnx_list(onnx, end);
    return onnx_node(onnx, "Slice", x, starts, ends, onnx_list(onnx, axis));
}

const char *op_gather(Onnx *onnx, const char *x, int axis, const char *indices)
{
    x = onnx_node(onnx, "Gather", x, indices);
    onnx_set_int(onnx, "axis", axis);
    return x;
}

const char *op_pick(Onnx *onnx, const char *x, int axis, int index)
{
    return op_gather(onnx, x, axis, onnx_integers(onnx, NO_INTS, &(int64_t){index}));
}

const char *op_concat_all(Onnx *onnx, int axis, const char *const *parts)
{
    const char *whole = onnx_add_node(onnx, "Concat", parts);
    onnx_set_int(onnx, "axis", axis);
    return whole;
}

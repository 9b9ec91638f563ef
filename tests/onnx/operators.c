#include "base/box.h"
#include "tests/onnx/runtime.h"

#include <criterion/criterion.h>
#include <math.h>

typedef const Onnx__NodeProto *Node;
typedef const Array *const *Inputs;

typedef struct {
    int64_t at[MAX_RANK];
} Place;

static bool is(Node node, const char *op)
{
    return g_str_equal(node->op_type, op);
}

static const Onnx__AttributeProto *attribute(Node node, const char *name)
{
    for (size_t i = 0; i < node->n_attribute; i++)
        if (g_str_equal(node->attribute[i]->name, name))
            return node->attribute[i];
    return NULL;
}

// Item `index` of an attribute of one integer or several.
static int64_t number(Node node, const char *name, int index, int64_t otherwise)
{
    const Onnx__AttributeProto *found = attribute(node, name);
    return !found ? otherwise : found->has_i ? found->i : found->ints[index];
}

static bool says(Node node, const char *name, const char *text)
{
    const Onnx__AttributeProto *found = attribute(node, name);
    return found && found->s.len == strlen(text) && !memcmp(found->s.data, text, found->s.len);
}

static Place place_of(const Array *array, size_t index)
{
    Place place = {0};
    for (int i = array->rank - 1; i >= 0; index /= array->sides[i--])
        place.at[i] = (int64_t)(index % array->sides[i]);
    return place;
}

static Place sides_of(const Array *array)
{
    Place sides;
    memcpy(sides.at, array->sides, sizeof sides.at);
    return sides;
}

// `place` has `rank` axes, to which the array is broadcast.
static double item(const Array *array, Place place, int rank)
{
    size_t index = 0;
    for (int i = 0; i < array->rank; i++)
        index = index * array->sides[i] + (array->sides[i] > 1) * place.at[rank - array->rank + i];
    return array->items[index];
}

// An array as `outer` blocks, each of `side` slices of `inner` items.
typedef struct {
    int axis;
    size_t outer, side, inner;
} Lanes;

static Lanes lanes_of(const Array *array, double axis)
{
    Lanes lanes = {(int)(axis < 0 ? axis + array->rank : axis), 1, 0, 1};
    lanes.side = array->sides[lanes.axis];
    for (int i = 0; i < array->rank; i++)
        if (i != lanes.axis)
            *(i < lanes.axis ? &lanes.outer : &lanes.inner) *= array->sides[i];
    return lanes;
}

// Zeros in the shape of `x`, with `count` sides in the place of one axis.
static Array *with_axis(const Array *x, int axis, int count, const int64_t *sides)
{
    Place shape = sides_of(x);
    memcpy(shape.at + axis, sides, count * sizeof *sides);
    memcpy(shape.at + axis + count, x->sides + axis + 1, (x->rank - axis - 1) * sizeof *sides);
    return array_new(x->rank - 1 + count, shape.at);
}

static Array *unary(Node node, Inputs in)
{
    Array *y = array_new(in[0]->rank, in[0]->sides);
    const bool relu = is(node, "Relu"), sigmoid = is(node, "Sigmoid"), power = is(node, "Exp");
    for (size_t i = 0; i < y->count; i++) {
        const double x = in[0]->items[i];
        y->items[i] = relu ? fmax(x, 0) : sigmoid ? 1 / (1 + exp(-x)) : power ? exp(x) : x;
    }
    return y;
}

#define BINARY "Add Sub Mul Div Max Min And Greater GreaterOrEqual"

static Array *binary(Node node, Inputs in)
{
    const Array *a = in[0], *b = in[1];
    cr_assert_eq(a->integral, b->integral, "%s mixes types", node->name);
    const Array *longer = a->rank >= b->rank ? a : b, *shorter = longer == a ? b : a;
    Place shape = sides_of(longer);
    for (int i = 0; i < shorter->rank; i++) {
        int64_t *side = &shape.at[longer->rank - shorter->rank + i];
        *side = *side == 1 ? shorter->sides[i] : *side;
        cr_assert(shorter->sides[i] == 1 || shorter->sides[i] == *side, "%s", node->name);
    }
    g_auto(GStrv) names = g_strsplit(BINARY, " ", 0);
    int op = 0;
    while (!is(node, names[op]))
        op++;
    Array *y = array_new(longer->rank, shape.at);
    for (size_t i = 0; i < y->count; i++) {
        const Place place = place_of(y, i);
        const double p = item(a, place, y->rank), q = item(b, place, y->rank);
        const double results[] = {p + q,     p - q, p * q, p / q, MAX(p, q),
                                  MIN(p, q), p * q, p > q, p >= q};
        y->items[i] = a->integral ? trunc(results[op]) : results[op];
    }
    return y;
}

static Array *shape(G_GNUC_UNUSED Node node, Inputs in)
{
    Array *y = array_new(1, &(int64_t){in[0]->rank});
    for (int i = 0; i < in[0]->rank; i++)
        y->items[i] = (double)in[0]->sides[i];
    return y;
}

static Array *range(G_GNUC_UNUSED Node node, Inputs in)
{
    const double start = in[0]->items[0], step = in[2]->items[0];
    Array *y = array_new(1, &(int64_t){(int64_t)ceil((in[1]->items[0] - start) / step)});
    for (size_t i = 0; i < y->count; i++)
        y->items[i] = start + (double)i * step;
    return y;
}

static Array *reshape(Node node, Inputs in)
{
    Place sides = {0};
    int64_t known = 1;
    int rank = (int)in[1]->count;
    if (is(node, "Unsqueeze")) {
        rank += in[0]->rank;
        for (size_t i = 0; i < in[1]->count; i++)
            sides.at[(int)in[1]->items[i]] = 1;
        for (int i = 0, from = 0; i < rank; i++)
            sides.at[i] = sides.at[i] ? 1 : in[0]->sides[from++];
    } else {
        for (int i = 0; i < rank; i++)
            known *= sides.at[i] =
                in[1]->items[i] != 0 ? (int64_t)in[1]->items[i] : in[0]->sides[i];
        for (int i = 0; i < rank; i++)
            sides.at[i] = sides.at[i] < 0 ? (int64_t)in[0]->count / -known : sides.at[i];
    }
    Array *y = array_new(rank, sides.at);
    cr_assert_eq(y->count, in[0]->count, "%s", node->name);
    memcpy(y->items, in[0]->items, y->count * sizeof(double));
    return y;
}

static Array *transpose(Node node, Inputs in)
{
    const int64_t *order = attribute(node, "perm")->ints;
    Place place = {0};
    for (int k = 0; k < in[0]->rank; k++)
        place.at[k] = in[0]->sides[order[k]];
    Array *y = array_new(in[0]->rank, place.at);
    for (size_t i = 0; i < y->count; i++) {
        const Place to = place_of(y, i);
        for (int k = 0; k < y->rank; k++)
            place.at[order[k]] = to.at[k];
        y->items[i] = item(in[0], place, y->rank);
    }
    return y;
}

static Array *take(const Array *x, double axis, const Array *indices)
{
    const Lanes lanes = lanes_of(x, axis);
    Array *y = with_axis(x, lanes.axis, indices->rank, indices->sides);
    for (size_t i = 0; i < lanes.outer * indices->count; i++) {
        const size_t index = (size_t)indices->items[i % indices->count];
        memcpy(y->items + i * lanes.inner,
               x->items + (i / indices->count * lanes.side + index) * lanes.inner,
               lanes.inner * sizeof(double));
    }
    return y;
}

static Array *gather(Node node, Inputs in)
{
    return take(in[0], (double)number(node, "axis", 0, 0), in[1]);
}

static Array *slice(Node node, Inputs in)
{
    g_autofree Array *one = array_new(0, NULL);
    one->items[0] = 1;
    g_autofree Array *indices = range(node, (const Array *[]){in[1], in[2], one});
    return take(in[0], in[3]->items[0], indices);
}

static Array *concat(Node node, Inputs in)
{
    const Lanes lanes = lanes_of(in[0], (double)number(node, "axis", 0, 0));
    int64_t side = 0;
    for (size_t k = 0; k < node->n_input; k++)
        side += in[k]->sides[lanes.axis];
    Array *y = with_axis(in[0], lanes.axis, 1, &side);
    double *to = y->items;
    for (size_t block = 0; block < lanes.outer; block++) {
        for (size_t k = 0; k < node->n_input; k++) {
            const size_t length = in[k]->count / lanes.outer;
            to = mempcpy(to, in[k]->items + block * length, length * sizeof(double));
        }
    }
    return y;
}

static Array *pad(G_GNUC_UNUSED Node node, Inputs in)
{
    const Array *x = in[0];
    Place sides = sides_of(x);
    for (int k = 0; k < x->rank; k++)
        sides.at[k] += (int64_t)(in[1]->items[k] + in[1]->items[x->rank + k]);
    Array *y = array_new(x->rank, sides.at);
    for (size_t i = 0; i < y->count; i++) {
        Place place = place_of(y, i);
        bool inside = true;
        for (int k = 0; k < x->rank; k++) {
            place.at[k] -= (int64_t)in[1]->items[k];
            inside &= place.at[k] >= 0 && place.at[k] < x->sides[k];
        }
        y->items[i] = inside ? item(x, place, x->rank) : in[2]->items[0];
    }
    return y;
}

static Array *resize_axis(const Array *x, int axis, int64_t side, bool linear)
{
    const Lanes lanes = lanes_of(x, axis);
    const double step = (double)lanes.side / (double)side, last = (double)lanes.side - 1;
    Array *y = with_axis(x, axis, 1, &side);
    for (size_t i = 0; i < y->count; i++) {
        Place low = place_of(y, i), high = low;
        const double to = (double)low.at[axis];
        const double from = linear ? CLAMP((to + 0.5) * step - 0.5, 0, last) : floor(to * step);
        low.at[axis] = (int64_t)floor(from);
        high.at[axis] = (int64_t)ceil(from);
        const double part = from - floor(from);
        y->items[i] = (1 - part) * item(x, low, 4) + part * item(x, high, 4);
    }
    return y;
}

static Array *resize(Node node, Inputs in)
{
    const bool linear = says(node, "mode", "linear");
    cr_assert(linear ? node->n_attribute == 1
                     : says(node, "coordinate_transformation_mode", "asymmetric") &&
                           says(node, "nearest_mode", "floor"));
    Place sides = sides_of(in[0]);
    for (int k = 0; k < 4; k++)
        sides.at[k] = (int64_t)(in[3] ? in[3]->items[k] : in[2]->items[k] * (double)sides.at[k]);
    g_autofree Array *rows = resize_axis(in[0], 2, sides.at[2], linear);
    return resize_axis(rows, 3, sides.at[3], linear);
}

// Softmax and CumSum.
static Array *along(Node node, Inputs in)
{
    const bool soft = is(node, "Softmax"), exclusive = number(node, "exclusive", 0, 0);
    const Lanes lanes =
        lanes_of(in[0], soft ? (double)number(node, "axis", 0, -1) : in[1]->items[0]);
    Array *y = array_new(in[0]->rank, in[0]->sides);
    for (size_t lane = 0; lane < lanes.outer * lanes.inner; lane++) {
        const size_t first = lane / lanes.inner * lanes.side * lanes.inner + lane % lanes.inner;
        const size_t end = first + lanes.side * lanes.inner;
        const double *x = in[0]->items;
        double sum = 0, peak = -INFINITY;
        for (size_t i = first; i < end; i += lanes.inner)
            peak = MAX(peak, x[i]);
        for (size_t i = first; i < end; i += lanes.inner) {
            y->items[i] = soft ? exp(x[i] - peak) : sum + (exclusive ? 0 : x[i]);
            sum += soft ? y->items[i] : x[i];
        }
        for (size_t i = first; soft && i < end; i += lanes.inner)
            y->items[i] /= sum;
    }
    return y;
}

static Array *reduce(Node node, Inputs in)
{
    const bool adds = is(node, "ReduceSum"), finds = is(node, "ArgMax");
    const Lanes lanes = lanes_of(in[0], adds ? in[1]->items[0]
                                             : (double)number(node, finds ? "axis" : "axes", 0, 0));
    Array *y = with_axis(in[0], lanes.axis, (int)number(node, "keepdims", 0, 1), &(int64_t){1});
    for (size_t lane = 0; lane < y->count; lane++) {
        const double *x =
            in[0]->items + lane / lanes.inner * lanes.side * lanes.inner + lane % lanes.inner;
        double sum = 0;
        size_t best = 0;
        for (size_t i = 0; i < lanes.side; i++) {
            sum += x[i * lanes.inner];
            best = x[i * lanes.inner] > x[best * lanes.inner] ? i : best;
        }
        y->items[lane] = adds ? sum : finds ? (double)best : x[best * lanes.inner];
    }
    return y;
}

static Array *matmul(Node node, Inputs in)
{
    const Array *a = in[0], *b = in[1];
    const int last = a->rank - 1;
    const int64_t rows = a->sides[last - 1], depth = a->sides[last], columns = b->sides[last];
    cr_assert(a->rank == b->rank && b->sides[last - 1] == depth, "%s", node->name);
    Array *y = with_axis(a, last, 1, &columns);
    for (int64_t i = 0; i < (int64_t)y->count; i++)
        for (int64_t k = 0, row = i / columns; k < depth; k++)
            y->items[i] += a->items[row * depth + k] *
                           b->items[(row / rows * depth + k) * columns + i % columns];
    return y;
}

typedef struct {
    int64_t kernel[2], stride[2], pad[2];
    bool takes_largest;
} Window;

// Over `channels` maps of `x` from `maps` on. With no weights, each is 1.
static double window_at(const Window *window, const Array *x, const double *maps, int64_t channels,
                        const double *weights, Place place)
{
    double result = window->takes_largest ? -INFINITY : 0;
    const int64_t area = window->kernel[0] * window->kernel[1], height = x->sides[2],
                  width = x->sides[3];
    for (int64_t k = 0; k < area; k++) {
        const int64_t row =
            place.at[2] * window->stride[0] - window->pad[0] + k / window->kernel[1];
        const int64_t column =
            place.at[3] * window->stride[1] - window->pad[1] + k % window->kernel[1];
        if (row < 0 || row >= height || column < 0 || column >= width)
            continue;
        for (int64_t c = 0; c < channels; c++) {
            const double value = maps[(c * height + row) * width + column];
            result = window->takes_largest ? MAX(result, value)
                                           : result + value * (weights ? weights[c * area + k] : 1);
        }
    }
    return result;
}

// Convolution and pooling.
static Array *slide(Node node, Inputs in)
{
    const Array *x = in[0], *weight = in[1];
    Window window = {.takes_largest = is(node, "MaxPool")};
    Place sides = sides_of(x);
    for (int k = 0; k < 2; k++) {
        window.kernel[k] = number(node, "kernel_shape", k, x->sides[2 + k]);
        window.stride[k] = number(node, "strides", k, 1);
        window.pad[k] = number(node, "pads", k, 0);
        sides.at[2 + k] =
            (x->sides[2 + k] + 2 * window.pad[k] - window.kernel[k]) / window.stride[k] + 1;
    }
    sides.at[1] = weight ? weight->sides[0] : x->sides[1];
    const int64_t groups = weight ? number(node, "group", 0, 1) : x->sides[1];
    const int64_t channels = x->sides[1] / groups, area = window.kernel[0] * window.kernel[1];
    cr_assert(!weight || (weight->sides[1] == channels && weight->sides[2] == window.kernel[0]));
    Array *y = array_new(4, sides.at);
    for (size_t i = 0; i < y->count; i++) {
        const Place place = place_of(y, i);
        const int64_t out = place.at[1], group = place.at[0] * groups + out * groups / sides.at[1];
        y->items[i] =
            window_at(&window, x, x->items + group * channels * x->sides[2] * x->sides[3], channels,
                      weight ? weight->items + out * channels * area : NULL, place);
        if (weight)
            y->items[i] += in[2] ? in[2]->items[out] : 0;
        else if (!window.takes_largest)
            y->items[i] /= (double)area;
    }
    return y;
}

static Array *non_zero(G_GNUC_UNUSED Node node, Inputs in)
{
    Array *y = array_new(2, (int64_t[]){1, (int64_t)in[0]->count});
    y->count = 0;
    for (size_t i = 0; i < in[0]->count; i++)
        if (in[0]->items[i] != 0)
            y->items[y->count++] = (double)i;
    y->sides[1] = (int64_t)y->count;
    return y;
}

static Array *suppression(G_GNUC_UNUSED Node node, Inputs in)
{
    const size_t count = in[1]->count;
    const Box *boxes = (const Box *)in[0]->items;
    g_autofree bool *gone = g_new0(bool, count);
    Array *y = array_new(2, (int64_t[]){(int64_t)count, 3});
    for (y->count = 0, y->sides[0] = 0;; y->count += 3, y->sides[0]++) {
        size_t best = count;
        for (size_t i = 0; i < count; i++)
            if (!gone[i] && (best == count || in[1]->items[i] > in[1]->items[best]))
                best = i;
        if (best == count)
            return y;
        for (size_t i = 0; i < count; i++)
            gone[i] |= i == best || box_iou(boxes[i], boxes[best]) > in[3]->items[0];
        y->items[y->count + 2] = (double)best;
    }
}

static bool is_one_of(Node node, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", 0);
    return g_strv_contains((const char *const *)each, node->op_type);
}

Array *run_node(Node node, Inputs in)
{
    static const struct {
        const char *names;
        Array *(*run)(Node, Inputs);
    } operators[] = {
        {"Identity Cast Relu Sigmoid Exp", unary},
        {BINARY, binary},
        {"Shape", shape},
        {"Range", range},
        {"Reshape Unsqueeze", reshape},
        {"Transpose", transpose},
        {"Gather", gather},
        {"Slice", slice},
        {"Concat", concat},
        {"Pad", pad},
        {"Resize", resize},
        {"Softmax CumSum", along},
        {"ReduceSum ReduceMax ArgMax", reduce},
        {"MatMul", matmul},
        {"Conv MaxPool AveragePool GlobalAveragePool", slide},
        {"NonZero", non_zero},
        {"NonMaxSuppression", suppression},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!is_one_of(node, operators[i].names))
            continue;
        Array *y = operators[i].run(node, in);
        y->integral =
            is(node, "Cast")
                ? number(node, "to", 0, 0) == ONNX__TENSOR_PROTO__DATA_TYPE__INT64
                : in[0]->integral || is_one_of(node, "Shape ArgMax NonZero NonMaxSuppression");
        return y;
    }
    cr_assert_fail("this runtime lacks %s", node->op_type);
    return NULL;
}

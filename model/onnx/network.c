// Maps are [batch, channels, height, width] here, without padded channels. No node holds a side of
// the picture, so one file serves every size.
#include "model/onnx/network.h"

#include "model/graph/passes.h"
#include "model/maths/pixel.h"
#include "model/onnx/operators.h"

// Large enough that only a mean of the whole picture is one pixel.
enum { SAMPLE_SIDE = 2 * SIDE_MULTIPLE };

typedef struct {
    Onnx *onnx;
    const Graph *graph;
    const float *values; // folded
    const char **names;  // by tensor
    const Node *patches; // the window of the first convolution, once met
} Export;

static const char *operand(const Export *export, const Node *node, int slot)
{
    return node->in[slot] == NO_TENSOR ? NULL : export->names[node->in[slot]];
}

static const char *normalise(Onnx *onnx, const char *pictures, float white)
{
    const unsigned char darkest[] = {0, 0, 0}, brightest[] = {255, 255, 255};
    float scales[INPUT_COLOURS], shifts[INPUT_COLOURS];
    for (int c = 0; c < INPUT_COLOURS; c++) {
        shifts[c] = pixel_input(darkest, c);
        scales[c] = (pixel_input(brightest, c) - shifts[c]) / white;
    }
    const Ints shape = INTS(1, INPUT_COLOURS, 1, 1);
    pictures = onnx_node(onnx, "Mul", pictures, onnx_floats(onnx, NULL, shape, scales));
    return onnx_node(onnx, "Add", pictures, onnx_floats(onnx, NULL, shape, shifts));
}

static const char *parameter(const Export *export, int index)
{
    if (index == NO_PARAM)
        return NULL;
    const Param *param = graph_param(export->graph, index);
    g_autofree float *stored = g_new(float, param_stored_floats(param));
    param_to_stored(param, export->values, stored);
    const Ints shape = param->kind == PARAM_WEIGHT
                           ? INTS(param->out, param->in, param->kernel, param->kernel)
                           : INTS(param->out);
    return onnx_floats(export->onnx, param->name, shape, stored);
}

static void set_window(Onnx *onnx, const Node *node)
{
    onnx_set_ints(onnx, "kernel_shape", INTS(node->kernel, node->kernel));
    onnx_set_ints(onnx, "strides", INTS(node->stride, node->stride));
    onnx_set_ints(onnx, "pads", INTS(node->padding, node->padding, node->padding, node->padding));
}

static const char *convolution(const Export *export, const Node *node, const char *x)
{
    const char *weight = parameter(export, node->weight);
    x = onnx_node(export->onnx, "Conv", x, weight, parameter(export, node->bias));
    const bool first = export->patches && node->in[0] == export->patches->out[0];
    set_window(export->onnx, first ? export->patches : node);
    onnx_set_int(export->onnx, "group", node->groups);
    return x;
}

static const char *pool(const Export *export, const Node *node, const char *x)
{
    Onnx *onnx = export->onnx;
    const Tensor *y = graph_tensor(export->graph, node->out[0]);
    if (y->height * y->width == 1)
        return onnx_node(onnx, "GlobalAveragePool", x);
    if (y->height == 1)
        x = op_reshape(onnx, x, INTS(0, 0, 1, -1));
    x = onnx_node(onnx, "AveragePool", x);
    onnx_set_ints(onnx, "kernel_shape", INTS(node->window_height, node->window_width));
    onnx_set_ints(onnx, "strides", INTS(node->window_height, node->window_width));
    return x;
}

static const char *upsample(Onnx *onnx, const Node *node, const char *x)
{
    const float factors[] = {1, 1, node->window_height, node->window_width};
    x = onnx_node(onnx, "Resize", x, "", onnx_floats(onnx, NULL, INTS(4), factors));
    onnx_set_text(onnx, "mode", "nearest");
    onnx_set_text(onnx, "nearest_mode", "floor");
    onnx_set_text(onnx, "coordinate_transformation_mode", "asymmetric");
    return x;
}

static const char *attention(const Export *export, const Node *node)
{
    Onnx *onnx = export->onnx;
    const int heads = graph_tensor(export->graph, node->out[0])->channels / ATTENTION_HEAD_CHANNELS;
    const Ints by_head = INTS(0, heads, ATTENTION_HEAD_CHANNELS, -1), turned = INTS(0, 1, 3, 2);
    const char *map = operand(export, node, 0);
    const char *queries = op_transpose(onnx, op_reshape(onnx, map, by_head), turned);
    const char *keys = op_reshape(onnx, operand(export, node, 1), by_head);
    const char *values =
        op_transpose(onnx, op_reshape(onnx, operand(export, node, 2), by_head), turned);
    queries = onnx_node(onnx, "Mul", queries, onnx_float(onnx, 1 / sqrtf(ATTENTION_HEAD_CHANNELS)));
    const char *weights = onnx_node(onnx, "Softmax", onnx_node(onnx, "MatMul", queries, keys));
    const char *mixed = op_transpose(onnx, onnx_node(onnx, "MatMul", weights, values), turned);
    return onnx_node(onnx, "Reshape", mixed, onnx_node(onnx, "Shape", map));
}

static const char *context(Onnx *onnx, const char *x, const char *logits)
{
    const char *weights = onnx_node(onnx, "Softmax", op_reshape(onnx, logits, INTS(0, 1, -1)));
    weights = op_transpose(onnx, weights, INTS(0, 2, 1));
    x = onnx_node(onnx, "MatMul", op_reshape(onnx, x, INTS(0, 0, -1)), weights);
    return op_reshape(onnx, x, INTS(0, 0, 1, 1));
}

static const char *gated(Onnx *onnx, const char *x, const char *logits)
{
    return onnx_node(onnx, "Mul", x, onnx_node(onnx, "Sigmoid", logits));
}

static const char *gate(const Export *export, const Node *node, const char *x)
{
    Onnx *onnx = export->onnx;
    const char *local =
        gated(onnx, onnx_node(onnx, "Add", x, operand(export, node, 1)), operand(export, node, 2));
    return onnx_node(onnx, "Add", local, gated(onnx, x, operand(export, node, 3)));
}

// The number of each of the map's rows (axis 2) or columns (axis 3), less a half.
static const char *cell_origins(Onnx *onnx, const char *map, int axis)
{
    const char *zero = onnx_integers(onnx, NO_INTS, &(int64_t){0});
    const char *one = onnx_integers(onnx, NO_INTS, &(int64_t){1});
    const char *side = op_pick(onnx, onnx_node(onnx, "Shape", map), 0, axis);
    const char *cells = op_cast(onnx, onnx_node(onnx, "Range", zero, side, one), ONNX_FLOAT);
    cells = op_reshape(onnx, cells, axis == 2 ? INTS(-1, 1, 1, 1) : INTS(-1, 1, 1));
    return onnx_node(onnx, "Sub", cells, onnx_float(onnx, 0.5F));
}

// Each [batch, rows, columns, boxes, 2].
typedef struct {
    const char *shifts; // of the centres, in strides from half a cell before their own
    const char *halves; // of the sides
} BoxParts;

static BoxParts anchor_parts(Onnx *onnx, const Head *head, int level, const char *cells)
{
    float reach[HEAD_ANCHORS][2]; // half of the largest box
    for (int a = 0; a < HEAD_ANCHORS; a++) {
        const CentredBox box =
            anchor_box((float[]){1, 1, 1, 1}, 0, 0, level, head->anchors[level][a]);
        reach[a][0] = box.width / 2;
        reach[a][1] = box.height / 2;
    }
    cells = onnx_node(onnx, "Sigmoid", op_slice(onnx, cells, 4, FIELD_X, FIELD_OBJECT));
    const char *shifts = op_slice(onnx, cells, 4, FIELD_X, FIELD_Y + 1);
    const char *halves = op_slice(onnx, cells, 4, FIELD_WIDTH, FIELD_HEIGHT + 1);
    halves = onnx_node(onnx, "Mul", halves, halves);
    halves = onnx_node(onnx, "Mul", halves, onnx_floats(onnx, NULL, INTS(HEAD_ANCHORS, 2), *reach));
    return (BoxParts){onnx_node(onnx, "Add", shifts, shifts), halves};
}

static BoxParts anchor_free_parts(Onnx *onnx, int level, const char *cells)
{
    const char *halves = op_slice(onnx, cells, 4, FIELD_WIDTH, FIELD_HEIGHT + 1);
    halves = onnx_node(onnx, "Min", halves, onnx_float(onnx, FREE_BOX_LIMIT));
    halves = onnx_node(onnx, "Exp", halves);
    halves = onnx_node(onnx, "Mul", halves,
                       onnx_float(onnx, FREE_BOX_STRIDES * (float)head_stride(level) / 2));
    const char *shifts = op_slice(onnx, cells, 4, FIELD_X, FIELD_Y + 1);
    return (BoxParts){onnx_node(onnx, "Add", shifts, onnx_float(onnx, 1)), halves};
}

// head_decode() for a whole level.
static const char *decode_level(Onnx *onnx, const Head *head, int level, const char *map)
{
    const int fields = head_fields(head->classes);
    const char *cells = op_reshape(onnx, op_transpose(onnx, map, INTS(0, 2, 3, 1)),
                                   INTS(0, 0, 0, head_cell_boxes(head->anchor_free), fields));
    const BoxParts parts = head->anchor_free ? anchor_free_parts(onnx, level, cells)
                                             : anchor_parts(onnx, head, level, cells);
    const char *centre[2];
    for (int field = FIELD_X; field <= FIELD_Y; field++) {
        const char *shift = op_slice(onnx, parts.shifts, 4, field, field + 1);
        centre[field] =
            onnx_node(onnx, "Add", shift, cell_origins(onnx, map, field == FIELD_X ? 3 : 2));
    }
    const char *centres = op_concat(onnx, 4, centre[FIELD_X], centre[FIELD_Y]);
    centres = onnx_node(onnx, "Mul", centres, onnx_float(onnx, (float)head_stride(level)));

    const char *scores =
        onnx_node(onnx, "Sigmoid", op_slice(onnx, cells, 4, FIELD_OBJECT, FIELD_OBJECT + 1));
    if (head->classes > 1)
        scores = gated(onnx, scores, op_slice(onnx, cells, 4, FIELD_CLASSES, fields));
    const char *low = onnx_node(onnx, "Sub", centres, parts.halves);
    const char *high = onnx_node(onnx, "Add", centres, parts.halves);
    return op_reshape(onnx, op_concat(onnx, 4, low, high, scores),
                      INTS(0, -1, DECODED_SCORES + head->classes));
}

static const char *decode(const Export *export, const Node *node)
{
    const char *levels[HEAD_LEVELS + 1] = {0};
    for (int level = 0; level < HEAD_LEVELS; level++)
        levels[level] =
            decode_level(export->onnx, &export->graph->head, level, operand(export, node, level));
    return op_concat_all(export->onnx, 1, levels);
}

static const char *operation(Export *export, const Node *node)
{
    Onnx *onnx = export->onnx;
    const char *x = operand(export, node, 0);
    switch (node->op) {
    case OP_PATCHES:
        export->patches = node;
        return x;
    case OP_CONV:
        return convolution(export, node, x);
    case OP_ELEMENTWISE:
        return x;
    case OP_CONCAT:
        return op_concat(onnx, 1, x, operand(export, node, 1), operand(export, node, 2),
                         operand(export, node, 3));
    case OP_POOL:
        return pool(export, node, x);
    case OP_UPSAMPLE:
        return upsample(onnx, node, x);
    case OP_MAX_POOL:
        x = onnx_node(onnx, "MaxPool", x);
        set_window(onnx, node);
        return x;
    case OP_ATTENTION:
        return attention(export, node);
    case OP_CONTEXT:
        return context(onnx, x, operand(export, node, 1));
    case OP_GATE:
        return gate(export, node, x);
    case OP_DECODE:
        return decode(export, node);
    default: // the others serve training
        g_assert_not_reached();
    }
}

static const char *epilogue(const Export *export, const Node *node, const char *y)
{
    if (node->activation == ACTIVATION_RELU)
        y = onnx_node(export->onnx, "Relu", y);
    else if (node->activation == ACTIVATION_SILU)
        y = gated(export->onnx, y, y);
    const char *addend = operand(export, node, IN_ADDEND);
    return addend ? onnx_node(export->onnx, "Add", y, addend) : y;
}

const char *onnx_add_network(Onnx *onnx, const Model *model, const char *pictures, float white)
{
    const Network net =
        agyolo(&model->spec, (NetworkShape){1, SAMPLE_SIDE, SAMPLE_SIDE, 0}, TYPE_F32);
    g_autoptr(Graph) graph = net.graph;
    g_autofree float *folded =
        g_memdup2(model->values, layout_floats(&graph->layout) * sizeof(float));
    graph_fold_norms(graph, folded);

    g_autofree const char **names = g_new0(const char *, graph->tensors->len);
    names[net.photos] = normalise(onnx, pictures, white);
    Export export = {onnx, graph, folded, .names = names};
    for (int n = 0; n < graph_node_count(graph); n++) {
        const Node *node = graph_node(graph, n);
        names[node->out[0]] = epilogue(&export, node, operation(&export, node));
    }
    return names[net.decoded];
}

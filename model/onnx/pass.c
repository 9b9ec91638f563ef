// What stands around the network in the file: scaling before it, and suppression after.
#include "model/onnx/pass.h"

#include "model/detect/seams.h"
#include "model/detect/suppress.h"
#include "model/detect/views.h"
#include "model/maths/pixel.h"
#include "model/onnx/network.h"
#include "model/onnx/operators.h"

// Bilinear scaling reads 2 x 2 pixels for each that it writes, so a deep shrink goes by halves.
enum { HALVINGS = 3 };

// The sides of the photo and of its scaled copy, each as int64 [height, width].
typedef struct {
    const char *photo, *scaled;
} Sides;

static const char *with(Onnx *onnx, const char *op, const char *integers, int64_t number)
{
    return onnx_node(onnx, op, integers, onnx_list(onnx, number));
}

static const char *photo_sides(Onnx *onnx, const char *photo)
{
    return op_slice(onnx, onnx_node(onnx, "Shape", photo), 0, 0, 2);
}

const char *onnx_longer_side(Onnx *onnx, const char *photo)
{
    const char *sides = photo_sides(onnx, photo);
    const char *height = op_slice(onnx, sides, 0, 0, 1);
    return onnx_node(onnx, "Max", height, op_slice(onnx, sides, 0, 1, 2));
}

static Sides sides_of(Onnx *onnx, const char *photo, const char *size)
{
    const char *sides = photo_sides(onnx, photo), *longer = onnx_longer_side(onnx, photo);
    // sides * size / longer, rounded
    const char *twice =
        onnx_node(onnx, "Add", onnx_node(onnx, "Mul", sides, with(onnx, "Mul", size, 2)), longer);
    const char *scaled = onnx_node(onnx, "Div", twice, with(onnx, "Mul", longer, 2));
    return (Sides){sides, with(onnx, "Max", scaled, 1)};
}

static const char *resize(Onnx *onnx, const char *picture, const char *sides)
{
    const char *shape = op_concat(onnx, 0, onnx_list(onnx, 1, INPUT_COLOURS), sides);
    picture = onnx_node(onnx, "Resize", picture, "", "", shape);
    onnx_set_text(onnx, "mode", "linear");
    return picture;
}

static const char *scale_and_pad(Onnx *onnx, const char *photo, Sides sides)
{
    const char *picture = op_transpose(onnx, op_cast(onnx, photo, ONNX_FLOAT), INTS(2, 0, 1));
    picture = onnx_node(onnx, "Unsqueeze", picture, onnx_list(onnx, 0));
    for (int left = HALVINGS; left > 0; left--) {
        const char *step = with(onnx, "Mul", sides.scaled, 1 << left);
        picture = resize(onnx, picture, onnx_node(onnx, "Min", step, sides.photo));
    }
    picture = resize(onnx, picture, sides.scaled);

    const char *padded = with(onnx, "Add", sides.scaled, SIDE_MULTIPLE - 1);
    padded = with(onnx, "Mul", with(onnx, "Div", padded, SIDE_MULTIPLE), SIDE_MULTIPLE);
    const char *after = onnx_node(onnx, "Sub", padded, sides.scaled);
    const char *pads = op_concat(onnx, 0, onnx_list(onnx, 0, 0, 0, 0, 0, 0), after);
    return onnx_node(onnx, "Pad", picture, pads, onnx_float(onnx, BLANK_GREY));
}

// [width, height, width, height], to go with a box.
static const char *box_sides(Onnx *onnx, const char *sides)
{
    return op_cast(onnx, op_gather(onnx, sides, 0, onnx_list(onnx, 1, 0, 1, 0)), ONNX_FLOAT);
}

static const char *onto_photo(Onnx *onnx, const char *boxes, Sides sides)
{
    const char *limits = box_sides(onnx, sides.photo);
    boxes = onnx_node(onnx, "Mul", boxes,
                      onnx_node(onnx, "Div", limits, box_sides(onnx, sides.scaled)));
    return onnx_node(onnx, "Min", onnx_node(onnx, "Relu", boxes), limits);
}

// Boxes as two corners, each [..., 2].
typedef struct {
    const char *low, *high;
} Corners;

static Corners corners_of(Onnx *onnx, const char *boxes)
{
    const char *low = op_slice(onnx, boxes, -1, DECODED_XMIN, DECODED_XMAX);
    return (Corners){low, op_slice(onnx, boxes, -1, DECODED_XMAX, DECODED_SCORES)};
}

static const char *area_of(Onnx *onnx, Corners boxes)
{
    const char *sides = onnx_node(onnx, "Relu", onnx_node(onnx, "Sub", boxes.high, boxes.low));
    const char *width = op_pick(onnx, sides, -1, 0);
    return onnx_node(onnx, "Mul", width, op_pick(onnx, sides, -1, 1));
}

// [rows, columns]: 1 where the two boxes frame the same fruit, else 0.
static const char *same_fruit(Onnx *onnx, const char *rows, const char *columns)
{
    const Corners a = corners_of(onnx, onnx_node(onnx, "Unsqueeze", rows, onnx_list(onnx, 1)));
    const Corners b = corners_of(onnx, columns);
    const char *low = onnx_node(onnx, "Max", a.low, b.low);
    const char *both = area_of(onnx, (Corners){low, onnx_node(onnx, "Min", a.high, b.high)});
    const char *first = area_of(onnx, a);
    const char *either =
        onnx_node(onnx, "Sub", onnx_node(onnx, "Add", first, area_of(onnx, b)), both);
    const char *iou = onnx_node(onnx, "Div", both, either);
    return op_cast(onnx, onnx_node(onnx, "Greater", iou, onnx_float(onnx, SAME_FRUIT_IOU)),
                   ONNX_FLOAT);
}

// As in suppress(), each candidate joins the first kept box that it matches, and votes by its
// score.
static const char *vote(Onnx *onnx, const char *kept, const char *candidates, const char *scores)
{
    const char *same = same_fruit(onnx, kept, candidates);
    const char *earlier =
        onnx_node(onnx, "CumSum", same, onnx_integers(onnx, NO_INTS, &(int64_t){0}));
    onnx_set_int(onnx, "exclusive", 1);
    const char *joins = onnx_node(onnx, "Relu", onnx_node(onnx, "Sub", same, earlier));
    const char *weights = onnx_node(onnx, "Mul", joins, scores);
    const char *total = onnx_node(onnx, "ReduceSum", weights, onnx_list(onnx, 1));
    return onnx_node(onnx, "Div", onnx_node(onnx, "MatMul", weights, candidates), total);
}

// The indices of the candidates that score enough and lie on the photo.
static const char *candidates(Onnx *onnx, const char *boxes, const char *scores, double threshold)
{
    const Corners corners = corners_of(onnx, boxes);
    const char *low = onnx_node(onnx, "Add", corners.low, onnx_float(onnx, THINNEST_BOX));
    const char *area = area_of(onnx, (Corners){low, corners.high});
    const char *inside = onnx_node(onnx, "Greater", area, onnx_float(onnx, 0));
    const char *enough =
        onnx_node(onnx, "GreaterOrEqual", scores, onnx_float(onnx, MAX(threshold, SCORE_FLOOR)));
    return op_pick(onnx, onnx_node(onnx, "NonZero", onnx_node(onnx, "And", inside, enough)), 0, 0);
}

// The indices of the boxes that no better one suppresses, best first.
static const char *survivors(Onnx *onnx, const char *boxes, const char *scores)
{
    boxes = onnx_node(onnx, "Unsqueeze", boxes, onnx_list(onnx, 0));
    scores = onnx_node(onnx, "Unsqueeze", scores, onnx_list(onnx, 0, 1));
    const char *most = onnx_list(onnx, MAX_CANDIDATES);
    const char *iou = onnx_floats(onnx, NULL, INTS(1), &(float){SAME_FRUIT_IOU});
    return op_pick(onnx, onnx_node(onnx, "NonMaxSuppression", boxes, scores, most, iou), 1, 2);
}

static const char *over_classes(Onnx *onnx, const char *op, const char *scores)
{
    scores = onnx_node(onnx, op, scores);
    onnx_set_int(onnx, "keepdims", 0);
    return scores;
}

OnnxFruit onnx_add_pass(Onnx *onnx, const Model *model, const char *photo, const char *size,
                        double threshold)
{
    const Sides sides = sides_of(onnx, photo, size);
    const char *rows =
        op_pick(onnx, onnx_add_network(onnx, model, scale_and_pad(onnx, photo, sides), 255), 0, 0);

    const char *seen = op_slice(onnx, rows, 1, 0, DECODED_SCORES);
    const char *boxes = onto_photo(onnx, seen, sides);
    const char *by_class =
        op_slice(onnx, rows, 1, DECODED_SCORES, DECODED_SCORES + model->spec.head.classes);
    const char *scores = over_classes(onnx, "ReduceMax", by_class);
    onnx_set_ints(onnx, "axes", INTS(1));
    const char *classes = over_classes(onnx, "ArgMax", by_class);
    onnx_set_int(onnx, "axis", 1);

    const char *chosen = candidates(onnx, boxes, scores, threshold);
    boxes = op_gather(onnx, boxes, 0, chosen);
    scores = op_gather(onnx, scores, 0, chosen);
    classes = op_gather(onnx, classes, 0, chosen);
    const char *kept = survivors(onnx, boxes, scores);
    OnnxFruit fruit = {.boxes = vote(onnx, op_gather(onnx, boxes, 0, kept), boxes, scores)};
    fruit.scores = op_gather(onnx, scores, 0, kept);
    fruit.classes = op_gather(onnx, classes, 0, kept);
    seen = op_gather(onnx, seen, 0, op_gather(onnx, chosen, 0, kept));
    fruit.areas = area_of(onnx, corners_of(onnx, seen));
    return fruit;
}

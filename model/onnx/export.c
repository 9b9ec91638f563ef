// What stands around the network in the file: scaling before it, and suppression after.
#include "model/onnx/export.h"

#include "model/detect/seams.h"
#include "model/detect/suppress.h"
#include "model/detect/views.h"
#include "model/maths/pixel.h"
#include "model/onnx/network.h"
#include "model/onnx/operators.h"

#include <jansson.h>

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

static Sides sides_of(Onnx *onnx, const char *photo, int size)
{
    const char *sides = op_slice(onnx, onnx_node(onnx, "Shape", photo), 0, 0, 2);
    const char *height = op_slice(onnx, sides, 0, 0, 1);
    const char *longer = onnx_node(onnx, "Max", height, op_slice(onnx, sides, 0, 1, 2));
    // sides * size / longer, rounded
    const char *twice = onnx_node(onnx, "Add", with(onnx, "Mul", sides, 2 * size), longer);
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

// As in suppress(), each guess joins the first kept box that it matches, and votes by its score.
static const char *vote(Onnx *onnx, const char *kept, const char *guesses, const char *scores)
{
    const char *same = same_fruit(onnx, kept, guesses);
    const char *earlier =
        onnx_node(onnx, "CumSum", same, onnx_integers(onnx, NO_INTS, &(int64_t){0}));
    onnx_set_int(onnx, "exclusive", 1);
    const char *joins = onnx_node(onnx, "Relu", onnx_node(onnx, "Sub", same, earlier));
    const char *weights = onnx_node(onnx, "Mul", joins, scores);
    const char *total = onnx_node(onnx, "ReduceSum", weights, onnx_list(onnx, 1));
    return onnx_node(onnx, "Div", onnx_node(onnx, "MatMul", weights, guesses), total);
}

// The indices of the guesses that score enough and lie on the photo.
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

static void add_detector(Onnx *onnx, const Model *model, OnnxOptions options)
{
    const char *photo = onnx_input(onnx, "photo", ONNX_UINT8, "height,width,3",
                                   "An upright photo of any size: red, green, blue");
    const Sides sides = sides_of(onnx, photo, options.width);
    const char *rows =
        op_pick(onnx, onnx_add_network(onnx, model, scale_and_pad(onnx, photo, sides), 255), 0, 0);

    const char *boxes = onto_photo(onnx, op_slice(onnx, rows, 1, 0, DECODED_SCORES), sides);
    const char *by_class =
        op_slice(onnx, rows, 1, DECODED_SCORES, DECODED_SCORES + model->spec.head.classes);
    const char *scores = over_classes(onnx, "ReduceMax", by_class);
    onnx_set_ints(onnx, "axes", INTS(1));
    const char *classes = over_classes(onnx, "ArgMax", by_class);
    onnx_set_int(onnx, "axis", 1);

    const char *chosen = candidates(onnx, boxes, scores, options.threshold);
    boxes = op_gather(onnx, boxes, 0, chosen);
    scores = op_gather(onnx, scores, 0, chosen);
    classes = op_gather(onnx, classes, 0, chosen);
    const char *kept = survivors(onnx, boxes, scores);
    onnx_output(onnx, vote(onnx, op_gather(onnx, boxes, 0, kept), boxes, scores), "boxes",
                ONNX_FLOAT, "fruit,4", "xmin, ymin, xmax, ymax in the photo's pixels, best first");
    onnx_output(onnx, op_gather(onnx, scores, 0, kept), "scores", ONNX_FLOAT, "fruit",
                "From the threshold up to 1");
    onnx_output(onnx, op_gather(onnx, classes, 0, kept), "classes", ONNX_INT64, "fruit",
                "Indices into the metadata's classes");
}

static void add_raw_network(Onnx *onnx, const Model *model, OnnxOptions options)
{
    int guesses = 0;
    for (int level = 0; level < HEAD_LEVELS; level++)
        guesses += head_cell_boxes(model->architecture.anchor_free) *
                   (options.height / head_stride(level)) * (options.width / head_stride(level));
    g_autofree char *in = g_strdup_printf("batch,3,%d,%d", options.height, options.width);
    g_autofree char *out =
        g_strdup_printf("batch,%d,%d", guesses, DECODED_SCORES + model->spec.head.classes);
    const char *images = onnx_input(onnx, "images", ONNX_FLOAT, in,
                                    "Red, green and blue from 0 to 1, padded with 114 / 255");
    onnx_output(onnx, onnx_add_network(onnx, model, images, 1), "guesses", ONNX_FLOAT, out,
                "xmin, ymin, xmax, ymax in the input's pixels, then a score for each class");
}

// Takes `value`.
static void describe(Onnx *onnx, const char *key, json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    onnx_metadata(onnx, key, text);
    free(text);
    json_decref(value);
}

bool model_export_onnx(const Model *model, OnnxOptions options, const char *path,
                       Progress *progress, Error *error)
{
    const PhotoScale scale = model->scale;
    const int size = options.width && !options.raw ? options.width : scale.size;
    if (!options.width)
        options.width = options.height = options.raw ? scale.tile : scale.size;
    if (MAX(options.width, options.height) > MAX_SIZE)
        return fail_usage(error, "a model's --size is at most %d", MAX_SIZE);
    if (options.raw && (options.width % SIDE_MULTIPLE || options.height % SIDE_MULTIPLE))
        return fail_usage(error, "with --raw, the sides of --size must be multiples of %d",
                          SIDE_MULTIPLE);

    g_autoptr(Onnx) onnx = onnx_new("AG-YOLO");
    (options.raw ? add_raw_network : add_detector)(onnx, model, options);
    json_t *classes = json_array();
    for (char **name = model->classes; *name; name++)
        json_array_append_new(classes, json_string(*name));
    describe(onnx, "classes", classes);
    describe(onnx, "size", json_integer(size));
    describe(onnx, "threshold", json_real(options.threshold));
    describe(onnx, "iou", json_real(SAME_FRUIT_IOU));
    if (!onnx_save(onnx, path, error))
        return false;
    if (!options.raw && (scale.tile < scale.size || model->for_any_photos))
        progress_note(progress,
                      "The file takes each photo in one look, as `cit-detect --tile none` does, "
                      "where cit-detect would tile a large photo for these weights.");
    return true;
}

#include "model/onnx/export.h"

#include "model/detect/suppress.h"
#include "model/onnx/network.h"
#include "model/onnx/search.h"

#include <jansson.h>

static void add_detector(Onnx *onnx, const Model *model, OnnxOptions options)
{
    const char *photo = onnx_input(onnx, "photo", ONNX_UINT8, "height,width,3",
                                   "An upright photo of any size: red, green, blue");
    const OnnxFruit fruit =
        options.width
            ? onnx_add_pass(onnx, model, photo, onnx_list(onnx, options.width), options.threshold)
            : onnx_add_search(onnx, model, photo, options.threshold);
    onnx_output(onnx, fruit.boxes, "boxes", ONNX_FLOAT, "fruit,4",
                "xmin, ymin, xmax, ymax in the photo's pixels, best first");
    onnx_output(onnx, fruit.scores, "scores", ONNX_FLOAT, "fruit", "From the threshold up to 1");
    onnx_output(onnx, fruit.classes, "classes", ONNX_INT64, "fruit",
                "Indices into the metadata's classes");
}

static void add_raw_network(Onnx *onnx, const Model *model, OnnxOptions options)
{
    int candidates = 0;
    for (int level = 0; level < HEAD_LEVELS; level++)
        candidates += head_cell_boxes(model->architecture.anchor_free) *
                      (options.height / head_stride(level)) * (options.width / head_stride(level));
    g_autofree char *in = g_strdup_printf("batch,3,%d,%d", options.height, options.width);
    g_autofree char *out =
        g_strdup_printf("batch,%d,%d", candidates, DECODED_SCORES + model->spec.head.classes);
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

bool model_export_onnx(const Model *model, OnnxOptions options, const char *path, Error *error)
{
    const PhotoScale scale = model->scale;
    const int size = options.width && !options.raw ? options.width : scale.size;
    if (!options.width && options.raw)
        options.width = options.height = scale.tile;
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
    return onnx_save(onnx, path, error);
}

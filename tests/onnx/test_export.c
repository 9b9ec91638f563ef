#include "base/files.h"
#include "image/encode.h"
#include "image/scene.h"
#include "model/check/samples.h"
#include "model/contents.h"
#include "model/detect/detector.h"
#include "model/detect/views.h"
#include "model/onnx/export.h"
#include "model/starter/starter.h"
#include "tests/onnx/runtime.h"
#include "tests/support/sandbox.h"

#include <math.h>

TestSuite(onnx, .init = sandbox_enter, .fini = sandbox_leave);

// The height needs padding.
enum { WIDTH = 128, HEIGHT = 90 };

static Error error;

// A few fruit at the size that the starter knows best.
static Image piece_of_a_scene(void)
{
    enum { SIDE = 384 };
    Scene scene;
    cr_assert(scene_render(&scene, SIDE, SIDE, SCENE_CLEAR, &(Random){3}, &error));
    g_auto(Image) whole = scene.image;
    const Box fruit = scene.fruit[0].box;
    const int left = (int)CLAMP((fruit.xmin + fruit.xmax - WIDTH) / 2, 0, SIDE - WIDTH);
    const int top = (int)CLAMP((fruit.ymin + fruit.ymax - HEIGHT) / 2, 0, SIDE - HEIGHT);
    Image piece;
    cr_assert(image_new(&piece, WIDTH, HEIGHT, &error));
    view_copy(&whole, (View){left, top, WIDTH, .height = HEIGHT}, piece.pixels);
    return piece;
}

// Writes photo.png, and returns it as the input "photo" with each pixel `zoom` times as wide.
static Array *write_photo(int zoom)
{
    g_auto(Image) image = piece_of_a_scene();
    g_autoptr(GBytes) png = image_encode_png(&image, NULL, &error);
    cr_assert(file_write("photo.png", g_bytes_get_data(png, NULL), g_bytes_get_size(png), &error));
    const int width = WIDTH * zoom, height = HEIGHT * zoom;
    Array *photo = array_new(3, (int64_t[]){height, width, 3});
    for (int i = 0; i < width * height * 3; i++)
        photo->items[i] = image.pixels[image_bytes(WIDTH, i / 3 / width / zoom) +
                                       image_bytes(i / 3 % width / zoom, 1) + PIXEL_RED - i % 3];
    return photo;
}

static void keep_result(G_GNUC_UNUSED int index, PhotoResult *result, void *found)
{
    *(Detections *)found = result->found;
}

static Detections detect(const Model *model, double threshold)
{
    g_autoptr(Device) device = device_open("cpu", PRECISION_FP32, NULL, &error);
    g_autoptr(Detector) detector = detector_new(device, model, &error);
    Detections found;
    cr_assert(detector_run(detector, (const char *[]){"photo.png"}, 1,
                           (DetectOptions){DETECT_FOR_COUNTING, threshold, WIDTH, .tile = WIDTH},
                           keep_result, &found, &error));
    return found;
}

// A threshold that leaves several fruit, and that no fruit's score is near.
static double threshold_for(const Model *model)
{
    const Detections all = detect(model, 0);
    cr_assert_geq(all.count, 2);
    const int kept = MIN(8, all.count - 1);
    const double threshold = (all.items[kept - 1].score + all.items[kept].score) / 2;
    g_free(all.items);
    return threshold;
}

static void assert_same_boxes(const Model *model, int zoom)
{
    Array *photo = write_photo(zoom);
    const double threshold = threshold_for(model);
    const OnnxOptions options = {.width = WIDTH, .threshold = threshold};
    cr_assert(model_export_onnx(model, options, "m.onnx", &error), "%s", error.message);
    g_autoptr(GHashTable) values = run_file("m.onnx", photo);
    const Array *boxes = g_hash_table_lookup(values, "boxes"),
                *scores = g_hash_table_lookup(values, "scores"),
                *classes = g_hash_table_lookup(values, "classes");
    const Detections found = detect(model, threshold);
    int matched = 0;
    for (size_t i = 0; i < scores->count; i++) {
        const Box box = box_transform(((const Box *)boxes->items)[i], 1.0 / zoom, 1.0 / zoom, 0, 0);
        // The detector has the smaller photo, where a sliver at the edge is too thin to keep.
        if (zoom > 1 && MIN(box_width(box), box_height(box)) <= 1)
            continue;
        cr_assert_lt(matched, found.count);
        const Detection *own = &found.items[matched++];
        cr_assert_gt(box_iou(box, own->box), 0.999, "box %zu", i);
        cr_assert_float_eq(scores->items[i], own->score, 1e-4);
        cr_assert_eq(classes->items[i], own->class_index);
    }
    cr_assert_eq(matched, found.count);
    g_free(found.items);
}

// Three classes, and weights of which none is trivial.
static Model *random_model(const Architecture *architecture)
{
    Model *model = model_new(architecture, (const char *[]){"a", "b\"", "成熟", NULL});
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    model->values = sample_values(graph);
    model->scale = (PhotoScale){WIDTH, WIDTH};
    return model;
}

Test(onnx, the_starter_gives_the_detectors_boxes_on_a_photo_that_it_must_scale)
{
    g_autoptr(Model) model = starter_load(&error);
    assert_same_boxes(model, 4);
}

static void assert_search_finds_the_fruit(int own_size, int zoom, int trips)
{
    g_autoptr(Model) model = starter_load(&error);
    model->scale = (PhotoScale){own_size, own_size};
    const OnnxOptions options = {.threshold = model->threshold};
    cr_assert(model_export_onnx(model, options, "m.onnx", &error), "%s", error.message);
    g_autoptr(GHashTable) values = run_file("m.onnx", write_photo(zoom));
    const Array *scores = g_hash_table_lookup(values, "scores");
    const Detections found = detect(model, model->threshold);
    cr_assert(found.count > 0 && scores->count == (size_t)found.count, "%zu", scores->count);
    cr_assert_float_eq(scores->items[0], found.items[0].score, 1e-4);
    cr_assert_eq(trips_run, trips);
    g_free(found.items);
}

Test(onnx, with_no_size_a_photo_like_the_training_ones_takes_one_pass)
{
    assert_search_finds_the_fruit(WIDTH, 1, 1);
}

Test(onnx, with_no_size_a_larger_photo_is_seen_from_nearer)
{
    assert_search_finds_the_fruit(WIDTH / 4, 2, 3);
}

Test(onnx, so_do_several_classes_with_the_pooled_keys_of_s)
{
    Architecture architecture = *architecture_named("n");
    architecture.stages[2] = (Stage){1, 1, 64, 128, 4};
    g_autoptr(Model) model = random_model(&architecture);
    assert_same_boxes(model, 1);
    g_autofree char *classes = file_metadata("m.onnx", "classes");
    cr_assert_str_eq(classes, "[\"a\", \"b\\\"\", \"成熟\"]");
}

Test(onnx, the_raw_network_takes_a_batch_and_scores_as_the_detector_does)
{
    g_autofree Array *photo = write_photo(1);
    shell_ok("cit-export --format onnx --raw --size 128x96 --out raw.onnx");
    Array *images = array_new(4, (int64_t[]){2, 3, 96, WIDTH});
    const size_t plane = (size_t)96 * WIDTH;
    for (size_t i = 0; i < 3 * plane; i++) {
        const size_t from = i % plane * 3 + i / plane;
        images->items[3 * plane + i] = (from < photo->count ? photo->items[from] : 114) / 255;
    }
    g_autoptr(GHashTable) values = run_file("raw.onnx", images);
    const Array *candidates = g_hash_table_lookup(values, "guesses");
    double best = 0;
    for (size_t i = candidates->count / 2 + 4; i < candidates->count; i += candidates->sides[2])
        best = MAX(best, candidates->items[i]);
    g_autoptr(Model) model = starter_load(&error);
    const Detections found = detect(model, 0);
    cr_assert_float_eq(best, found.items[0].score, 1e-4);
    g_free(found.items);
}

Test(onnx, the_command_replaces_only_its_own_file)
{
#define EXPORT "cit-export --format onnx --out new/m.onnx"
    assert_contains(shell_ok(EXPORT).err, "starter model");
    shell_ok(EXPORT " --conf 1 --size 64");
    g_autoptr(GHashTable) values = run_file("new/m.onnx", write_photo(1));
    cr_assert_eq(((Array *)g_hash_table_lookup(values, "boxes"))->count, 0);
    assert_contains(shell("echo >>new/m.onnx && " EXPORT).err, "cit did not write this file");
    const char *const wrong[] = {"--split val", "--size 64x32", "--raw --size 100", "--size 9000",
                                 "--format voc --raw"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        cr_assert_eq(shell(EXPORT " %s", wrong[i]).status, 2, "%s", wrong[i]);
}

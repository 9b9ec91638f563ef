// Detection through libcit, against cit-detect.
#include "api/cit.h"
#include "image/decode.h"
#include "tests/support/json_output.h"

#include <math.h>
#include <omp.h>

#define PHOTO "p/scene0001.jpg"

static void enter(void)
{
    sandbox_enter();
    shell_ok("cit-synth p --count 1 --size 384x256");
}

TestSuite(api_detector, .init = enter, .fini = sandbox_leave);

static cit_detector *open_detector(int threads)
{
    cit_detector *detector = NULL;
    cr_assert_eq(
        cit_detector_open(&(cit_detector_options){.device = "cpu", .threads = threads}, &detector),
        CIT_OK, "%s", cit_last_error());
    return detector;
}

static cit_detections *detect_file(cit_detector *detector)
{
    cit_detections *found = NULL;
    cr_assert_eq(cit_detect_file(detector, PHOTO, &found), CIT_OK, "%s", cit_last_error());
    cr_assert_gt(found->count, 0);
    return found;
}

static bool are_same(const cit_detections *a, const cit_detections *b)
{
    bool same = a->count == b->count && a->width == b->width && a->height == b->height;
    for (int i = 0; same && i < a->count; i++)
        same = a->boxes[i].xmin == b->boxes[i].xmin && a->boxes[i].ymax == b->boxes[i].ymax &&
               a->boxes[i].score == b->boxes[i].score;
    return same;
}

Test(api_detector, a_file_gives_what_the_command_gives)
{
    cit_detector *detector = open_detector(0);
    g_autofree cit_detections *found = detect_file(detector);
    g_autoptr(json_t) line = parsed(shell_ok("cit-detect --device cpu --json p"));
    const json_t *boxes = json_object_get(line, "boxes");
    cr_assert_eq((size_t)found->count, json_array_size(boxes));
    for (int i = 0; i < found->count; i++) {
        json_t *box = json_array_get(boxes, i);
        const cit_box own = found->boxes[i];
        cr_assert_float_eq(own.score, number_at(box, "score"), 1e-5);
        cr_assert_lt(fabs(own.xmin - number_at(box, "xmin")) +
                         fabs(own.ymax - number_at(box, "ymax")),
                     0.02);
        cr_assert_str_eq(cit_detector_class(detector, own.class_index), text_at(box, "class"));
        cr_assert_geq(own.score, cit_detector_threshold(detector));
    }
    cr_assert_null(cit_detector_class(detector, 1));
    cit_detector_close(detector);
}

// `order` gives the Image's byte for each of the result's. Rows get five spare bytes.
static cit_image repack(const Image *image, cit_pixel_format format, const char *order)
{
    const size_t each = strlen(order), stride = each * image->width + 5;
    uint8_t *pixels = g_malloc0(stride * image->height);
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++)
            for (size_t c = 0; c < each; c++)
                pixels[y * stride + x * each + c] = image_pixel(image, x, y)[order[c] - '0'];
    return (cit_image){.pixels = pixels,
                       .width = image->width,
                       .height = image->height,
                       .format = format,
                       .stride = stride};
}

static cit_detections *detect_repacked(cit_detector *detector, const Image *image,
                                       cit_pixel_format format, const char *order)
{
    const cit_image packed = repack(image, format, order);
    cit_detections *found = NULL;
    cr_assert_eq(cit_detect(detector, &packed, &found), CIT_OK, "%s", cit_last_error());
    g_free((void *)packed.pixels);
    return found;
}

Test(api_detector, pixels_in_every_format_give_what_the_file_gives)
{
    static const char *const orders[] = {
        [CIT_RGB] = "210", [CIT_BGR] = "012", [CIT_RGBA] = "2103", [CIT_BGRA] = "0123"};
    cit_detector *detector = open_detector(0);
    g_autofree cit_detections *expected = detect_file(detector);
    g_auto(Image) image = {0};
    cr_assert(photo_load(PHOTO, 0, &image, &(PhotoInfo){0}, &(Error){0}));
    for (cit_pixel_format format = CIT_RGB; format <= CIT_BGRA; format++) {
        g_autofree cit_detections *found =
            detect_repacked(detector, &image, format, orders[format]);
        cr_assert(are_same(found, expected), "format %d", format);
    }
    g_autofree cit_detections *grey = detect_repacked(detector, &image, CIT_GREY, "1");
    g_autofree cit_detections *as_colour = detect_repacked(detector, &image, CIT_RGB, "111");
    cr_assert(are_same(grey, as_colour));
    cit_detector_close(detector);
}

typedef struct {
    cit_detector *detector;
    const cit_detections *expected;
    int agreed;
} Camera;

enum { CAMERAS = 4, FRAMES = 5 };

static void *watch(void *pointer)
{
    Camera *camera = pointer;
    for (int i = 0; i < FRAMES; i++) {
        g_autofree cit_detections *found = NULL;
        if (cit_detect_file(camera->detector, PHOTO, &found) == CIT_OK)
            camera->agreed += are_same(found, camera->expected);
    }
    return NULL;
}

Test(api_detector, several_threads_use_one_detector)
{
    omp_set_num_threads(3);
    cit_detector *detector = open_detector(1);
    g_autofree cit_detections *expected = detect_file(detector);
    cr_assert_eq(omp_get_max_threads(), 3, "the caller's own setting stays");
    Camera cameras[CAMERAS];
    GThread *threads[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        cameras[i] = (Camera){detector, expected, 0};
        threads[i] = g_thread_new("camera", watch, &cameras[i]);
    }
    for (int i = 0; i < CAMERAS; i++) {
        g_thread_join(threads[i]);
        cr_expect_eq(cameras[i].agreed, FRAMES);
    }
    cit_detector_close(detector);
}

Test(api_detector, each_failure_has_its_kind)
{
    write_text("text", "neither weights nor a photo");
    const struct {
        cit_detector_options options;
        cit_status status;
    } cases[] = {{{.weights = "none"}, CIT_NOT_FOUND},
                 {{.weights = "text"}, CIT_BAD_FILE},
                 {{.device = "tpu"}, CIT_BAD_ARGUMENT},
                 {{.device = "cuda:99"}, CIT_UNSUPPORTED},
                 {{.threshold = NAN}, CIT_BAD_ARGUMENT}};
    cit_detector *detector = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_expect_eq(cit_detector_open(&cases[i].options, &detector), cases[i].status, "%zu: %s", i,
                     cit_last_error());
        cr_assert_null(detector);
    }
    detector = open_detector(0);
    cit_detections *found = NULL;
    cr_assert_eq(cit_detect_file(detector, "gone.jpg", &found), CIT_NOT_FOUND);
    assert_contains(cit_last_error(), "gone.jpg");
    cr_assert_eq(cit_detect_file(detector, "text", &found), CIT_BAD_FILE);
    const cit_image wrong[] = {{.width = 2, .height = 2},
                               {.pixels = "", .width = -1, .height = 2},
                               {.pixels = "", .width = 2, .height = 2, .stride = 5},
                               {.pixels = "", .width = 1 << 20, .height = 1 << 20},
                               {.pixels = "", .width = 2, .height = 2, .format = CIT_GREY + 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        cr_expect_eq(cit_detect(detector, &wrong[i], &found), CIT_BAD_ARGUMENT, "%zu", i);
    cr_assert_null(found);
    cr_assert_eq(
        cit_detect(detector, &(cit_image){.pixels = "abc", .width = 1, .height = 1}, &found),
        CIT_OK, "%s", cit_last_error());
    cr_assert_eq(found->count, 0);
    cit_free(found);
    cit_detector_close(detector);
}

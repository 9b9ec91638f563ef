// A Detector serves one thread at a time, so each call borrows an idle one, or makes another.
#include "api/call.h"
#include "experiment/runs/weights.h"
#include "model/detect/files.h"
#include "model/starter/starter.h"

_Static_assert((int)CIT_RGB == ORDER_RGB && (int)CIT_BGR == ORDER_BGR &&
                   (int)CIT_RGBA == ORDER_RGBA && (int)CIT_BGRA == ORDER_BGRA &&
                   (int)CIT_GREY == ORDER_GREY,
               "the public formats are the PixelOrders");

typedef struct {
    Device *device;
    Detector *detector;
} Worker;

struct cit_detector {
    Model *model;
    char *device;
    DetectOptions options;
    int threads;
    GAsyncQueue *idle; // of Worker
};

static void worker_free(void *pointer)
{
    Worker *worker = pointer;
    detector_free(worker->detector);
    device_close(worker->device);
    g_free(worker);
}

static Worker *worker_take(const cit_detector *detector, Error *error)
{
    Worker *worker = g_async_queue_try_pop(detector->idle);
    if (worker)
        return worker;
    worker = g_new0(Worker, 1);
    worker->device = device_open(detector->device, PRECISION_AUTO, NULL, error);
    worker->detector = worker->device ? detector_new(worker->device, detector->model, error) : NULL;
    if (!worker->detector)
        g_clear_pointer(&worker, worker_free);
    return worker;
}

// The first worker is made now, so that a missing GPU is known at once.
static bool prepare(cit_detector *detector, const cit_detector_options *options, Error *error)
{
    if (!options->weights)
        detector->model = starter_load(error);
    else if (weights_check(options->weights, error))
        detector->model = model_load(options->weights, error);
    if (!detector->model)
        return false;
    detector->options = detect_options_searching((DetectOptions){
        .purpose = DETECT_FOR_COUNTING,
        .threshold = options->threshold ? options->threshold : model_threshold(detector->model),
        .thorough = options->thorough});
    Worker *worker = worker_take(detector, error);
    if (worker)
        g_async_queue_push(detector->idle, worker);
    return worker != NULL;
}

cit_status cit_detector_open(const cit_detector_options *options, cit_detector **detector)
{
    static const cit_detector_options defaults;
    options = options ? options : &defaults;
    if (!detector)
        return bad_argument("cit_detector_open needs a place for the detector");
    *detector = NULL;
    if (!(options->threshold >= 0 && options->threshold <= 1) || options->threads < 0)
        return bad_argument("the threshold is from 0 to 1, and the threads are not negative");
    cit_detector *made = g_new0(cit_detector, 1);
    made->device = g_strdup(options->device);
    made->threads = options->threads;
    made->idle = g_async_queue_new_full(worker_free);
    Error error;
    const int callers_threads = threads_enter(made->threads);
    const bool ok = prepare(made, options, &error);
    threads_leave(callers_threads);
    if (ok)
        *detector = made;
    else
        cit_detector_close(made);
    return status_of(ok, &error);
}

void cit_detector_close(cit_detector *detector)
{
    if (!detector)
        return;
    g_async_queue_unref(detector->idle);
    g_clear_pointer(&detector->model, model_free);
    g_free(detector->device);
    g_free(detector);
}

double cit_detector_threshold(const cit_detector *detector)
{
    return detector ? detector->options.threshold : NAN;
}

const char *cit_detector_class(const cit_detector *detector, int index)
{
    if (!detector)
        return NULL;
    const char *const *classes = model_classes(detector->model);
    return index >= 0 && (guint)index < g_strv_length((char **)classes) ? classes[index] : NULL;
}

static cit_detections *detections_of(const PhotoResult *result)
{
    const Detections found = result->found;
    cit_detections *detections = g_malloc(sizeof *detections + found.count * sizeof(cit_box));
    cit_box *boxes = (cit_box *)(detections + 1);
    *detections = (cit_detections){result->width, result->height, found.count, boxes};
    for (int i = 0; i < found.count; i++) {
        const Detection *one = &found.items[i];
        boxes[i] = (cit_box){.xmin = one->box.xmin,
                             .ymin = one->box.ymin,
                             .xmax = one->box.xmax,
                             .ymax = one->box.ymax,
                             .score = one->score,
                             .class_index = one->class_index};
    }
    return detections;
}

static void keep_result(int index G_GNUC_UNUSED, PhotoResult *result, void *kept)
{
    *(PhotoResult *)kept = *result;
}

static bool run(const cit_detector *detector, PhotoSource source, PhotoResult *result, Error *error)
{
    Worker *worker = worker_take(detector, error);
    if (!worker)
        return false;
    const bool ran =
        detector_run_on(worker->detector, source, detector->options, keep_result, result, error);
    g_async_queue_push(detector->idle, worker);
    if (ran && !result->ok)
        *error = result->error;
    return ran && result->ok;
}

static cit_status detect(const cit_detector *detector, PhotoSource source, cit_detections **found)
{
    Error error;
    PhotoResult result = {0};
    const int callers_threads = threads_enter(detector->threads);
    const bool ok = run(detector, source, &result, &error);
    threads_leave(callers_threads);
    if (ok)
        *found = detections_of(&result);
    g_free(result.found.items);
    return status_of(ok, &error);
}

cit_status cit_detect(cit_detector *detector, const cit_image *image, cit_detections **found)
{
    if (found)
        *found = NULL;
    if (!detector || !image || !found)
        return bad_argument("cit_detect needs a detector, an image and a place for the result");
    const Pixels pixels = {.bytes = image->pixels,
                           .width = image->width,
                           .height = image->height,
                           .stride = image->stride,
                           .order = (PixelOrder)image->format};
    Error error;
    if (!pixels_check(&pixels, &error))
        return status_of(false, &error);
    return detect(detector, photo_pixels(&pixels), found);
}

cit_status cit_detect_file(cit_detector *detector, const char *path, cit_detections **found)
{
    if (found)
        *found = NULL;
    if (!detector || !path || !found)
        return bad_argument("cit_detect_file needs a detector, a path and a place for the result");
    return detect(detector, photo_files(&path, 1), found);
}

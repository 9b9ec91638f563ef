#include "model/train/pseudo_labels.h"

#include "base/random.h"
#include "model/contents.h"
#include "model/ignored.h"
#include "model/trained_scale.h"

#include <string.h>

// Boxes that score from this part of the teacher's threshold, but do not reach it, are doubtful.
#define DOUBTFUL_FROM 0.5

#define PHOTOS_TENSOR "training.pseudo_labels.photos"
#define BOXES_TENSOR "training.pseudo_labels.boxes"

// The clock and the interrupt are checked after a chunk of photos. Chunks double, up to this.
enum { CHUNK = 32 };

// The rows of those tensors. A photo's boxes follow those of the one before.
typedef struct {
    uint64_t hash, boxes;
} StoredPhoto;
typedef struct {
    float xmin, ymin, xmax, ymax, class_index, ignored;
} StoredBox;

static Truth truth_of(StoredBox box)
{
    return (Truth){
        {box.xmin, box.ymin, box.xmax, box.ymax}, (int)box.class_index, box.ignored != 0};
}

static StoredBox stored(Truth truth)
{
    const Box box = truth.box;
    return (StoredBox){.xmin = (float)box.xmin,
                       .ymin = (float)box.ymin,
                       .xmax = (float)box.xmax,
                       .ymax = (float)box.ymax,
                       .class_index = (float)truth.class_index,
                       .ignored = (float)truth.difficult};
}

static void keep(int index, PhotoResult *result, void *found)
{
    ((Detections *)found)[index] = result->found;
}

// Training shows every photo at the model's size, where the fruit of a whole tree would be specks
// to a model that learns from tiles.
static bool has_specks(const Sample *photo, const Model *teacher)
{
    const double typical = trained_scale_of(photo, 1, teacher->scale.size).fruit;
    return typical < model_trained_scale(teacher).small_fruit;
}

// The array frees its samples' regions, and these are the job's.
static void add_sample(GArray *samples, Sample photo)
{
    photo.ignored = g_memdup2(photo.ignored, photo.ignored_count * sizeof(Box));
    g_array_append_val(samples, photo);
}

static void label(GArray *samples, Sample photo, Detections found, const Model *teacher, int most)
{
    const double threshold = model_threshold(teacher);
    detections_drop_ignored(&found, &photo);
    if (found.count == 0 || found.count > most || found.items[0].score < threshold)
        return;
    Truth *truths = g_new(Truth, found.count);
    // Rounded as in a checkpoint, so that a resumed run sees the same boxes.
    for (int i = 0; i < found.count; i++) {
        const Detection *each = &found.items[i];
        truths[i] =
            truth_of(stored((Truth){each->box, each->class_index, each->score < threshold}));
    }
    photo.truths = truths;
    photo.truth_count = found.count;
    if (has_specks(&photo, teacher))
        g_free(truths);
    else
        add_sample(samples, photo);
}

bool pseudo_labels_make(GArray *samples, Device *device, const Model *teacher, const TrainJob *job,
                        LabellingLimits limits, Error *error)
{
    g_autoptr(Detector) detector = detector_new(device, teacher, error);
    if (!detector)
        return false;
    g_autofree int *order = g_new0(int, job->unlabelled_count);
    random_permutation(&(Random){job->settings.seed}, order, job->unlabelled_count);
    const double threshold = model_threshold(teacher);
    const DetectOptions options = {DETECT_FOR_COUNTING, .threshold = DOUBTFUL_FROM * threshold,
                                   .thorough = true};
    const int count = MIN(limits.photos, job->unlabelled_count);
    for (int first = 0, chunk; first < count; first += chunk) {
        if (seconds_now() > limits.deadline || (job->interrupt && *job->interrupt))
            break;
        chunk = MIN(CLAMP(first, 1, CHUNK), count - first);
        const char *paths[CHUNK];
        for (int i = 0; i < chunk; i++)
            paths[i] = job->unlabelled[order[first + i]].path;
        Detections found[CHUNK] = {0};
        const bool ok = detector_run(detector, paths, chunk, options, keep, found, error);
        for (int i = 0; i < chunk; i++) {
            label(samples, job->unlabelled[order[first + i]], found[i], teacher, limits.boxes);
            g_free(found[i].items);
        }
        if (!ok)
            return false;
    }
    return true;
}

static SafetensorShape photos_shape(int64_t count)
{
    return (SafetensorShape){SAFETENSOR_I64, 2, {count, sizeof(StoredPhoto) / sizeof(uint64_t)}};
}

static SafetensorShape boxes_shape(int64_t count)
{
    return (SafetensorShape){SAFETENSOR_F32, 2, {count, sizeof(StoredBox) / sizeof(float)}};
}

void pseudo_labels_add_to(const GArray *samples, SafetensorsWriter *writer)
{
    if (!samples->len)
        return;
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(StoredBox));
    char *photos = safetensors_add(writer, PHOTOS_TENSOR, photos_shape(samples->len));
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        const StoredPhoto photo = {sample->hash, sample->truth_count};
        memcpy(photos + i * sizeof photo, &photo, sizeof photo);
        for (int n = 0; n < sample->truth_count; n++) {
            const StoredBox box = stored(sample->truths[n]);
            g_array_append_val(boxes, box);
        }
    }
    memcpy(safetensors_add(writer, BOXES_TENSOR, boxes_shape(boxes->len)), boxes->data,
           boxes->len * sizeof(StoredBox));
}

static bool read_boxes(Sample *sample, const char *boxes, int count, int classes)
{
    Truth *truths = g_new(Truth, count);
    sample->truths = truths;
    for (; sample->truth_count < count; sample->truth_count++, boxes += sizeof(StoredBox)) {
        StoredBox box;
        memcpy(&box, boxes, sizeof box);
        if (!(box.class_index >= 0 && box.class_index < (float)classes) ||
            !isfinite(box.xmin + box.ymin + box.xmax + box.ymax))
            return false;
        truths[sample->truth_count] = truth_of(box);
    }
    return true;
}

bool pseudo_labels_read(GArray *samples, const Safetensors *file, const TrainJob *job, Error *error)
{
    if (!safetensors_has(file, PHOTOS_TENSOR))
        return true;
    SafetensorShape of_photos = photos_shape(-1), of_boxes = boxes_shape(-1);
    const char *photos = safetensors_get(file, PHOTOS_TENSOR, &of_photos, error);
    const char *boxes = photos ? safetensors_get(file, BOXES_TENSOR, &of_boxes, error) : NULL;
    if (!boxes)
        return false;
    g_autoptr(GHashTable) by_hash = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int i = 0; i < job->unlabelled_count; i++)
        g_hash_table_insert(by_hash, (void *)&job->unlabelled[i].hash, (void *)&job->unlabelled[i]);
    const int classes = (int)g_strv_length((char **)job->classes);
    uint64_t left = MIN(of_boxes.shape[0], G_MAXINT);
    for (int64_t i = 0; i < of_photos.shape[0]; i++) {
        StoredPhoto photo;
        memcpy(&photo, photos + i * sizeof photo, sizeof photo);
        const Sample *unlabelled = g_hash_table_lookup(by_hash, &photo.hash);
        bool sound = photo.boxes <= left;
        if (sound && unlabelled) {
            Sample sample = *unlabelled;
            sound = read_boxes(&sample, boxes, (int)photo.boxes, classes);
            add_sample(samples, sample);
        }
        if (!sound)
            return fail(error, "the checkpoint's pseudo-labels are damaged; start a new run from "
                               "it with --weights");
        left -= photo.boxes;
        boxes += photo.boxes * sizeof(StoredBox);
    }
    return true;
}

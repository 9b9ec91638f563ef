// Trains the starter model that is built into cit. Given the same folder again, it carries on.
#include "model/train/train.h"

#include "model/contents.h"
#include "model/detect/detector.h"
#include "model/score/score.h"
#include "tools/orchard.h"
#include "tools/starter/pictures.h"

#include <stdio.h>

// The starter first sees a photo at STARTER_SIZE.
enum { STARTER_SIZE = 384, ORCHARD_VIEWS = 5, SCENES = 1200 };

// Folders of more-fruit, and the views of each photo: more where the photos are few.
static const struct {
    const char *name;
    int views;
} more_fruit[] = {{"apple-ripe", 5},   {"apple-unripe", 5}, {"cherry-ripening", 5},
                  {"cherry-green", 4}, {"grape", 12},       {"orange", 50}};

static void show_nothing(Progress *progress, const char *task, double fraction, const char *detail)
{
    (void)progress, (void)task, (void)fraction, (void)detail;
}

static void print_note(Progress *progress, const char *line)
{
    (void)progress;
    fprintf(stderr, "%s\n", line);
}

static void keep(int index, PhotoResult *result, void *found)
{
    ((Detections *)found)[index] = result->found;
}

// F2 weighs recall above precision: a wrong pre-label takes one key, a missed fruit a drawn box.
static double best_f2_threshold(const Matches *matches)
{
    double best = 0, chosen = DEFAULT_THRESHOLD;
    for (int percent = 1; percent < 100; percent++) {
        const Scores at = score_slice(matches, (Slice){0}, percent / 100.0);
        const double f2 = 5 * at.precision * at.recall / (4 * at.precision + at.recall);
        if (f2 > best) {
            best = f2;
            chosen = percent / 100.0;
        }
    }
    return chosen;
}

static bool set_threshold(Model *model, Device *device, const TrainJob *job, Error *error)
{
    const int count = job->val_count;
    g_autofree const char **paths = g_new(const char *, count);
    for (int i = 0; i < count; i++)
        paths[i] = job->val[i].path;
    g_autofree Detections *found = g_new0(Detections, count);
    g_autoptr(Detector) detector = detector_new(device, model, error);
    const DetectOptions options = {.purpose = DETECT_FOR_SCORING};
    const bool ok = detector && detector_run(detector, paths, count, options, keep, found, error);
    if (ok) {
        g_autoptr(Matches) matches = matches_new(job->val, found, count, 1);
        model->threshold = best_f2_threshold(matches);
        const Scores at = score_slice(matches, (Slice){0}, model->threshold);
        printf(
            "val: mAP50 %.3f, mAP50:95 %.3f; from a score of %.2f, precision %.3f, recall %.3f\n",
            at.map50, at.map50_95, model->threshold, at.precision, at.recall);
    }
    for (int i = 0; i < count; i++)
        g_free(found[i].items);
    return ok;
}

static bool train_to_file(const TrainJob *job, const GArray *fingerprints, const char *path,
                          Error *error)
{
    g_autoptr(Device) device = device_open(NULL, PRECISION_FLOAT, job->progress, error);
    TrainResult result;
    if (!device || !train(device, job, &result, error))
        return false;
    g_autofree char *best = g_build_filename(job->folder, TRAIN_BEST_FILE, NULL);
    g_autoptr(Model) model = model_load(best, error);
    if (!model)
        return false;
    model->scale = (PhotoScale){STARTER_SIZE, STARTER_SIZE};
    model->trained = trained_scale_of(job->train, job->train_count, PICTURE_SIDE);
    model_add_fingerprints(model, fingerprints->data, fingerprints->len);
    if (!set_threshold(model, device, job, error))
        return false;
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(model, writer);
    return safetensors_write(writer, path, error);
}

static bool add_orchard(Pictures *pictures, const char *data, const char *list, int views,
                        const char *folder, Error *error)
{
    g_autofree char *photos = g_build_filename(data, "orchard957", "photos", NULL);
    g_autofree char *list_path = g_build_filename(data, "orchard957", "splits", list, NULL);
    g_auto(GStrv) stems = orchard_stems(list_path, error);
    return stems && pictures_add_photos(pictures, photos, stems, views, folder, error);
}

static bool add_folder(Pictures *pictures, const char *photos, int views, const char *folder,
                       Error *error)
{
    g_auto(GStrv) stems = orchard_stems_in(photos, error);
    return stems && pictures_add_photos(pictures, photos, stems, views, folder, error);
}

static bool make_starter(const char *data, TrainSettings settings, const char *folder,
                         const char *path, Error *error)
{
    g_auto(Pictures) train_set = pictures_new(), val = pictures_new();
    if (!add_orchard(&val, data, "val.txt", 0, folder, error) ||
        !add_orchard(&train_set, data, "train.txt", ORCHARD_VIEWS, folder, error) ||
        !pictures_add_scenes(&train_set, SCENES, folder, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(more_fruit); i++) {
        g_autofree char *photos = g_build_filename(data, "more-fruit", more_fruit[i].name, NULL);
        if (!add_folder(&train_set, photos, more_fruit[i].views, folder, error))
            return false;
    }
    Progress progress = {.advance = show_nothing, .note = print_note};
    const TrainJob job = {
        .settings = settings,
        .classes = (const char *const[]){"fruit", NULL},
        .train = &g_array_index(train_set.samples, Sample, 0),
        .val = &g_array_index(val.samples, Sample, 0),
        .train_count = (int)train_set.samples->len,
        .val_count = (int)val.samples->len,
        .folder = folder,
        .resume = true,
        .progress = &progress,
    };
    return train_to_file(&job, train_set.fingerprints, path, error);
}

int main(int argc, char **argv)
{
    guint64 steps;
    if (argc < 5 || argc > 6 ||
        !g_ascii_string_to_unsigned(argv[2], 10, 1, 10000000, &steps, NULL)) {
        fprintf(stderr, "Usage: %s DATA STEPS WORK_FOLDER WEIGHTS_FILE [FIRST_WEIGHTS]\n", argv[0]);
        return 2;
    }
    const TrainSettings settings = {.recipe = "pretrain",
                                    .weights = argv[5],
                                    .steps = (int)steps,
                                    .size = PICTURE_SIDE,
                                    .seed = 1};
    Error error;
    if (make_starter(argv[1], settings, argv[3], argv[4], &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}

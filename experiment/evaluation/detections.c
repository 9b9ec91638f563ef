#include "experiment/evaluation/detections.h"

#include "experiment/runs/runs.h"
#include "model/detect/files.h"
#include "model/detect/suppress.h"

static bool has_weights(const Db *db, const Run *run)
{
    g_autofree char *file = run_weights(db, run->name);
    return !run->imported && (!run->id || g_file_test(file, G_FILE_TEST_EXISTS));
}

void run_detections_init(RunDetections *detections)
{
    detections->has_weights = has_weights(detections->db, detections->run);
    const Dataset *dataset = detections->dataset;
    detections->of_photo = g_new0(PhotoDetections, dataset->photo_count);
    for (int i = 0; i < dataset->photo_count; i++)
        detections->of_photo[i].photo = &dataset->photos[i];
    detections->classes = run_classes_in(detections->run, dataset);
    g_autofree int *sources = g_new0(int, dataset->class_count + 1);
    for (int i = 0; detections->run->classes[i]; i++)
        if (detections->classes[i] >= 0 && ++sources[detections->classes[i]] > 1)
            detections->merges_classes = true;
}

void run_detections_clear(RunDetections *detections)
{
    for (int i = 0; i < detections->dataset->photo_count; i++) {
        g_free(detections->of_photo[i].found.items);
        g_free(detections->of_photo[i].counted.items);
    }
    g_free(detections->of_photo);
    g_free(detections->classes);
    g_free(detections->computed_in);
    g_free(detections->counted_in);
    g_clear_pointer(&detections->model, model_free);
}

// Photos may have been detected on several machines.
static void add_precision(char **names, const char *name)
{
    if (!name || (*names && strstr(*names, name)))
        return;
    g_autofree char *others = *names;
    *names = others ? g_strconcat(others, " and ", name, NULL) : g_strdup(name);
}

// NULL unless the photo is wanted, and is still as the run saw it.
static PhotoDetections *detections_of(const RunDetections *detections, const RunPhoto *stored)
{
    const Photo *photo = dataset_photo(detections->dataset, stored->photo);
    if (!photo || photo->hash != stored->hash)
        return NULL;
    PhotoDetections *of_photo = &detections->of_photo[photo - detections->dataset->photos];
    return of_photo->wanted ? of_photo : NULL;
}

static Detections in_dataset_classes(const RunDetections *detections, const RunPhoto *stored)
{
    Detections found = {g_new(Detection, stored->box_count), 0};
    for (const RunBox *box = stored->boxes; box < stored->boxes + stored->box_count; box++) {
        const int class_index = detections->classes[(int)box->class_index];
        if (class_index >= 0)
            found.items[found.count++] = (Detection){box->box, class_index, box->score};
    }
    return found;
}

static void take_found(const RunPhoto *stored, void *context)
{
    RunDetections *detections = context;
    PhotoDetections *of_photo = detections_of(detections, stored);
    if (!of_photo || of_photo->detected || (stored->outdated && detections->has_weights))
        return;
    detections->outdated += stored->outdated && !detections->run->imported;
    add_precision(&detections->computed_in, stored->computed_in);
    of_photo->detected = true;
    of_photo->trained_on = stored->trained_on;
    of_photo->tie_rank = stored->tie_rank;
    of_photo->revision = stored->revision;
    of_photo->found = in_dataset_classes(detections, stored);
    // A fruit has a box under each class that it may be, and merged classes would repeat it.
    if (detections->merges_classes && !detections->run->imported) {
        const Detections repeated = of_photo->found;
        of_photo->found =
            suppress_again(repeated, detections->dataset->class_count, DETECT_FOR_SCORING);
        g_free(repeated.items);
    }
}

static void take_counted(const RunPhoto *stored, void *context)
{
    RunDetections *detections = context;
    PhotoDetections *of_photo = detections_of(detections, stored);
    if (!of_photo)
        return;
    add_precision(&detections->counted_in, stored->computed_in);
    of_photo->is_counted = true;
    of_photo->counted = in_dataset_classes(detections, stored);
}

// The network computes in floats, so rounding to them loses nothing and halves what is stored.
static RunBox *boxes_to_store(Detections found)
{
    RunBox *boxes = g_new(RunBox, found.count + 1);
    for (int i = 0; i < found.count; i++) {
        const Box box = found.items[i].box;
        boxes[i] = (RunBox){{(float)box.xmin, (float)box.ymin, (float)box.xmax, (float)box.ymax},
                            (float)found.items[i].score,
                            found.items[i].class_index};
    }
    return boxes;
}

// One pass of the network over some photos.
typedef struct {
    DetectOptions options;
    bool own_threshold;
    const char *computed_in;
} Pass;

static bool keep_detections(RunDetections *detections, Pass pass, const GPtrArray *photos,
                            const GArray *detected, Error *error)
{
    const Run *run = detections->run;
    // An unfinished run's weights will change.
    const bool store = detections->precision == PRECISION_AUTO && run->id && run->finished;
    const bool scoring = pass.options.purpose == DETECT_FOR_SCORING;
    if (store && !db_begin(detections->db, error))
        return false;
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        const DetectedPhoto *result = &g_array_index(detected, DetectedPhoto, i);
        if (!result->ok)
            continue;
        g_autofree RunBox *boxes = boxes_to_store(result->found);
        const RunPhoto stored = {.photo = photo->id,
                                 .hash = photo->hash,
                                 .revision = photo->revision,
                                 .trained_on = model_trained_on(detections->model, photo->hash),
                                 .boxes = boxes,
                                 .box_count = result->found.count,
                                 .computed_in = pass.computed_in};
        (scoring ? take_found : take_counted)(&stored, detections);
        if (store && scoring)
            run_add_photo(detections->db, run->id, &stored);
        else if (store)
            run_add_count(detections->db, run->id, pass.options.threshold, pass.own_threshold,
                          &stored);
    }
    return !store || db_commit(detections->db, error);
}

static bool check_model(const Model *model, const Run *run, const char *file, Precision precision,
                        Error *error)
{
    if (!g_strv_equal(model_classes(model), run->classes))
        return fail(error, "%s: these are not run %s's weights: their classes differ", file,
                    run->name);
    if (precision == PRECISION_INT8 && !model_has_ranges(model))
        return fail(error,
                    "%s: not calibrated for int8, as a run's best weights are once it has "
                    "finished; choose another --precision, or try `cit-train --resume`",
                    file);
    return true;
}

static bool load_model(RunDetections *detections, Error *error)
{
    if (detections->model)
        return true;
    const Run *run = detections->run;
    g_autofree char *file = run->id ? run_weights(detections->db, run->name) : g_strdup(run->name);
    detections->model = run_load_model(detections->db, run, error);
    return detections->model &&
           check_model(detections->model, run, file, detections->precision, error);
}

static bool detect_in_the_rest(RunDetections *detections, Pass pass, Error *error)
{
    const bool scoring = pass.options.purpose == DETECT_FOR_SCORING;
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (int i = 0; i < detections->dataset->photo_count; i++) {
        const PhotoDetections *one = &detections->of_photo[i];
        if (scoring ? one->wanted && !one->detected : one->detected && !one->is_counted) {
            g_ptr_array_add(photos, (Photo *)one->photo);
            g_ptr_array_add(files, (char *)one->photo->file);
        }
    }
    if (photos->len == 0)
        return true;
    if (!load_model(detections, error))
        return false;
    const bool in_floats = scoring && detections->precision == PRECISION_AUTO;
    g_autoptr(Device) device = device_open_for(
        detect_files_cpu_seconds(detections->model, files, pass.options), detections->device_name,
        in_floats ? PRECISION_FLOAT : detections->precision, detections->progress, error);
    if (!device)
        return false;
    pass.computed_in = detector_precision(device, detections->model);
    g_autoptr(GArray) detected =
        detect_files(device, detections->model, files, pass.options, detections->progress, error);
    return detected && keep_detections(detections, pass, photos, detected, error);
}

static void note_unmatched_classes(const RunDetections *detections)
{
    Progress *progress = detections->progress;
    const Dataset *dataset = detections->dataset;
    const Run *run = detections->run;
    g_autofree bool *known = g_new0(bool, dataset->class_count);
    int unused = 0, first_unused = 0;
    for (int i = 0; run->classes[i]; i++) {
        if (detections->classes[i] >= 0)
            known[detections->classes[i]] = true;
        else if (unused++ == 0)
            first_unused = i;
    }
    if (unused)
        progress_note(progress, "No label uses %d of run %s's classes, such as '%s': not scored.",
                      unused, run->name, run->classes[first_unused]);
    for (int i = 0; i < dataset->class_count; i++)
        if (!known[i])
            progress_note(progress, "Run %s has no class '%s', so it misses all such fruit.",
                          run->name, dataset->classes[i]);
}

bool run_detections_load(RunDetections *detections, Error *error)
{
    return run_visit_photos(detections->db, detections->run->id, take_found, detections, error);
}

bool run_detections_gather(RunDetections *detections, Error *error)
{
    const Run *run = detections->run;
    const bool afresh = detections->precision != PRECISION_AUTO;
    if (afresh && run->imported)
        return fail_usage(error, "run %s was imported, so --precision cannot apply", run->name);
    if (!run->id && !run_knows_a_class(run, detections->dataset))
        return fail(error,
                    "%s: none of its classes, such as '%s', is a class of this dataset; "
                    "`cit-train --weights` teaches it yours",
                    run->name, run->classes[0]);
    if (!afresh && !run_detections_load(detections, error))
        return false;
    note_unmatched_classes(detections);
    if (detections->outdated)
        progress_note(detections->progress,
                      "Run %s's weights are gone, so it keeps the detections of an older cit, "
                      "which missed fruit on dense trees and at other scales.",
                      run->name);
    const Pass pass = {.options.purpose = DETECT_FOR_SCORING};
    return run->imported || detect_in_the_rest(detections, pass, error);
}

bool run_detections_own_threshold(RunDetections *detections, double *threshold, Error *error)
{
    if (!run_own_threshold(detections->db, detections->run->id, threshold, error))
        return false;
    if (!isnan(*threshold) || !detections->has_weights)
        return true;
    if (!load_model(detections, error))
        return false;
    *threshold = model_threshold(detections->model);
    return true;
}

bool run_detections_count(RunDetections *detections, double threshold, bool own, Error *error)
{
    if (detections->precision == PRECISION_AUTO &&
        !run_visit_counts(detections->db, detections->run->id, threshold, take_counted, detections,
                          error))
        return false;
    const Pass pass = {{.purpose = DETECT_FOR_COUNTING, .threshold = threshold},
                       .own_threshold = own};
    return !detections->has_weights || detect_in_the_rest(detections, pass, error);
}

void run_detections_count_from_found(RunDetections *detections)
{
    for (int i = 0; i < detections->dataset->photo_count; i++) {
        PhotoDetections *one = &detections->of_photo[i];
        if (!one->detected || one->is_counted)
            continue;
        one->is_counted = true;
        one->counted =
            suppress_again(one->found, detections->dataset->class_count, DETECT_FOR_COUNTING);
    }
}

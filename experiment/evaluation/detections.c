#include "experiment/evaluation/detections.h"

#include "model/detect/suppress.h"
#include "model/detect/files.h"
#include "experiment/runs/runs.h"

static bool has_weights(const Db *db, const Run *run)
{
    g_autofree char *file = run_weights(db, run->name);
    return !run->imported && (!run->id || g_file_test(file, G_FILE_TEST_EXISTS));
}

void sightings_init(Sightings *sightings)
{
    sightings->has_weights = has_weights(sightings->db, sightings->run);
    const Dataset *dataset = sightings->dataset;
    sightings->of_photo = g_new0(Sighting, dataset->photo_count);
    for (int i = 0; i < dataset->photo_count; i++)
        sightings->of_photo[i].photo = &dataset->photos[i];
    sightings->classes = run_classes_in(sightings->run, dataset);
    g_autofree int *sources = g_new0(int, dataset->class_count + 1);
    for (int i = 0; sightings->run->classes[i]; i++)
        if (sightings->classes[i] >= 0 && ++sources[sightings->classes[i]] > 1)
            sightings->merges_classes = true;
}

void sightings_clear(Sightings *sightings)
{
    for (int i = 0; i < sightings->dataset->photo_count; i++) {
        g_free(sightings->of_photo[i].found.items);
        g_free(sightings->of_photo[i].counted.items);
    }
    g_free(sightings->of_photo);
    g_free(sightings->classes);
    g_free(sightings->computed_in);
    g_free(sightings->counted_in);
    g_clear_pointer(&sightings->model, model_free);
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
static Sighting *sighting_of(const Sightings *sightings, const RunPhoto *stored)
{
    const Photo *photo = dataset_photo(sightings->dataset, stored->photo);
    if (!photo || photo->hash != stored->hash)
        return NULL;
    Sighting *sighting = &sightings->of_photo[photo - sightings->dataset->photos];
    return sighting->wanted ? sighting : NULL;
}

static Detections in_dataset_classes(const Sightings *sightings, const RunPhoto *stored)
{
    Detections found = {g_new(Detection, stored->box_count), 0};
    for (const RunBox *box = stored->boxes; box < stored->boxes + stored->box_count; box++) {
        const int class_index = sightings->classes[(int)box->class_index];
        if (class_index >= 0)
            found.items[found.count++] = (Detection){box->box, class_index, box->score};
    }
    return found;
}

static void take_found(const RunPhoto *stored, void *context)
{
    Sightings *sightings = context;
    Sighting *sighting = sighting_of(sightings, stored);
    if (!sighting || sighting->detected || (stored->outdated && sightings->has_weights))
        return;
    sightings->outdated += stored->outdated && !sightings->run->imported;
    add_precision(&sightings->computed_in, stored->computed_in);
    sighting->detected = true;
    sighting->trained_on = stored->trained_on;
    sighting->tie_rank = stored->tie_rank;
    sighting->revision = stored->revision;
    sighting->found = in_dataset_classes(sightings, stored);
    // A fruit has a box under each class that it may be, and merged classes would repeat it.
    if (sightings->merges_classes && !sightings->run->imported) {
        const Detections repeated = sighting->found;
        sighting->found =
            suppress_again(repeated, sightings->dataset->class_count, DETECT_FOR_SCORING);
        g_free(repeated.items);
    }
}

static void take_counted(const RunPhoto *stored, void *context)
{
    Sightings *sightings = context;
    Sighting *sighting = sighting_of(sightings, stored);
    if (!sighting)
        return;
    add_precision(&sightings->counted_in, stored->computed_in);
    sighting->is_counted = true;
    sighting->counted = in_dataset_classes(sightings, stored);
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

static bool keep_detections(Sightings *sightings, Pass pass, const GPtrArray *photos,
                            const GArray *detected, Error *error)
{
    const Run *run = sightings->run;
    // An unfinished run's weights will change.
    const bool store = sightings->precision == PRECISION_AUTO && run->id && run->finished;
    const bool scoring = pass.options.purpose == DETECT_FOR_SCORING;
    if (store && !db_begin(sightings->db, error))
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
                                 .trained_on = model_trained_on(sightings->model, photo->hash),
                                 .boxes = boxes,
                                 .box_count = result->found.count,
                                 .computed_in = pass.computed_in};
        (scoring ? take_found : take_counted)(&stored, sightings);
        if (store && scoring)
            run_add_photo(sightings->db, run->id, &stored);
        else if (store)
            run_add_count(sightings->db, run->id, pass.options.threshold, pass.own_threshold,
                          &stored);
    }
    return !store || db_commit(sightings->db, error);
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

static bool load_model(Sightings *sightings, Error *error)
{
    if (sightings->model)
        return true;
    const Run *run = sightings->run;
    g_autofree char *file =
        run->id ? run_saved_weights(sightings->db, run, error) : g_strdup(run->name);
    sightings->model = file ? model_load(file, error) : NULL;
    return sightings->model &&
           check_model(sightings->model, run, file, sightings->precision, error);
}

static bool detect_in_the_rest(Sightings *sightings, Pass pass, Error *error)
{
    const bool scoring = pass.options.purpose == DETECT_FOR_SCORING;
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (int i = 0; i < sightings->dataset->photo_count; i++) {
        const Sighting *one = &sightings->of_photo[i];
        if (scoring ? one->wanted && !one->detected : one->detected && !one->is_counted) {
            g_ptr_array_add(photos, (Photo *)one->photo);
            g_ptr_array_add(files, (char *)one->photo->file);
        }
    }
    if (photos->len == 0)
        return true;
    if (!load_model(sightings, error))
        return false;
    const bool in_floats = scoring && sightings->precision == PRECISION_AUTO;
    g_autoptr(Device) device = device_open_for(
        detect_files_cpu_seconds(sightings->model, files, pass.options), sightings->device_name,
        in_floats ? PRECISION_FLOAT : sightings->precision, sightings->progress, error);
    if (!device)
        return false;
    pass.computed_in = detector_precision(device, sightings->model);
    g_autoptr(GArray) detected =
        detect_files(device, sightings->model, files, pass.options, sightings->progress, error);
    return detected && keep_detections(sightings, pass, photos, detected, error);
}

static void note_unmatched_classes(const Sightings *sightings)
{
    Progress *progress = sightings->progress;
    const Dataset *dataset = sightings->dataset;
    const Run *run = sightings->run;
    g_autofree bool *known = g_new0(bool, dataset->class_count);
    int unused = 0, first_unused = 0;
    for (int i = 0; run->classes[i]; i++) {
        if (sightings->classes[i] >= 0)
            known[sightings->classes[i]] = true;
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

bool sightings_load(Sightings *sightings, Error *error)
{
    return run_visit_photos(sightings->db, sightings->run->id, take_found, sightings, error);
}

bool sightings_gather(Sightings *sightings, Error *error)
{
    const Run *run = sightings->run;
    const bool afresh = sightings->precision != PRECISION_AUTO;
    if (afresh && run->imported)
        return fail_usage(error, "run %s was imported, so --precision cannot apply", run->name);
    if (!run->id && !run_shares_a_class(run, sightings->dataset))
        return fail(error,
                    "%s: none of its classes, such as '%s', is a class of this dataset; "
                    "`cit-train --weights` teaches it yours",
                    run->name, run->classes[0]);
    if (!afresh && !sightings_load(sightings, error))
        return false;
    note_unmatched_classes(sightings);
    if (sightings->outdated)
        progress_note(sightings->progress,
                      "Run %s's weights are gone, so it keeps the detections of an older cit, "
                      "which missed fruit on dense trees and at other scales.",
                      run->name);
    const Pass pass = {.options.purpose = DETECT_FOR_SCORING};
    return run->imported || detect_in_the_rest(sightings, pass, error);
}

bool sightings_own_threshold(Sightings *sightings, double *threshold, Error *error)
{
    if (!run_own_threshold(sightings->db, sightings->run->id, threshold, error))
        return false;
    if (!isnan(*threshold) || !sightings->has_weights)
        return true;
    if (!load_model(sightings, error))
        return false;
    *threshold = model_threshold(sightings->model);
    return true;
}

bool sightings_count(Sightings *sightings, double threshold, bool own, Error *error)
{
    if (sightings->precision == PRECISION_AUTO &&
        !run_visit_counts(sightings->db, sightings->run->id, threshold, take_counted, sightings,
                          error))
        return false;
    const Pass pass = {{.purpose = DETECT_FOR_COUNTING, .threshold = threshold},
                       .own_threshold = own};
    return !sightings->has_weights || detect_in_the_rest(sightings, pass, error);
}

void sightings_count_from_found(Sightings *sightings)
{
    for (int i = 0; i < sightings->dataset->photo_count; i++) {
        Sighting *one = &sightings->of_photo[i];
        if (!one->detected || one->is_counted)
            continue;
        one->is_counted = true;
        one->counted =
            suppress_again(one->found, sightings->dataset->class_count, DETECT_FOR_COUNTING);
    }
}

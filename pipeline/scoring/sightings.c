#include "pipeline/scoring/sightings.h"

#include "model/workload.h"
#include "pipeline/detect/detect.h"
#include "pipeline/runs/runs.h"

Sightings sightings_new(const Dataset *dataset, const Run *run)
{
    Sighting *of_photo = g_new0(Sighting, dataset->photo_count);
    for (int i = 0; i < dataset->photo_count; i++)
        of_photo[i].photo = &dataset->photos[i];
    return (Sightings){dataset, run, run_classes_in(run, dataset), of_photo, NULL};
}

void sightings_clear(Sightings *sightings)
{
    for (int i = 0; i < sightings->dataset->photo_count; i++)
        g_free(sightings->of_photo[i].found.items);
    g_free(sightings->of_photo);
    g_free(sightings->classes);
    g_free(sightings->computed_in);
}

// Photos may have been detected on several machines.
static void add_precision(Sightings *sightings, const char *name)
{
    if (!name || (sightings->computed_in && strstr(sightings->computed_in, name)))
        return;
    g_autofree char *others = sightings->computed_in;
    sightings->computed_in = others ? g_strconcat(others, " and ", name, NULL) : g_strdup(name);
}

static void take_detections(const RunPhoto *stored, void *context)
{
    Sightings *sightings = context;
    const Dataset *dataset = sightings->dataset;
    const Photo *photo = dataset_photo(dataset, stored->photo);
    Sighting *sighting = photo ? &sightings->of_photo[photo - dataset->photos] : NULL;
    if (!sighting || !sighting->wanted || photo->hash != stored->hash)
        return;
    add_precision(sightings, stored->computed_in);
    *sighting = (Sighting){photo,
                           .wanted = true,
                           .detected = true,
                           .trained_on = stored->trained_on,
                           .tie_rank = stored->tie_rank,
                           .revision = stored->revision,
                           .found = {g_new(Detection, stored->box_count), 0}};
    for (const RunBox *box = stored->boxes; box < stored->boxes + stored->box_count; box++) {
        const int class_index = sightings->classes[(int)box->class_index];
        if (class_index >= 0)
            sighting->found.items[sighting->found.count++] =
                (Detection){box->box, class_index, box->score};
    }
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

static bool keep_detections(Db *db, Sightings *sightings, const Model *model,
                            const GPtrArray *photos, const GArray *detected,
                            const char *computed_in, bool store, Error *error)
{
    if (store && !db_begin(db, error))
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
                                 .trained_on = model_trained_on(model, photo->hash),
                                 .boxes = boxes,
                                 .box_count = result->found.count,
                                 .computed_in = computed_in};
        take_detections(&stored, sightings);
        if (store)
            run_add_photo(db, sightings->run->id, &stored);
    }
    return !store || db_commit(db, error);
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

static bool detect_in_the_rest(Db *db, Sightings *sightings, const char *device_name,
                               Precision precision, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (int i = 0; i < sightings->dataset->photo_count; i++) {
        const Sighting *sighting = &sightings->of_photo[i];
        if (sighting->wanted && !sighting->detected) {
            g_ptr_array_add(photos, (Photo *)sighting->photo);
            g_ptr_array_add(files, (char *)sighting->photo->file);
        }
    }
    if (photos->len == 0)
        return true;
    const Run *run = sightings->run;
    g_autofree char *weights = run->id ? run_saved_weights(db, run, error) : g_strdup(run->name);
    g_autoptr(Model) model = weights ? model_load(weights, error) : NULL;
    if (!model || !check_model(model, run, weights, precision, error))
        return false;
    const bool as_usual = precision == PRECISION_AUTO;
    g_autoptr(Device) device =
        device_open_for(detection_cpu_seconds(model, 0, (int)files->len), device_name,
                        as_usual ? PRECISION_FLOAT : precision, progress, error);
    if (!device)
        return false;
    g_autoptr(GArray) detected = detect_files(
        device, model, files, (DetectOptions){.purpose = DETECT_FOR_SCORING}, progress, error);
    // An unfinished run's weights will change.
    return detected && keep_detections(db, sightings, model, photos, detected,
                                       detector_precision(device, model),
                                       as_usual && run->id && run->finished, error);
}

static void note_unmatched_classes(const Sightings *sightings, Progress *progress)
{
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

bool sightings_gather(Db *db, Sightings *sightings, const char *device, Precision precision,
                      Progress *progress, Error *error)
{
    const Run *run = sightings->run;
    const bool afresh = precision != PRECISION_AUTO;
    if (afresh && run->imported)
        return fail_usage(error, "run %s was imported, so --precision cannot apply", run->name);
    if (!run->id && !run_shares_a_class(run, sightings->dataset))
        return fail(error,
                    "%s: none of its classes, such as '%s', is a class of this dataset; "
                    "`cit-train --weights` teaches it yours",
                    run->name, run->classes[0]);
    if ((!afresh && !run_visit_photos(db, run->id, take_detections, sightings, error)) ||
        (!run->imported && !detect_in_the_rest(db, sightings, device, precision, progress, error)))
        return false;
    note_unmatched_classes(sightings, progress);
    return true;
}

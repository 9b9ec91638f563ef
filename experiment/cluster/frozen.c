#include "experiment/cluster/frozen.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/version.h"
#include "experiment/runs/folder.h"
#include "experiment/runs/pinned_run.h"
#include "experiment/runs/runs.h"
#include "formats/json_values.h"
#include "image/decode.h"
#include "image/fingerprint.h"

enum { MAX_JOB_BYTES = 1 << 30 };

// A path may be any bytes, which JSON cannot hold.
static json_t *path_json(const Db *db, const char *file)
{
    g_autofree char *stored = db_stored_path(db, file);
    g_autofree char *escaped = g_uri_escape_string(stored, "/ ", TRUE);
    return json_string(escaped);
}

static json_t *box_json(Box box)
{
    return json_pack("[ffff]", box.xmin, box.ymin, box.xmax, box.ymax);
}

static bool box_read(json_t *json, Box *box)
{
    return json_unpack(json, "[FFFF]", &box->xmin, &box->ymin, &box->xmax, &box->ymax) == 0;
}

static json_t *samples_json(const Db *db, const GArray *samples)
{
    json_t *list = json_array();
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        json_t *fruit = json_array(), *ignored = json_array();
        for (const Truth *truth = sample->truths; truth < sample->truths + sample->truth_count;
             truth++)
            json_array_append_new(fruit, json_pack("[oib]", box_json(truth->box),
                                                   truth->class_index, truth->difficult));
        for (int n = 0; n < sample->ignored_count; n++)
            json_array_append_new(ignored, box_json(sample->ignored[n]));
        json_array_append_new(
            list, json_pack("{so si si sI so so}", "path", path_json(db, sample->path), "width",
                            sample->width, "height", sample->height, "hash",
                            (json_int_t)sample->hash, "fruit", fruit, "ignored", ignored));
    }
    return list;
}

static json_t *job_json(const Db *db, const RunJob *job)
{
    RunSettings settings = job->settings;
    const char *weights = settings_weights_file(&settings);
    g_autofree char *stored = weights ? db_stored_path(db, weights) : NULL;
    if (stored)
        settings_put_weights_file(&settings, stored);
    json_t *classes = json_array();
    for (char **name = job->classes; *name; name++)
        json_array_append_new(classes, json_text(*name));
    g_autofree char *fingerprints = g_base64_encode((guchar *)job->fingerprints->data,
                                                    job->fingerprints->len * sizeof(Fingerprint));
    return json_pack("{ss so so sI so so so so so ss}", "cit", CIT_VERSION, "name",
                     json_text(job->name), "settings", settings_to_json(&settings), "start_digest",
                     (json_int_t)job->start_digest, "classes", classes, "train",
                     samples_json(db, job->train), "val", samples_json(db, job->val), "unlabelled",
                     samples_json(db, job->unlabelled), "whole", samples_json(db, job->whole),
                     "fingerprints", fingerprints);
}

bool frozen_write(const Dataset *dataset, const Run *run, Progress *progress, Error *error)
{
    g_autofree char *folder = run_folder(dataset->db, run->name);
    g_auto(RunLock) lock = run_lock(folder, error);
    g_autoptr(RunJob) job = lock >= 0 ? pinned_run_job(dataset, run, progress, error) : NULL;
    if (!job)
        return false;
    g_autoptr(json_t) json = job_json(dataset->db, job);
    // With all 17 digits, the boxes come back to the bit.
    g_autofree char *text = json_dumps(json, JSON_COMPACT), *path = path_join(folder, RUN_JOB_FILE);
    return file_write(path, text, strlen(text), error);
}

static bool sample_read(json_t *json, RunJob *job, GArray *samples)
{
    Sample sample = {0};
    const char *escaped = NULL;
    json_int_t hash = 0;
    json_t *fruit = NULL, *ignored = NULL;
    if (json_unpack(json, "{ss si si sI so so}", "path", &escaped, "width", &sample.width, "height",
                    &sample.height, "hash", &hash, "fruit", &fruit, "ignored", &ignored) != 0)
        return false;
    g_autofree char *path = g_uri_unescape_string(escaped, NULL);
    if (!path)
        return false;
    sample.path = g_string_chunk_insert_const(job->paths, path);
    sample.hash = (uint64_t)hash;
    sample.truth_count = (int)json_array_size(fruit);
    sample.ignored_count = (int)json_array_size(ignored);
    Truth *truths = g_new0(Truth, sample.truth_count);
    Box *regions = g_new0(Box, sample.ignored_count);
    sample.truths = truths;
    sample.ignored = regions;
    g_array_append_val(samples, sample);
    const guint classes = g_strv_length(job->classes);
    bool sound = sample.width > 0 && sample.height > 0;
    for (int i = 0; sound && i < sample.truth_count; i++) {
        json_t *box = NULL;
        int difficult = 0;
        sound = json_unpack(json_array_get(fruit, i), "[oib]", &box, &truths[i].class_index,
                            &difficult) == 0 &&
                box_read(box, &truths[i].box) && (guint)truths[i].class_index < classes;
        truths[i].difficult = difficult;
    }
    for (int i = 0; sound && i < sample.ignored_count; i++)
        sound = box_read(json_array_get(ignored, i), &regions[i]);
    return sound;
}

static bool samples_read(const json_t *all, const char *key, RunJob *job, GArray *samples)
{
    const json_t *list = json_object_get(all, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!sample_read(json_array_get(list, i), job, samples))
            return false;
    return json_is_array(list);
}

static bool job_read(json_t *all, RunJob *job)
{
    const char *name = NULL, *encoded = NULL;
    json_t *settings = NULL, *classes = NULL;
    json_int_t digest = 0;
    if (json_unpack(all, "{ss so sI so ss}", "name", &name, "settings", &settings, "start_digest",
                    &digest, "classes", &classes, "fingerprints", &encoded) != 0)
        return false;
    job->name = g_strdup(name);
    job->settings = settings_from_json(settings);
    job->start_digest = (uint64_t)digest;
    job->classes = g_new0(char *, json_array_size(classes) + 1);
    for (size_t i = 0; i < json_array_size(classes); i++)
        if (!(job->classes[i] = g_strdup(json_string_value(json_array_get(classes, i)))))
            return false;
    gsize size = 0;
    g_autofree guchar *fingerprints = g_base64_decode(encoded, &size);
    g_array_append_vals(job->fingerprints, fingerprints, size / sizeof(Fingerprint));
    return samples_read(all, "train", job, job->train) && samples_read(all, "val", job, job->val) &&
           samples_read(all, "unlabelled", job, job->unlabelled) &&
           samples_read(all, "whole", job, job->whole);
}

// A job may wait for days, and no ingest looks at the photos before it starts.
static bool check_photos(const RunJob *job, const GArray *samples, Error *error)
{
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        g_autoptr(GBytes) file = file_read(sample->path, MAX_PHOTO_BYTES, error);
        if (!file)
            return false;
        if (content_hash(file) != sample->hash)
            return fail(error,
                        "%s: has changed since run %s began; put it back, or start a new run",
                        sample->path, job->name);
    }
    return true;
}

RunJob *frozen_read(const char *folder, Error *error)
{
    g_autofree char *path = path_join(folder, RUN_JOB_FILE);
    g_autoptr(GBytes) file = file_read(path, MAX_JOB_BYTES, error);
    if (!file)
        return NULL;
    g_autoptr(json_t) all =
        json_loadb(g_bytes_get_data(file, NULL), g_bytes_get_size(file), 0, NULL);
    g_autoptr(RunJob) job = run_job_new();
    if (g_strcmp0(json_string_value(json_object_get(all, "cit")), CIT_VERSION) != 0 ||
        !job_read(all, job)) {
        error_set(
            error, ERROR_DAMAGED,
            "%s: damaged, or from another version of cit; the study's command writes it again",
            path);
        return NULL;
    }
    const bool ok = check_photos(job, job->train, error) && check_photos(job, job->val, error) &&
                    check_photos(job, job->unlabelled, error);
    return ok ? g_steal_pointer(&job) : NULL;
}

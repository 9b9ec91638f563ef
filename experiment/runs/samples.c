#include "experiment/runs/samples.h"

#include "db/runs.h"
#include "db/thumbnails.h"

Part part_to_score(const Split *split)
{
    const Dataset *dataset = split->dataset;
    Part last = PART_TRAIN;
    for (int i = 0; i < dataset->photo_count; i++)
        for (Part part = last; part <= PART_TEST; part++)
            last = labelled_in(split, &dataset->photos[i], part) ? part : last;
    return last;
}

const char **classes_in_use(const Dataset *dataset)
{
    const char **classes = g_new0(const char *, dataset->class_count + 1);
    return memcpy(classes, dataset->classes, dataset->class_count * sizeof *classes);
}

void samples_add(GArray *samples, const Photo *photo, const Fruit *fruit, int fruit_count,
                 const int *classes)
{
    Truth *truths = g_new(Truth, fruit_count);
    for (int i = 0; i < fruit_count; i++)
        truths[i] =
            (Truth){fruit[i].box, classes ? classes[fruit[i].class_index] : fruit[i].class_index,
                    fruit[i].difficult};
    const Sample sample = {.path = photo->file,
                           .width = photo->width,
                           .height = photo->height,
                           .hash = photo->hash,
                           .truths = truths,
                           .truth_count = fruit_count,
                           .ignored = g_memdup2(photo->ignored, photo->ignored_count * sizeof(Box)),
                           .ignored_count = photo->ignored_count};
    g_array_append_val(samples, sample);
}

bool samples_add_revision(GArray *samples, const Dataset *dataset, const Photo *photo,
                          int64_t revision, const int *classes, Error *error)
{
    g_autoptr(GArray) fruit = dataset_load_revision(dataset->db, dataset, revision, error);
    g_autoptr(GArray) regions = fruit ? dataset_load_ignored(dataset->db, revision, error) : NULL;
    if (!regions)
        return false;
    Photo then = *photo;
    then.ignored = (Box *)regions->data;
    then.ignored_count = (int)regions->len;
    samples_add(samples, &then, (Fruit *)fruit->data, (int)fruit->len, classes);
    return true;
}

bool samples_add_fingerprints(const Dataset *dataset, const GArray *samples, GArray *fingerprints,
                              Error *error)
{
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        Thumbnail thumbnail;
        if (!thumbnail_load(dataset, sample->hash, &thumbnail))
            continue;
        g_autofree Box *boxes = g_new(Box, sample->truth_count);
        for (int n = 0; n < sample->truth_count; n++)
            boxes[n] = sample->truths[n].box;
        const Fingerprint made = fingerprint_of(sample->hash, &thumbnail, boxes,
                                                sample->truth_count, sample->width, sample->height);
        g_array_append_val(fingerprints, made);
    }
    return thumbnails_ok(dataset, error);
}

// The weights' photos that the dataset does not hold. Copies of the others are near-duplicates.
static GPtrArray *fingerprints_from_elsewhere(const Dataset *dataset, const Model *weights)
{
    g_autoptr(GHashTable) held = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int i = 0; i < dataset->photo_count; i++)
        g_hash_table_add(held, (void *)&dataset->photos[i].hash);
    const GArray *all = model_fingerprints(weights);
    GPtrArray *elsewhere = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Fingerprint *fingerprint = &g_array_index(all, Fingerprint, i);
        if (!g_hash_table_contains(held, &fingerprint->hash))
            g_ptr_array_add(elsewhere, fingerprint);
    }
    return elsewhere;
}

static bool matches_any(const Dataset *dataset, const Photo *photo, const GPtrArray *fingerprints)
{
    uint8_t whole[FINGERPRINT_WHOLE_SIDE * FINGERPRINT_WHOLE_SIDE];
    fingerprint_whole(&photo->signature, whole);
    Thumbnail thumbnail;
    bool loaded = false;
    for (guint i = 0; i < fingerprints->len; i++) {
        if (!fingerprint_may_match(fingerprints->pdata[i], whole))
            continue;
        loaded = loaded || thumbnail_load(dataset, photo->hash, &thumbnail);
        if (loaded && fingerprint_matches(fingerprints->pdata[i], &thumbnail))
            return true;
    }
    return false;
}

bool *copies_in_train(const Split *split, const int *near, const GArray *pinned,
                      const Model *weights)
{
    const Dataset *dataset = split->dataset;
    g_autofree bool *view_in_train = g_new0(bool, dataset->photo_count);
    for (int i = 0; i < dataset->photo_count; i++)
        view_in_train[near[i]] |= labelled_in(split, &dataset->photos[i], PART_TRAIN) ||
                                  (weights && model_trained_on(weights, dataset->photos[i].hash));
    for (guint i = 0; pinned && i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        view_in_train[near[dataset_photo(dataset, sample->photo) - dataset->photos]] |=
            sample->part == PART_TRAIN;
    }
    g_autoptr(GPtrArray) elsewhere = weights ? fingerprints_from_elsewhere(dataset, weights) : NULL;
    for (int i = 0; elsewhere && elsewhere->len && i < dataset->photo_count; i++)
        if (labelled_in(split, &dataset->photos[i], PART_NONE) && !view_in_train[near[i]])
            view_in_train[near[i]] = matches_any(dataset, &dataset->photos[i], elsewhere);
    bool *copied = g_new(bool, dataset->photo_count);
    for (int i = 0; i < dataset->photo_count; i++)
        copied[i] = view_in_train[near[i]];
    return copied;
}

#include "pipeline/runs/samples.h"

#include "db/runs.h"
#include "ingest/duplicates.h"

int photo_targets(const Photo *photo)
{
    int count = 0;
    for (int i = 0; i < photo->fruit_count; i++)
        count += !photo->fruit[i].difficult;
    return count;
}

Part part_to_score(const Dataset *dataset)
{
    Part last = PART_TRAIN;
    for (int i = 0; i < dataset->photo_count; i++)
        for (Part part = last; part <= PART_TEST; part++)
            last = labelled_in(&dataset->photos[i], part) ? part : last;
    return last;
}

const char **classes_in_use(const Dataset *dataset)
{
    const char **classes = g_new0(const char *, dataset->class_count + 1);
    return memcpy(classes, dataset->classes, dataset->class_count * sizeof *classes);
}

static void sample_clear(void *sample)
{
    g_free((Truth *)((Sample *)sample)->truths);
}

GArray *samples_new(void)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    g_array_set_clear_func(samples, sample_clear);
    return samples;
}

void samples_add(GArray *samples, const Photo *photo, const Fruit *fruit, int fruit_count,
                 const int *classes)
{
    Truth *truths = g_new(Truth, fruit_count);
    for (int i = 0; i < fruit_count; i++)
        truths[i] =
            (Truth){fruit[i].box, classes ? classes[fruit[i].class_index] : fruit[i].class_index,
                    fruit[i].difficult};
    const Sample sample = {photo->file, photo->width, photo->height,
                           photo->hash, truths,       fruit_count};
    g_array_append_val(samples, sample);
}

bool *copies_in_train(const Dataset *dataset, const GArray *pinned, const Model *weights)
{
    g_auto(Duplicates) duplicates = duplicates_find(dataset);
    g_autofree bool *view_in_train = g_new0(bool, dataset->photo_count);
    for (int i = 0; i < dataset->photo_count; i++)
        view_in_train[duplicates.near[i]] |=
            labelled_in(&dataset->photos[i], PART_TRAIN) ||
            (weights && model_trained_on(weights, dataset->photos[i].hash));
    for (guint i = 0; pinned && i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        view_in_train[duplicates.near[dataset_photo(dataset, sample->photo) - dataset->photos]] |=
            sample->part == PART_TRAIN;
    }
    bool *copied = g_new(bool, dataset->photo_count);
    for (int i = 0; i < dataset->photo_count; i++)
        copied[i] = view_in_train[duplicates.near[i]];
    return copied;
}

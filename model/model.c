#include "base/digest.h"
#include "model/contents.h"

#include "model/score/score.h"

#include <string.h>

Model *model_new(const Architecture *architecture, const char *const *classes)
{
    Model *model = g_new(Model, 1);
    *model = (Model){
        .architecture = *architecture,
        .spec = {&model->architecture, {.classes = (int)g_strv_length((char **)classes)}},
        .classes = g_strdupv((char **)classes),
        .threshold = DEFAULT_THRESHOLD,
        .trained_on = g_array_sized_new(FALSE, FALSE, sizeof(uint64_t), 1),
        .fingerprints = g_array_sized_new(FALSE, FALSE, sizeof(Fingerprint), 1),
    };
    model->spec.head.anchor_free = architecture->anchor_free;
    memcpy(model->spec.head.anchors, standard_anchors, sizeof standard_anchors);
    model_forget_ranges(model);
    return model;
}

void model_forget_ranges(Model *model)
{
    g_clear_pointer(&model->ranges, g_free);
    for (int i = 0; i < WEIGHT_BIT_CHOICES; i++)
        model->int8_losses[i] = NAN;
}

bool model_has_ranges(const Model *model)
{
    return model->ranges;
}

void model_free(Model *model)
{
    if (!model)
        return;
    g_strfreev(model->classes);
    g_array_unref(model->trained_on);
    g_array_unref(model->fingerprints);
    g_free(model->values);
    g_free(model->ranges);
    g_free(model);
}

const char *const *model_classes(const Model *model)
{
    return (const char *const *)model->classes;
}

double model_threshold(const Model *model)
{
    return model->threshold;
}

static int by_hash(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

uint64_t model_digest(const Model *model)
{
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    return digest_bytes(0, model->values, layout_floats(&graph->layout) * sizeof(float));
}

bool model_trained_on(const Model *model, uint64_t hash)
{
    return g_array_binary_search(model->trained_on, &hash, by_hash, NULL);
}

// For elements that begin with a hash.
static void add_each_once(GArray *all, const void *elements, size_t count)
{
    g_array_append_vals(all, elements, count);
    g_array_sort(all, by_hash);
    const size_t size = g_array_get_element_size(all);
    guint kept = 0;
    for (guint i = 0; i < all->len; i++)
        if (kept == 0 || by_hash(all->data + i * size, all->data + (kept - 1) * size) != 0)
            memmove(all->data + kept++ * size, all->data + i * size, size);
    g_array_set_size(all, kept);
}

void model_add_trained_on(Model *model, const uint64_t *hashes, size_t count)
{
    add_each_once(model->trained_on, hashes, count);
}

const GArray *model_fingerprints(const Model *model)
{
    return model->fingerprints;
}

void model_add_fingerprints(Model *model, const void *fingerprints, size_t count)
{
    add_each_once(model->fingerprints, fingerprints, count);
}

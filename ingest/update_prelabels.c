// Finds the pre-labels that may stand in the way of a person's labels.
#include "db/prelabels.h"
#include "ingest/pairing.h"
#include "ingest/update.h"

typedef struct {
    const LabelSource *source;
    const Found *photo; // its own, or else one of its name
    char *stem;
    GArray *earlier; // the photo's Prelabels, or NULL
    bool is_prelabel, is_foreign;
} Rival;

static void rival_clear(void *pointer)
{
    Rival *rival = pointer;
    g_free(rival->stem);
    g_clear_pointer(&rival->earlier, g_array_unref);
}

// The sources whose stem is that of a file left over, or of a photo that several files claim.
static GArray *list_rivals(Update *update, GHashTable *used)
{
    const LabelSource *sources = (const LabelSource *)update->sources->data;
    const Found *end = update->found + update->found_count;
    g_autoptr(GHashTable) by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_source = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < update->sources->len; i++)
        if (!g_hash_table_contains(used, &sources[i]))
            g_hash_table_insert(by_stem, source_stem(&sources[i]), NULL);
    for (const Found *found = update->found; found < end; found++)
        if (found->pairing_fault)
            g_hash_table_insert(by_stem, pairing_stem(found->file->path), NULL);
    GArray *rivals = g_array_new(FALSE, FALSE, sizeof(Rival));
    g_array_set_clear_func(rivals, rival_clear);
    if (!g_hash_table_size(by_stem))
        return rivals;
    for (const Found *found = update->found; found < end; found++) {
        g_autofree char *stem = pairing_stem(found->file->path);
        if (!found->info || !g_hash_table_contains(by_stem, stem))
            continue;
        g_hash_table_insert(by_stem, g_steal_pointer(&stem), (void *)found);
        g_hash_table_insert(by_source, (void *)found->source, (void *)found);
    }
    const bool any_prelabels = db_has_prelabels(update->db);
    for (guint i = 0; i < update->sources->len; i++) {
        g_autofree char *stem = source_stem(&sources[i]);
        const Found *photo = g_hash_table_lookup(by_source, &sources[i]);
        photo = photo ? photo : g_hash_table_lookup(by_stem, stem);
        if (!photo)
            continue;
        const Rival rival = {.source = &sources[i],
                             .photo = photo,
                             .stem = g_steal_pointer(&stem),
                             .earlier =
                                 any_prelabels ? db_prelabels(update->db, 0, photo->hash) : NULL};
        g_array_append_val(rivals, rival);
    }
    return rivals;
}

static void examine(Update *update, Rival *rival)
{
    g_autoptr(Labels) labels = update_peek_labels(update, rival->source);
    if (!labels)
        return;
    g_auto(LabelOrigin) origin =
        update_label_origin(update, rival->source, labels, rival->photo->info, rival->earlier);
    rival->is_prelabel = origin.untouched.model != NULL;
    rival->is_foreign = labels->foreign;
}

GHashTable *update_yielding_sources(Update *update, GHashTable *used)
{
    g_autoptr(GArray) list = list_rivals(update, used);
    Rival *rivals = (Rival *)list->data;
    const int count = (int)list->len;
#pragma omp parallel for schedule(dynamic, 16) if (count > 16)
    for (int i = 0; i < count; i++)
        examine(update, &rivals[i]);
    g_autoptr(GHashTable) stems = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < count; i++)
        if (rivals[i].is_prelabel)
            g_hash_table_add(stems, rivals[i].stem);
    GHashTable *yielding = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < count; i++)
        if ((rivals[i].is_prelabel || rivals[i].is_foreign) &&
            g_hash_table_contains(stems, rivals[i].stem))
            g_hash_table_add(yielding, (void *)rivals[i].source);
    return yielding;
}

// Gives each photo its label source: pairs the files by path, then settles each pairing.
#include "base/digest.h"
#include "base/paths.h"
#include "ingest/matching.h"
#include "ingest/pairing.h"

// The part of the set that a file is for, as "train" in instances_train.json and train_labels.csv.
static const char *part_in_name(Update *update, const char *path)
{
    static const char *const others[] = {"labels", "annotations", "boxes", NULL};
    g_autofree char *stem = path_stem(path);
    g_auto(GStrv) words = g_strsplit(stem, "_", -1);
    for (guint i = g_strv_length(words); i-- > 0;)
        if (*words[i] && !g_strv_contains(others, words[i]))
            return g_string_chunk_insert_const(update->scan.paths, words[i]);
    return NULL;
}

// A listed image stands where its name says, seen from the file that lists it.
static PairingFile place_of(Update *update, const LabelSource *source)
{
    const char *file = source->file->path;
    if (!source->listed)
        return (PairingFile){file, true, NULL};
    const char *name = source->listed_path + strspn(source->listed_path, "./");
    g_autofree char *folder = g_path_get_dirname(file), *path = path_join(folder, name);
    const bool shows_folder = strchr(name, '/') || is_named_after(file, name);
    return (PairingFile){g_string_chunk_insert(update->scan.paths, path), true,
                         shows_folder ? NULL : part_in_name(update, file)};
}

// The paths of the label files whose photos are gone.
static GHashTable *labels_of_gone_photos(const Update *update)
{
    g_autoptr(GHashTable) present = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    for (Found *found = update->found; found < update->found + update->found_count; found++) {
        g_hash_table_add(present, &found->hash);
        g_hash_table_add(paths, (char *)found->file->path);
    }
    GHashTable *labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < update->records->len; i++) {
        PhotoRecord *record = update->records->pdata[i];
        if (record->revision && !g_hash_table_contains(paths, record->path) &&
            !g_hash_table_contains(present, &record->hash))
            g_hash_table_add(labels, record->label_path);
    }
    return labels;
}

// A gone photo's labels must not pass to some other photo of the same name, unless that may be the
// gone one converted: it is new, or has taken these labels before. The caller unrefs the array.
static GPtrArray *sources_in_play(const Update *update)
{
    g_autoptr(GHashTable) orphaned = labels_of_gone_photos(update);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) new_stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < update->records->len; i++) {
        PhotoRecord *record = update->records->pdata[i];
        g_hash_table_insert(known, record->path, record);
    }
    for (int i = 0; i < update->found_count && g_hash_table_size(orphaned); i++) {
        const PhotoRecord *record = g_hash_table_lookup(known, update->found[i].file->path);
        if (!record)
            g_hash_table_add(new_stems, pairing_stem(update->found[i].file->path));
        else if (record->label_path)
            g_hash_table_remove(orphaned, record->label_path);
    }
    GPtrArray *sources = g_ptr_array_new();
    for (guint i = 0; i < update->sources->len; i++) {
        LabelSource *source = &g_array_index(update->sources, LabelSource, i);
        const bool is_orphaned =
            !source->listed && g_hash_table_contains(orphaned, source->file->path);
        g_autofree char *stem = is_orphaned ? source_stem(source) : NULL;
        if (!is_orphaned || g_hash_table_contains(new_stems, stem))
            g_ptr_array_add(sources, source);
    }
    return sources;
}

static void pair_equals(const Matcher *matcher, const GPtrArray *sources)
{
    Update *update = matcher->ownership.update;
    const int photo_count = update->found_count, count = photo_count + (int)sources->len;
    g_autofree PairingFile *files = g_new(PairingFile, count + 1);
    for (int i = 0; i < count; i++)
        files[i] = i < photo_count ? (PairingFile){.path = update->found[i].file->path}
                                   : place_of(update, sources->pdata[i - photo_count]);
    g_autoptr(GPtrArray) pairings = pair_files(files, count);
    for (guint i = 0; i < pairings->len; i++) {
        const Pairing *pairing = pairings->pdata[i];
        g_autoptr(GPtrArray) photos = g_ptr_array_new(), rivals = g_ptr_array_new();
        for (guint n = 0; n < pairing->photos->len; n++)
            g_ptr_array_add(photos, &update->found[g_array_index(pairing->photos, int, n)]);
        for (guint n = 0; n < pairing->labels->len; n++)
            g_ptr_array_add(rivals,
                            sources->pdata[g_array_index(pairing->labels, int, n) - photo_count]);
        match_candidates(matcher,
                         &(Candidates){photos, rivals, pairing->beside, pairing->mirrored});
    }
}

static void pair_sources(const Matcher *matcher, const GPtrArray *sources)
{
    g_autoptr(GPtrArray) first = g_ptr_array_new(), last = g_ptr_array_new();
    for (guint i = 0; i < sources->len; i++) {
        LabelSource *source = sources->pdata[i];
        g_ptr_array_add(source->is_last_resort ? last : first, source);
    }
    pair_equals(matcher, first);
    if (last->len)
        pair_equals(matcher, last);
}

// A pre-label never hides a person's labels, wherever they lie and whatever their format.
static void put_prelabels_last(const Matcher *matcher, const GPtrArray *sources)
{
    Update *update = matcher->ownership.update;
    g_autoptr(GHashTable) yielding = update_yielding_sources(update, matcher->used);
    if (!g_hash_table_size(yielding))
        return;
    g_hash_table_remove_all(matcher->used);
    for (Found *found = update->found; found < update->found + update->found_count; found++) {
        g_clear_pointer(&found->pairing_fault, g_free);
        found->pairing_fault_path = NULL;
        found->source = NULL;
    }
    g_autoptr(GPtrArray) first = g_ptr_array_new(), last = g_ptr_array_new();
    for (guint i = 0; i < sources->len; i++)
        g_ptr_array_add(g_hash_table_contains(yielding, sources->pdata[i]) ? last : first,
                        sources->pdata[i]);
    pair_sources(matcher, first);
    pair_sources(matcher, last);
}

// A copy of a labelled photo, under the same stem, shares its labels.
static void label_copies(Update *update)
{
    g_autoptr(GHashTable) labelled = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree uint64_t *keys = g_new(uint64_t, update->found_count + 1);
    for (int i = 0; i < update->found_count; i++) {
        g_autofree char *stem = pairing_stem(update->found[i].file->path);
        keys[i] = digest_text(update->found[i].hash, stem);
        if (update->found[i].source && update->found[i].hash)
            g_hash_table_insert(labelled, &keys[i], (void *)update->found[i].source);
    }
    for (int i = 0; i < update->found_count; i++)
        if (!is_settled(&update->found[i]))
            update->found[i].source = g_hash_table_lookup(labelled, &keys[i]);
}

// A list of photos that has become unreadable no longer says whom it labels, but the records
// remember.
static void refuse_photos_of_unread_files(Update *update)
{
    g_autoptr(GHashTable) unread = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) affected = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < update->scan.remarks->len; i++) {
        Remark *remark = &g_array_index(update->scan.remarks, Remark, i);
        if (file_kind(remark->path) <= FILE_CSV)
            g_hash_table_insert(unread, remark->path, remark);
    }
    for (guint i = 0; i < update->records->len; i++) {
        const PhotoRecord *record = update->records->pdata[i];
        if (record->label_path && g_hash_table_contains(unread, record->label_path))
            g_hash_table_insert(affected, record->path,
                                g_hash_table_lookup(unread, record->label_path));
    }
    for (Found *found = update->found; found < update->found + update->found_count; found++) {
        const Remark *remark = g_hash_table_lookup(affected, found->file->path);
        if (remark && !is_settled(found)) {
            found->pairing_fault = g_strdup(remark->message);
            found->pairing_fault_path = remark->path;
        }
    }
}

void update_pair_labels(Update *update)
{
    g_autoptr(GPtrArray) sources = sources_in_play(update);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < update->found_count; i++)
        g_hash_table_add(folders, g_path_get_dirname(update->found[i].file->path));
    g_autoptr(History) history = history_new(update);
    g_autofree const Found **kept_from = g_new0(const Found *, update->found_count + 1);
    const Matcher matcher = {{update, history, kept_from}, used, folders};
    pair_sources(&matcher, sources);
    put_prelabels_last(&matcher, sources);
    label_copies(update);
    refuse_photos_of_unread_files(update);
    ownership_name_clashes(&matcher.ownership);
    update_name_leftovers(update, used);
}

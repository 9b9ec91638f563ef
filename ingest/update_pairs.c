// Gives each photo its label source: settles the pairings in which several files compete.
#include "base/digest.h"
#include "base/paths.h"
#include "ingest/fit.h"
#include "ingest/history.h"
#include "ingest/pairing.h"

// A photo's index among the files to pair is its index in `found`. The sources follow.
typedef struct {
    Update *update;
    GArray *files;
    GArray *sources;  // of const LabelSource *, for the files from `found_count` on
    GHashTable *used; // the sources that some pairing has held
    GHashTable *photo_folders;
    History *history;
    const Found **kept_from; // by photo: the namesake that kept a file which fits this one too
} Matcher;

static Found *photo_at(const Matcher *matcher, const Pairing *pairing, guint i)
{
    return &matcher->update->found[g_array_index(pairing->photos, int, i)];
}

static const LabelSource *source_at(const Matcher *matcher, const Pairing *pairing, guint i)
{
    return g_array_index(matcher->sources, const LabelSource *,
                         g_array_index(pairing->labels, int, i) - matcher->update->found_count);
}

// A COCO image stands where its file_name says, seen from the COCO file.
static PairingFile place_of(Update *update, const LabelSource *source)
{
    if (!source->coco)
        return (PairingFile){source->file->path, true, NULL};
    const char *name = source->coco->path + strspn(source->coco->path, "./");
    g_autofree char *folder = g_path_get_dirname(source->file->path);
    g_autofree char *path = path_join(folder, name), *stem = path_stem(source->file->path);
    const char *last_word = strrchr(stem, '_') ? strrchr(stem, '_') + 1 : stem;
    GStringChunk *strings = update->scan.paths;
    return (PairingFile){g_string_chunk_insert(strings, path), true,
                         strchr(name, '/') ? NULL
                                           : g_string_chunk_insert_const(strings, last_word)};
}

// The label files of photos that are gone. They must not pass to some other photo of the same name.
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
            g_hash_table_insert(labels, record->label_path, record);
    }
    return labels;
}

static bool is_settled(const Found *photo)
{
    return photo->source || photo->pairing_fault;
}

static void refuse(const Matcher *matcher, const Pairing *pairing, const LabelSource *source,
                   const char *fault)
{
    for (guint i = 0; i < pairing->photos->len; i++) {
        Found *photo = photo_at(matcher, pairing, i);
        if (is_settled(photo))
            continue;
        photo->pairing_fault = g_strdup(fault);
        photo->pairing_fault_path = source->file->path;
    }
}

static bool lies_in_root(const Update *update, const char *path, bool labels_only, bool only_new)
{
    for (guint i = 0; i < update->roots->len; i++) {
        const Root *root = &g_array_index(update->roots, Root, i);
        if (root->labels_only == labels_only && (root->is_new || !only_new) &&
            path_is_within(path, root->path))
            return true;
    }
    return false;
}

enum { UNREADABLE, NO_BOXES };

// Equal for files that say the same.
static uint64_t boxes_digest(Update *update, const LabelSource *source)
{
    g_autoptr(GBytes) bytes = NULL;
    g_autoptr(Labels) labels = update_read_labels(update, source, &bytes, &(Error){0});
    uint64_t digest = labels ? NO_BOXES : UNREADABLE;
    for (guint i = 0; labels && i < labels->boxes->len; i++) {
        const LabelBox *box = &g_array_index(labels->boxes, LabelBox, i);
        digest = digest_bytes(digest_text(digest, box->class_name), &box->box, sizeof(Box));
    }
    return digest;
}

static bool say_the_same(Update *update, const LabelSource *a, const LabelSource *b)
{
    const uint64_t digest = boxes_digest(update, a);
    return digest != UNREADABLE && digest == boxes_digest(update, b);
}

// Lower is better: what --labels named, then VOC before YOLO before COCO, as LabelImg looks.
static int rank(const Matcher *matcher, const Pairing *pairing, const LabelSource *source)
{
    const bool given =
        !pairing->beside && lies_in_root(matcher->update, source->file->path, true, false);
    return (int)source->file->kind - (given ? FILE_IGNORED : 0);
}

// NULL, with the photos refused, if two have an equal claim and disagree.
static const LabelSource *choose_source(const Matcher *matcher, const Pairing *pairing)
{
    const LabelSource *best = source_at(matcher, pairing, 0);
    for (guint i = 1; i < pairing->labels->len; i++)
        if (rank(matcher, pairing, source_at(matcher, pairing, i)) < rank(matcher, pairing, best))
            best = source_at(matcher, pairing, i);
    g_hash_table_add(matcher->used, (void *)best);
    for (guint i = 0; i < pairing->labels->len; i++) {
        const LabelSource *rival = source_at(matcher, pairing, i);
        if (rival == best || rank(matcher, pairing, rival) != rank(matcher, pairing, best))
            continue;
        g_hash_table_add(matcher->used, (void *)rival);
        if (say_the_same(matcher->update, best, rival))
            continue;
        g_autofree char *fault =
            g_strdup_printf("%s labels the same photo differently; remove one, or name the right "
                            "one's folder with --labels",
                            rival->file->path);
        refuse(matcher, pairing, best, fault);
        return NULL;
    }
    return best;
}

typedef enum { HINT_SIZE, HINT_FOLDER, HINT_FILE_NAME, HINT_COUNT } Hint;

static bool fits_hint(const Found *photo, const Labels *labels, Hint hint)
{
    if (hint == HINT_SIZE)
        return photo->info && labels_have_size_of(labels, photo->info);
    const char *said = hint == HINT_FOLDER ? labels->folder : labels->file_name;
    g_autofree char *parent = g_path_get_dirname(photo->file->path);
    g_autofree char *slashed = g_strdelimit(g_strdup(said ? said : ""), "\\", '/');
    return g_ascii_strcasecmp(path_name(slashed),
                              path_name(hint == HINT_FOLDER ? parent : photo->file->path)) == 0;
}

// Strikes out the photos that the file's own words speak against. A hint that fits none is stale.
static void narrow_by_hints(const Matcher *matcher, const Pairing *pairing, const Labels *labels,
                            bool *struck)
{
    for (Hint hint = 0; hint < HINT_COUNT; hint++) {
        bool fits_any = false;
        for (guint i = 0; i < pairing->photos->len && !fits_any; i++)
            fits_any = fits_hint(photo_at(matcher, pairing, i), labels, hint);
        for (guint i = 0; i < pairing->photos->len && fits_any; i++)
            struck[i] |= !fits_hint(photo_at(matcher, pairing, i), labels, hint);
    }
}

// The first photo that is not struck out, if all such are copies of one.
static const Found *sole_content(const Matcher *matcher, const Pairing *pairing, const bool *struck)
{
    const Found *first = NULL;
    for (guint i = 0; i < pairing->photos->len; i++) {
        const Found *photo = photo_at(matcher, pairing, i);
        if (!struck[i] && first && photo->hash != first->hash)
            return NULL;
        if (!struck[i] && !first)
            first = photo;
    }
    return first;
}

typedef enum { CLAIM_UNCHANGED, CLAIM_EDITED, CLAIM_NAMED_TOGETHER, CLAIM_COUNT } Claim;

// A file stays with the photo that it labelled, unless it has changed: LabelImg may have
// overwritten it for a namesake, if that one's labels are not kept elsewhere. Failing that, a
// --labels folder that is new goes with the photos that are named with it.
static void narrow_by_history(const Matcher *matcher, const Pairing *pairing,
                              const LabelSource *source, const Labels *labels, bool *struck)
{
    const Update *update = matcher->update;
    const guint count = pairing->photos->len;
    GSList *holders = (GSList *)history_holders(matcher->history, source);
    bool may_be_overwritten = false;
    for (guint i = 0; i < count; i++) {
        const Found *photo = photo_at(matcher, pairing, i);
        may_be_overwritten |= !is_settled(photo) && !g_slist_find(holders, photo) &&
                              !history_is_labelled_elsewhere(matcher->history, photo, source);
    }
    const bool named_now = lies_in_root(update, source->file->path, true, true);
    g_autofree bool *others = g_new0(bool, count);
    for (Claim claim = 0; claim < CLAIM_COUNT; claim++) {
        for (guint i = 0; i < count; i++) {
            const Found *photo = photo_at(matcher, pairing, i);
            const bool claims =
                claim == CLAIM_UNCHANGED
                    ? labels && history_is_unchanged(matcher->history, photo, source, labels)
                : claim == CLAIM_EDITED
                    ? !may_be_overwritten && g_slist_find(holders, photo)
                    : named_now && lies_in_root(update, photo->file->path, false, true);
            others[i] = !claims || is_settled(photo) || (struck[i] && claim != CLAIM_UNCHANGED);
        }
        const Found *owner = sole_content(matcher, pairing, others);
        for (guint i = 0; i < count && owner; i++) {
            if (claim == CLAIM_UNCHANGED && may_be_overwritten && others[i] && !struck[i])
                matcher->kept_from[photo_at(matcher, pairing, i) - update->found] = owner;
            struck[i] = others[i];
        }
        if (owner)
            return;
    }
}

// For each photo, whether the source is not its. The caller frees the array.
static bool *strike_out(const Matcher *matcher, const Pairing *pairing, const LabelSource *source)
{
    bool *struck = g_new0(bool, pairing->photos->len);
    if (sole_content(matcher, pairing, struck))
        return struck;
    g_autoptr(GBytes) bytes = NULL;
    g_autoptr(Labels) labels = update_read_labels(matcher->update, source, &bytes, &(Error){0});
    if (labels)
        narrow_by_hints(matcher, pairing, labels, struck);
    if (!sole_content(matcher, pairing, struck))
        narrow_by_history(matcher, pairing, source, labels, struck);
    return struck;
}

// Gives the best of the files to the photo that it is for.
static void settle_one(const Matcher *matcher, const Pairing *pairing)
{
    const LabelSource *source = choose_source(matcher, pairing);
    if (!source)
        return;
    g_autofree bool *struck = strike_out(matcher, pairing, source);
    bool fits_settled = false, fits_free = false;
    for (guint i = 0; i < pairing->photos->len; i++) {
        const bool settled = is_settled(photo_at(matcher, pairing, i));
        *(settled ? &fits_settled : &fits_free) |= !struck[i];
        struck[i] |= settled;
    }
    if (fits_settled && !fits_free) {
        g_hash_table_remove(matcher->used, source);
        return;
    }
    const Found *owner = sole_content(matcher, pairing, struck);
    if (!owner) {
        g_autofree char *fault = g_strdup_printf(
            "it could belong to any of %u different photos, such as %s and %s; put it beside its "
            "own, or give the photos different names",
            pairing->photos->len, photo_at(matcher, pairing, 0)->file->path,
            photo_at(matcher, pairing, 1)->file->path);
        refuse(matcher, pairing, source, fault);
        return;
    }
    g_autofree char *folder = g_path_get_dirname(source->file->path);
    for (guint i = 0; i < pairing->photos->len; i++) {
        Found *photo = photo_at(matcher, pairing, i);
        if (photo->hash != owner->hash || is_settled(photo))
            continue;
        photo->source = source;
        photo->far_fetched = !pairing->beside && !source->coco &&
                             g_hash_table_contains(matcher->photo_folders, folder);
    }
}

static bool lie_together(const LabelSource *a, const LabelSource *b)
{
    g_autofree char *a_folder = g_path_get_dirname(a->file->path);
    g_autofree char *b_folder = g_path_get_dirname(b->file->path);
    return !(a->coco && b->coco) && g_str_equal(a_folder, b_folder);
}

// For each file, the photo that it is for, or NULL. A copy of a file, or the same in another format
// beside it, is for the same photo. The caller frees the array.
static const Found **find_owners(const Matcher *matcher, const Pairing *pairing)
{
    const guint count = pairing->labels->len;
    const Found **owners = g_new0(const Found *, count);
    g_autofree uint64_t *digests = g_new(uint64_t, count);
    for (guint i = 0; i < count; i++) {
        g_autofree bool *struck = strike_out(matcher, pairing, source_at(matcher, pairing, i));
        owners[i] = sole_content(matcher, pairing, struck);
        digests[i] = boxes_digest(matcher->update, source_at(matcher, pairing, i));
    }
    for (bool spreading = true; spreading;) {
        spreading = false;
        for (guint i = 0; i < count; i++)
            for (guint j = 0; j < count && !owners[i]; j++)
                if (owners[j] && ((digests[i] > NO_BOXES && digests[i] == digests[j]) ||
                                  lie_together(source_at(matcher, pairing, i),
                                               source_at(matcher, pairing, j)))) {
                    owners[i] = owners[j];
                    spreading = true;
                }
    }
    return owners;
}

// The files that are for `owner`; with NULL, those that may be for any photo that is left.
static void settle_share(const Matcher *matcher, const Pairing *pairing, const Found **owners,
                         const Found *owner)
{
    g_autoptr(GArray) photos = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < pairing->labels->len; i++)
        if (owners[i] == owner)
            g_array_append_val(labels, g_array_index(pairing->labels, int, i));
    bool any_free = false;
    for (guint i = 0; i < pairing->photos->len; i++) {
        const Found *photo = photo_at(matcher, pairing, i);
        if (owner && photo->hash != owner->hash)
            continue;
        g_array_append_val(photos, g_array_index(pairing->photos, int, i));
        any_free |= !is_settled(photo);
    }
    if (any_free && labels->len)
        settle_one(matcher, &(Pairing){photos, labels, pairing->beside, pairing->mirrored});
}

// Lying nearer to a file, short of mirroring its folder, does not take it from the photo it has.
static void add_holders(const Matcher *matcher, const Pairing *pairing)
{
    for (guint i = 0; i < pairing->labels->len; i++)
        for (const GSList *at = history_holders(matcher->history, source_at(matcher, pairing, i));
             at; at = at->next) {
            const Found *holder = at->data;
            bool needless = is_settled(holder);
            for (guint n = 0; n < pairing->photos->len && !needless; n++)
                needless = photo_at(matcher, pairing, n)->hash == holder->hash;
            if (!needless)
                g_array_append_vals(pairing->photos, &(int){(int)(holder - matcher->update->found)},
                                    1);
        }
}

static void settle(const Matcher *matcher, const Pairing *pairing)
{
    if (!pairing->beside && !pairing->mirrored)
        add_holders(matcher, pairing);
    if (pairing->photos->len == 1 || pairing->labels->len == 1) {
        settle_one(matcher, pairing);
        return;
    }
    g_autofree const Found **owners = find_owners(matcher, pairing);
    for (guint i = 0; i < pairing->labels->len; i++)
        if (owners[i])
            settle_share(matcher, pairing, owners, owners[i]);
    settle_share(matcher, pairing, owners, NULL);
}

// A copy of a labelled photo, under the same stem, shares its labels.
static void share_with_copies(Update *update)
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

static void name_clashes(const Matcher *matcher)
{
    Update *update = matcher->update;
    for (int i = 0; i < update->found_count; i++) {
        const Found *owner = matcher->kept_from[i];
        if (owner && owner->source && !is_settled(&update->found[i]))
            update_remark(update, owner->source->file->path, false,
                          "it stays with %s, which it labelled before, though its name also fits "
                          "%s; save that photo's labels beside it, or they will replace these",
                          owner->file->path, update->found[i].file->path);
    }
}

// A COCO file that has become unreadable no longer says whom it labels, but the records remember.
static void refuse_photos_of_unread_files(Update *update)
{
    g_autoptr(GHashTable) unread = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) affected = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < update->scan.remarks->len; i++) {
        Remark *remark = &g_array_index(update->scan.remarks, Remark, i);
        if (file_kind(remark->path) == FILE_COCO)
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

static void list_files(Matcher *matcher, GHashTable *set, bool inside)
{
    Update *update = matcher->update;
    g_autoptr(GHashTable) widowed = labels_of_gone_photos(update);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) new_stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < update->records->len; i++) {
        PhotoRecord *record = update->records->pdata[i];
        g_hash_table_insert(known, record->path, record);
    }
    for (const Found *found = update->found; found < update->found + update->found_count; found++) {
        g_array_append_vals(matcher->files, &(PairingFile){.path = found->file->path}, 1);
        g_hash_table_add(matcher->photo_folders, g_path_get_dirname(found->file->path));
        // A photo that is new, or has taken these labels before, may be the gone one converted.
        const PhotoRecord *record = g_hash_table_lookup(known, found->file->path);
        if (g_hash_table_size(widowed) && !record)
            g_hash_table_add(new_stems, pairing_stem(found->file->path));
        if (record && record->label_path)
            g_hash_table_remove(widowed, record->label_path);
    }
    for (guint i = 0; i < update->sources->len; i++) {
        const LabelSource *source = &g_array_index(update->sources, LabelSource, i);
        if (set && (bool)g_hash_table_contains(set, source) != inside)
            continue;
        if (!source->coco && g_hash_table_contains(widowed, source->file->path)) {
            g_autofree char *stem = pairing_stem(source->file->path);
            if (!g_hash_table_contains(new_stems, stem))
                continue;
        }
        const PairingFile place = place_of(update, source);
        g_array_append_val(matcher->files, place);
        g_array_append_val(matcher->sources, source);
    }
}

// Pairs the sources that are in `set`, or those that are not.
static void pair_sources(Matcher *matcher, GHashTable *set, bool inside)
{
    g_array_set_size(matcher->files, 0);
    g_array_set_size(matcher->sources, 0);
    list_files(matcher, set, inside);
    g_autoptr(GPtrArray) pairings =
        pair_files((PairingFile *)matcher->files->data, (int)matcher->files->len);
    for (guint i = 0; i < pairings->len; i++)
        settle(matcher, pairings->pdata[i]);
}

// A pre-label never hides a person's labels, wherever they lie and whatever their format.
static void put_prelabels_last(Matcher *matcher)
{
    Update *update = matcher->update;
    g_autoptr(GHashTable) yielding = update_yielding_sources(update, matcher->used);
    if (!g_hash_table_size(yielding))
        return;
    g_hash_table_remove_all(matcher->used);
    for (Found *found = update->found; found < update->found + update->found_count; found++) {
        g_clear_pointer(&found->pairing_fault, g_free);
        found->pairing_fault_path = NULL;
        found->source = NULL;
    }
    pair_sources(matcher, yielding, false);
    pair_sources(matcher, yielding, true);
}

void update_pair_labels(Update *update)
{
    update_find_sources(update);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(PairingFile));
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(const LabelSource *));
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(History) history = history_new(update);
    g_autofree const Found **kept_from = g_new0(const Found *, update->found_count + 1);
    Matcher matcher = {update, files, sources, used, folders, history, kept_from};
    pair_sources(&matcher, NULL, false);
    put_prelabels_last(&matcher);
    share_with_copies(update);
    refuse_photos_of_unread_files(update);
    name_clashes(&matcher);
    update_name_leftovers(update, used);
}

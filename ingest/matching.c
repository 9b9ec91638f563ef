#include "ingest/matching.h"

#include "base/digest.h"
#include "ingest/same_labels.h"

static void refuse(const Candidates *candidates, const LabelSource *source, const char *fault)
{
    for (guint i = 0; i < candidates->photos->len; i++) {
        Found *photo = candidates->photos->pdata[i];
        if (is_settled(photo))
            continue;
        photo->pairing_fault = g_strdup(fault);
        photo->pairing_fault_path = source->file->path;
    }
}

enum { UNREADABLE, NO_BOXES };

// Equal for files that say the same.
static uint64_t boxes_digest(Update *update, const LabelSource *source)
{
    g_autoptr(Labels) labels = update_peek_labels(update, source);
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

// Lower is better: what --labels named, then by format.
static int rank(const Update *update, const Candidates *candidates, const LabelSource *source)
{
    const bool given = !candidates->beside && update_in_label_roots(update, source->file->path);
    return (int)source->format - (given ? LABELS_CSV + 1 : 0);
}

// NULL, with the photos refused, if two have an equal claim and disagree.
static const LabelSource *choose_source(const Matcher *matcher, const Candidates *candidates)
{
    Update *update = matcher->ownership.update;
    const LabelSource *best = candidates->sources->pdata[0];
    for (guint i = 1; i < candidates->sources->len; i++)
        if (rank(update, candidates, candidates->sources->pdata[i]) <
            rank(update, candidates, best))
            best = candidates->sources->pdata[i];
    g_hash_table_add(matcher->used, (void *)best);
    for (guint i = 0; i < candidates->sources->len; i++) {
        const LabelSource *rival = candidates->sources->pdata[i];
        if (rival == best || rank(update, candidates, rival) != rank(update, candidates, best))
            continue;
        g_hash_table_add(matcher->used, (void *)rival);
        if (say_the_same(update, best, rival) ||
            sources_agree(update, best, rival, candidates->photos->pdata[0]))
            continue;
        g_autofree char *fault =
            g_strdup_printf("%s labels the same photo differently; remove one, or name the right "
                            "one's folder with --labels",
                            rival->file->path);
        refuse(candidates, best, fault);
        return NULL;
    }
    return best;
}

static void refuse_as_ambiguous(const Candidates *candidates, const LabelSource *source)
{
    const Found *first = candidates->photos->pdata[0], *second = candidates->photos->pdata[1];
    g_autofree char *fault = g_strdup_printf(
        "it could belong to any of %u different photos, such as %s and %s; put it beside its "
        "own, or give the photos different names",
        candidates->photos->len, first->file->path, second->file->path);
    refuse(candidates, source, fault);
}

static void award(const Matcher *matcher, const Candidates *candidates, const LabelSource *source,
                  const Found *owner)
{
    g_autofree char *folder = g_path_get_dirname(source->file->path);
    for (guint i = 0; i < candidates->photos->len; i++) {
        Found *photo = candidates->photos->pdata[i];
        if (photo->hash != owner->hash || is_settled(photo))
            continue;
        photo->source = source;
        photo->among_other_photos = !candidates->beside && !source->listed &&
                                    g_hash_table_contains(matcher->photo_folders, folder);
    }
}

// Gives the best of the files to the photo that it is for.
static void settle_one(const Matcher *matcher, const Candidates *candidates)
{
    const LabelSource *source = choose_source(matcher, candidates);
    if (!source)
        return;
    g_autofree bool *ruled_out =
        ownership_rule_out(&matcher->ownership, candidates->photos, source);
    bool fits_settled = false, fits_free = false;
    for (guint i = 0; i < candidates->photos->len; i++) {
        const bool settled = is_settled(candidates->photos->pdata[i]);
        *(settled ? &fits_settled : &fits_free) |= !ruled_out[i];
        ruled_out[i] |= settled;
    }
    const Found *owner = sole_content(candidates->photos, ruled_out);
    if (owner)
        award(matcher, candidates, source, owner);
    else if (fits_settled && !fits_free)
        g_hash_table_remove(matcher->used, source);
    else
        refuse_as_ambiguous(candidates, source);
}

static bool lie_together(const LabelSource *a, const LabelSource *b)
{
    g_autofree char *a_folder = g_path_get_dirname(a->file->path);
    g_autofree char *b_folder = g_path_get_dirname(b->file->path);
    return !(a->listed && b->listed) && g_str_equal(a_folder, b_folder);
}

// For each file, the photo that it is for, or NULL. A copy of a file, or the same in another format
// beside it, is for the same photo. The caller frees the array.
static const Found **find_owners(const Ownership *ownership, const Candidates *candidates)
{
    const guint count = candidates->sources->len;
    void *const *sources = candidates->sources->pdata;
    const Found **owners = g_new0(const Found *, count);
    g_autofree uint64_t *digests = g_new(uint64_t, count);
    for (guint i = 0; i < count; i++) {
        g_autofree bool *ruled_out = ownership_rule_out(ownership, candidates->photos, sources[i]);
        owners[i] = sole_content(candidates->photos, ruled_out);
        digests[i] = boxes_digest(ownership->update, sources[i]);
    }
    for (bool spreading = true; spreading;) {
        spreading = false;
        for (guint i = 0; i < count; i++)
            for (guint j = 0; j < count && !owners[i]; j++)
                if (owners[j] && ((digests[i] > NO_BOXES && digests[i] == digests[j]) ||
                                  lie_together(sources[i], sources[j]))) {
                    owners[i] = owners[j];
                    spreading = true;
                }
    }
    return owners;
}

// The files that are for `owner`; with NULL, those that may be for any photo that is left.
static void settle_owner(const Matcher *matcher, const Candidates *candidates, const Found **owners,
                         const Found *owner)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new(), sources = g_ptr_array_new();
    for (guint i = 0; i < candidates->sources->len; i++)
        if (owners[i] == owner)
            g_ptr_array_add(sources, candidates->sources->pdata[i]);
    bool any_free = false;
    for (guint i = 0; i < candidates->photos->len; i++) {
        Found *photo = candidates->photos->pdata[i];
        if (owner && photo->hash != owner->hash)
            continue;
        g_ptr_array_add(photos, photo);
        any_free |= !is_settled(photo);
    }
    if (any_free && sources->len)
        settle_one(matcher,
                   &(Candidates){photos, sources, candidates->beside, candidates->mirrored});
}

static gboolean have_same_content(const void *a, const void *b)
{
    return ((const Found *)a)->hash == ((const Found *)b)->hash;
}

// Lying nearer to a file, short of mirroring its folder, does not take it from the photo it has.
static void add_holders(const History *history, const Candidates *candidates)
{
    for (guint i = 0; i < candidates->sources->len; i++)
        for (const GSList *at = history_holders(history, candidates->sources->pdata[i]); at;
             at = at->next)
            if (!is_settled(at->data) && !g_ptr_array_find_with_equal_func(
                                             candidates->photos, at->data, have_same_content, NULL))
                g_ptr_array_add(candidates->photos, at->data);
}

void match_candidates(const Matcher *matcher, const Candidates *candidates)
{
    if (!candidates->beside && !candidates->mirrored)
        add_holders(matcher->ownership.history, candidates);
    if (candidates->photos->len == 1 || candidates->sources->len == 1) {
        settle_one(matcher, candidates);
        return;
    }
    g_autofree const Found **owners = find_owners(&matcher->ownership, candidates);
    for (guint i = 0; i < candidates->sources->len; i++)
        if (owners[i])
            settle_owner(matcher, candidates, owners, owners[i]);
    settle_owner(matcher, candidates, owners, NULL);
}

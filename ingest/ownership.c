#include "ingest/ownership.h"

#include "base/paths.h"
#include "ingest/fit.h"

const Found *sole_content(const GPtrArray *photos, const bool *struck)
{
    const Found *first = NULL;
    for (guint i = 0; i < photos->len; i++) {
        const Found *photo = photos->pdata[i];
        if (struck[i])
            continue;
        first = first ? first : photo;
        if (photo->hash != first->hash)
            return NULL;
    }
    return first;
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
static void narrow_by_hints(const GPtrArray *photos, const Labels *labels, bool *struck)
{
    for (Hint hint = 0; hint < HINT_COUNT; hint++) {
        bool fits_any = false;
        for (guint i = 0; i < photos->len && !fits_any; i++)
            fits_any = fits_hint(photos->pdata[i], labels, hint);
        for (guint i = 0; i < photos->len && fits_any; i++)
            struck[i] |= !fits_hint(photos->pdata[i], labels, hint);
    }
}

// A file, and what is known of its past.
typedef struct {
    const LabelSource *source;
    const Labels *labels;    // NULL if they cannot be read
    GSList *holders;         // the Found that it last labelled
    bool may_be_overwritten; // by LabelImg, for a namesake whose labels are not kept elsewhere
    bool named_now;          // it lies in a --labels folder that is new
} Disputed;

// The strongest first.
typedef enum { CLAIM_UNCHANGED, CLAIM_EDITED, CLAIM_NAMED_TOGETHER, CLAIM_COUNT } Claim;

static bool has_claim(const Claims *claims, const Found *photo, const Disputed *file, Claim claim)
{
    if (claim == CLAIM_UNCHANGED)
        return file->labels &&
               history_is_unchanged(claims->history, photo, file->source, file->labels);
    if (claim == CLAIM_EDITED)
        return !file->may_be_overwritten && g_slist_find(file->holders, photo);
    return file->named_now && update_in_roots(claims->update, photo->file->path, ROOTS_NEW_PHOTOS);
}

static void narrow_by_history(const Claims *claims, const GPtrArray *photos,
                              const LabelSource *source, const Labels *labels, bool *struck)
{
    Disputed file = {source, labels, (GSList *)history_holders(claims->history, source),
                     .named_now =
                         update_in_roots(claims->update, source->file->path, ROOTS_NEW_LABELS)};
    for (guint i = 0; i < photos->len; i++) {
        const Found *photo = photos->pdata[i];
        file.may_be_overwritten |= !is_settled(photo) && !g_slist_find(file.holders, photo) &&
                                   !history_is_labelled_elsewhere(claims->history, photo, source);
    }
    g_autofree bool *others = g_new0(bool, photos->len);
    const Found *owner = NULL;
    for (Claim claim = 0; claim < CLAIM_COUNT && !owner; claim++) {
        for (guint i = 0; i < photos->len; i++)
            others[i] = is_settled(photos->pdata[i]) || (struck[i] && claim != CLAIM_UNCHANGED) ||
                        !has_claim(claims, photos->pdata[i], &file, claim);
        owner = sole_content(photos, others);
        for (guint i = 0; i < photos->len && owner; i++) {
            if (claim == CLAIM_UNCHANGED && file.may_be_overwritten && others[i] && !struck[i])
                claims->kept_from[(Found *)photos->pdata[i] - claims->update->found] = owner;
            struck[i] = others[i];
        }
    }
}

bool *claims_strike_out(const Claims *claims, const GPtrArray *photos, const LabelSource *source)
{
    bool *struck = g_new0(bool, photos->len);
    if (sole_content(photos, struck))
        return struck;
    g_autoptr(Labels) labels = update_peek_labels(claims->update, source);
    if (labels)
        narrow_by_hints(photos, labels, struck);
    if (!sole_content(photos, struck))
        narrow_by_history(claims, photos, source, labels, struck);
    return struck;
}

void claims_name_clashes(const Claims *claims)
{
    Update *update = claims->update;
    for (int i = 0; i < update->found_count; i++) {
        const Found *owner = claims->kept_from[i];
        if (owner && owner->source && !is_settled(&update->found[i]))
            update_remark(update, owner->source->file->path, false,
                          "it stays with %s, which it labelled before, though its name also fits "
                          "%s; save that photo's labels beside it, or they will replace these",
                          owner->file->path, update->found[i].file->path);
    }
}

#include "ingest/ownership.h"

#include "base/paths.h"
#include "ingest/fit.h"

const Found *sole_content(const GPtrArray *photos, const bool *ruled_out)
{
    const Found *first = NULL;
    for (guint i = 0; i < photos->len; i++) {
        const Found *photo = photos->pdata[i];
        if (ruled_out[i])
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

// Rules out the photos that the file's own words speak against. A hint that fits none is stale.
static void narrow_by_hints(const GPtrArray *photos, const Labels *labels, bool *ruled_out)
{
    for (Hint hint = 0; hint < HINT_COUNT; hint++) {
        bool fits_any = false;
        for (guint i = 0; i < photos->len && !fits_any; i++)
            fits_any = fits_hint(photos->pdata[i], labels, hint);
        for (guint i = 0; i < photos->len && fits_any; i++)
            ruled_out[i] |= !fits_hint(photos->pdata[i], labels, hint);
    }
}

// A file, and what is known of its past.
typedef struct {
    const LabelSource *source;
    const Labels *labels;    // NULL if they cannot be read
    GSList *holders;         // the Found that it last labelled
    bool may_be_overwritten; // by LabelImg, for another photo of its name that has no labels
} Disputed;

// The strongest first.
typedef enum { CLAIM_UNCHANGED, CLAIM_EDITED, CLAIM_COUNT } Claim;

static bool has_claim(const Ownership *ownership, const Found *photo, const Disputed *file,
                      Claim claim)
{
    if (claim == CLAIM_UNCHANGED)
        return file->labels &&
               history_is_unchanged(ownership->history, photo, file->source, file->labels);
    return !file->may_be_overwritten && g_slist_find(file->holders, photo);
}

static void narrow_by_history(const Ownership *ownership, const GPtrArray *photos,
                              const LabelSource *source, const Labels *labels, bool *ruled_out)
{
    Disputed file = {source, labels, (GSList *)history_holders(ownership->history, source),
                     .may_be_overwritten = false};
    for (guint i = 0; i < photos->len; i++) {
        const Found *photo = photos->pdata[i];
        file.may_be_overwritten |= !is_settled(photo) && !g_slist_find(file.holders, photo) &&
                                   !history_has_own_file(ownership->history, photo);
    }
    g_autofree bool *others = g_new0(bool, photos->len);
    const Found *owner = NULL;
    for (Claim claim = 0; claim < CLAIM_COUNT && !owner; claim++) {
        for (guint i = 0; i < photos->len; i++)
            others[i] = is_settled(photos->pdata[i]) ||
                        (ruled_out[i] && claim != CLAIM_UNCHANGED) ||
                        !has_claim(ownership, photos->pdata[i], &file, claim);
        owner = sole_content(photos, others);
        for (guint i = 0; i < photos->len && owner; i++) {
            if (claim == CLAIM_UNCHANGED && file.may_be_overwritten && others[i] && !ruled_out[i])
                ownership->kept_from[(Found *)photos->pdata[i] - ownership->update->found] = owner;
            ruled_out[i] = others[i];
        }
    }
}

bool *ownership_rule_out(const Ownership *ownership, const GPtrArray *photos,
                         const LabelSource *source)
{
    bool *ruled_out = g_new0(bool, photos->len);
    if (sole_content(photos, ruled_out))
        return ruled_out;
    g_autoptr(Labels) labels = update_peek_labels(ownership->update, source);
    if (labels)
        narrow_by_hints(photos, labels, ruled_out);
    if (!sole_content(photos, ruled_out))
        narrow_by_history(ownership, photos, source, labels, ruled_out);
    return ruled_out;
}

void ownership_name_clashes(const Ownership *ownership)
{
    Update *update = ownership->update;
    for (int i = 0; i < update->found_count; i++) {
        const Found *owner = ownership->kept_from[i];
        if (owner && owner->source && !is_settled(&update->found[i]))
            update_remark(update, owner->source->file->path, false,
                          "it stays with %s, which it labelled before, though its name also fits "
                          "%s; save that photo's labels beside it, or they will replace these",
                          owner->file->path, update->found[i].file->path);
    }
}

// Saves a change: the old bytes to the database, then the file, then the new revision. If that is
// cut short the next ingest completes it, since the file alone says what the labels are.
#include "annotate/review/change.h"
#include "annotate/review/target.h"
#include "db/revisions.h"
#include "db/tags.h"
#include "formats/read_labels.h"
#include "ingest/ingest.h"

typedef struct {
    bool stale;       // the labels changed elsewhere first, and nothing was written
    uint64_t written; // the hash of the XML; 0 if it was removed
} Result;

typedef struct {
    const Exchange *call;
    const Change *change;
    const LabelState *state;
    SaveTarget target;
    GPtrArray *photos; // ReviewPhotos as they were: this one, and the copies that share its file
} Save;

// NULL for a region too.
static const Fruit *fruit_at(const ReviewPhoto *photo, int index)
{
    return index >= 0 && index < photo->box_count ? photo->boxes[index] : NULL;
}

// The change's box that a revision has at `position`: a box that is listed twice counts once.
// `read_back` is NULL where the revision has the change's boxes one for one.
static int index_in_change(const Labels *read_back, int position)
{
    return read_back ? g_array_index(read_back->boxes, LabelBox, position).place : position;
}

static int boxes_saved(const Save *save, const Labels *read_back)
{
    return (int)(read_back ? read_back : save->change->labels)->boxes->len;
}

// The page knows which fruit a box was, however far it has moved. The caller unrefs the ids.
static GArray *known_fruit(const Save *save, const ReviewPhoto *before, const Labels *read_back)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int i = 0; i < boxes_saved(save, read_back); i++) {
        const int shown = g_array_index(save->change->shown, int, index_in_change(read_back, i));
        const Fruit *was = fruit_at(before, shown);
        g_array_append_vals(ids, &(int64_t){was ? was->id : 0}, 1);
    }
    return ids;
}

static bool ingest_file(const Save *save, const ReviewPhoto *before, const Labels *read_back,
                        Error *error)
{
    Db *db = save->call->db;
    g_autoptr(GArray) fruit = known_fruit(save, before, read_back);
    g_autoptr(ReviewPhoto) photo = db_review_photo(db, before->record.id, false, error);
    if (!photo)
        return false;
    // A restored file may not show its frame, which editing has not changed.
    const EditedLabels edited = {.path = save->target.path,
                                 .frame = photo->as_stored ? FRAME_STORED : FRAME_UPRIGHT,
                                 .fruit = fruit};
    return ingest_edited_labels(db, &photo->record, &photo->info, &edited, error);
}

static bool is_same_fraction(double a, double b)
{
    return fabs(fmax(a, -1) - fmax(b, -1)) <= 1e-9;
}

// `index` is the box's in the change, and `before` the photo or its copy as it was.
static void give_occlusion(const Save *save, const ReviewPhoto *before, const Fruit *fruit,
                           int index)
{
    const int shown = g_array_index(save->change->shown, int, index);
    const Fruit *was = fruit_at(before, shown), *seen = fruit_at(save->state->photo, shown);
    double fraction =
        g_array_index(save->change->labels->boxes, LabelBox, index).fractions[FRACTION_OCCLUSION];
    // A copy keeps a value of its own unless the person has just given another.
    const bool untouched =
        seen ? is_same_fraction(fraction, seen->given[FRACTION_OCCLUSION]) : isnan(fraction);
    const double own = (was ? was : fruit)->given[FRACTION_OCCLUSION];
    if (before->record.id != save->call->photo_id && untouched && !isnan(own))
        fraction = own;
    db_give_fraction(save->call->db, fruit, FRACTION_OCCLUSION, fraction, "review");
}

// A fraction or score that a file no longer has stands, as LabelImg drops them all, so what the
// page shows is also given directly. No file says who made the change.
static bool give_the_rest(const Save *save, const ReviewPhoto *before, const Labels *read_back,
                          Error *error)
{
    Db *db = save->call->db;
    const int count = boxes_saved(save, read_back);
    g_autoptr(ReviewPhoto) photo = db_review_photo(db, before->record.id, true, error);
    if (!photo || !db_begin(db, error))
        return false;
    for (int i = 0; photo->box_count == count && i < count; i++) {
        const int index = index_in_change(read_back, i);
        if (!photo->boxes[i])
            continue;
        give_occlusion(save, before, photo->boxes[i], index);
        db_review_set_score(db, photo->boxes[i],
                            g_array_index(save->change->labels->boxes, LabelBox, index).score);
    }
    // Undoing everything brings back labels that are not this person's.
    if (photo->record.revision > before->record.revision && !save->change->restore)
        db_review_sign(db, photo->record.revision, save->change->reviewer);
    return db_commit(db, error);
}

// The dataset learns of the file before any whole ingest, which would take the change for a
// namesake's, saved over it by LabelImg.
static bool write_and_store(const Save *save, GBytes *xml, const Labels *read_back, bool *stale,
                            Error *error)
{
    if (!target_replace(save->call->db, save->state, &save->target, xml, stale, error))
        return false;
    for (guint i = 0; !*stale && xml && i < save->photos->len; i++)
        if (!ingest_file(save, save->photos->pdata[i], read_back, error))
            return false;
    return true;
}

// An acceptance that only the dataset knew of would be lost with the base, so then it is edited.
static bool can_restore(const Change *change, GBytes *base)
{
    g_autoptr(Labels) labels = change->restore && base ? read_voc(base, &(Error){0}) : NULL;
    return change->restore && (!change->labels->verified || (labels && labels->verified));
}

static bool apply(const Save *save, Result *result, Error *error)
{
    bool *stale = &result->stale;
    Db *db = save->call->db;
    const LabelState *state = save->state;
    const Change *change = save->change;
    g_autoptr(GBytes) base = NULL;
    if (change->base == file_hash(state->xml))
        base = state->xml ? g_bytes_ref(state->xml) : NULL;
    else
        *stale = !db_review_kept(db, save->call->photo_id, save->target.path, change->base, &base);
    if (*stale)
        return db_commit(db, error); // reports any failure of that query

    const bool restore = can_restore(change, base);
    g_autoptr(Labels) read_back = NULL;
    g_autoptr(GBytes) xml = restore ? g_steal_pointer(&base)
                                    : change_to_xml(db, state, change, base, &read_back, error);
    if (!xml && !restore) {
        error_prefix(error, save->target.path);
        return false;
    }
    result->written = file_hash(xml);
    if (!db_take_turn(db, NULL, error))
        return false;
    const bool stored = write_and_store(save, xml, read_back, stale, error);
    db_end_turn(db);
    if (!stored || *stale)
        return stored;
    const bool repair = restore || save->target.ambiguous || change->replace;
    if (repair && !ingest(db, &(IngestRequest){0}, &(IngestChanges){0}, NULL, error))
        return false;
    for (guint i = 0; i < save->photos->len; i++)
        if (!give_the_rest(save, save->photos->pdata[i], read_back, error))
            return false;
    return true;
}

static bool save_change(const Exchange *call, const Change *change, const LabelState *state,
                        Result *result, Error *error)
{
    if (state->refusal)
        return fail_usage(error, "%s", state->refusal);
    if (state->photo->record.label_fault && !change->replace && !change->restore)
        return fail_usage(error, "%s", state->photo->stored.reason);
    g_auto(SaveTarget) target = {0};
    if (!target_choose(call->db, state, &target, error))
        return false;
    g_autoptr(GPtrArray) photos = g_ptr_array_new_with_free_func((GDestroyNotify)review_photo_free);
    for (guint i = 0; i < (state->xml ? state->label_users->len : 1); i++) {
        const int64_t id =
            state->xml ? g_array_index(state->label_users, LabelUser, i).id : call->photo_id;
        ReviewPhoto *photo = db_review_photo(call->db, id, true, error);
        if (!photo)
            return false;
        g_ptr_array_add(photos, photo);
    }
    return apply(&(Save){call, change, state, target, photos}, result, error);
}

ReviewAnswer answer_save(const Exchange *call)
{
    Error error;
    g_auto(Change) change = {0};
    g_auto(LabelState) state = {0};
    if (!change_parse(call->body, &change, &error) ||
        !(change.reviewer = request_reviewer(call, &error)))
        return answer_error(&error);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&call->review->saving);
    if (!label_state_load(call, false, &state, &error))
        return answer_error(&error);
    if (!state.photo->record.id)
        return answer_no_photo();
    if (!state.xml && !label_state_load(call, true, &state, &error))
        return answer_error(&error);
    Result result = {.stale = change.version != state.version};
    if ((!result.stale && !save_change(call, &change, &state, &result, &error)) ||
        !label_state_load(call, false, &state, &error))
        return answer_error(&error);
    // The new version must not vouch for what someone else wrote just after.
    const bool stale = result.stale || file_hash(state.xml) != result.written;
    return answer_json(stale ? HTTP_CONFLICT : HTTP_OK, label_state_json(&state));
}

// Saves a change: the old bytes to the database, then the file, then the new revision. If that is
// cut short the next ingest completes it, since the file alone says what the labels are.
#include "db/revisions.h"
#include "db/tags.h"
#include "ingest/update.h"
#include "pipeline/review/change.h"
#include "pipeline/review/target.h"

typedef struct {
    bool stale;       // the labels changed elsewhere first, and nothing was written
    uint64_t written; // the hash of the XML; 0 if it was removed
} Result;

typedef struct {
    const Call *call;
    const Change *change;
    const Sheet *sheet;
    Target target;
    GArray *photos; // Sharers: the photo, and the copies that share its file
} Save;

// Ingest's last step, for this one file: a scan of the dataset would take far longer than the save.
static bool ingest_file(const Save *save, int64_t photo_id, Error *error)
{
    Db *db = save->call->db;
    g_autoptr(ReviewPhoto) photo = db_review_photo(db, photo_id, false, error);
    g_autoptr(GHashTable) renames = photo ? db_class_renames(db, error) : NULL;
    if (!renames || !db_begin(db, error))
        return false;
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(Root));
    g_autoptr(GHashTable) unused = g_hash_table_new(g_str_hash, g_str_equal);
    const ScannedFile photo_file = {photo->record.path, FILE_PHOTO, 0};
    const ScannedFile label_file = {save->target.path, FILE_VOC, 0};
    const LabelSource source = {.file = &label_file};
    Found found = {&photo_file, photo->record.hash, &photo->info, .record = &photo->record,
                   .source = &source};
    update_store_labels(&(Update){.db = db,
                                  .roots = roots,
                                  .renames = renames,
                                  .renames_unused = unused,
                                  .found = &found,
                                  .found_count = 1,
                                  .reviewed = true});
    db_set_scan_stamp(db, 0); // the folders as last scanned no longer match the dataset
    return db_commit(db, error);
}

// A share that a file no longer has stands, as LabelImg drops them all, so what the page shows is
// also given directly. `read_back` is NULL where the revision has the change's boxes one for one.
static bool give_shares(const Save *save, int64_t photo_id, const Labels *read_back, Error *error)
{
    Db *db = save->call->db;
    const GArray *wanted = save->change->labels->boxes;
    const GArray *boxes = read_back ? read_back->boxes : wanted;
    g_autoptr(ReviewPhoto) photo = db_review_photo(db, photo_id, true, error);
    if (!photo || !db_begin(db, error))
        return false;
    for (guint i = 0; photo->fruit->len == boxes->len && i < boxes->len; i++) {
        const Fruit *fruit = &g_array_index(photo->fruit, ReviewFruit, i).fruit;
        const guint index = read_back ? (guint)g_array_index(boxes, LabelBox, i).place : i;
        const double share = g_array_index(wanted, LabelBox, index).shares[SHARE_OCCLUSION];
        if (fabs(fmax(share, -1) - fmax(fruit->given[SHARE_OCCLUSION], -1)) > 1e-9)
            db_give_share(db, fruit, SHARE_OCCLUSION, share, "review");
    }
    return db_commit(db, error);
}

static bool write_and_store(const Save *save, GBytes *xml, bool restore, bool *stale, Error *error)
{
    if (!target_replace(save->call->db, save->sheet, &save->target, xml, stale, error))
        return false;
    // A restored file may need its folder's help to tell its frame, so it waits for a whole ingest.
    for (guint i = 0; !*stale && !restore && i < save->photos->len; i++)
        if (!ingest_file(save, g_array_index(save->photos, Sharer, i).id, error))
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
    const Sheet *sheet = save->sheet;
    const Change *change = save->change;
    g_autoptr(GBytes) base = NULL;
    if (change->base == file_hash(sheet->xml))
        base = sheet->xml ? g_bytes_ref(sheet->xml) : NULL;
    else
        *stale = !db_review_kept(db, save->call->photo_id, save->target.path, change->base, &base);
    if (*stale)
        return db_commit(db, error); // reports any failure of that query

    const bool restore = can_restore(change, base);
    g_autoptr(Labels) read_back = NULL;
    g_autoptr(GBytes) xml = restore ? g_steal_pointer(&base)
                                    : change_to_xml(db, sheet, change, base, &read_back, error);
    if (!xml && !restore) {
        error_prefix(error, save->target.path);
        return false;
    }
    result->written = file_hash(xml);
    if (!db_take_turn(db, NULL, error))
        return false;
    const bool stored = write_and_store(save, xml, restore, stale, error);
    db_end_turn(db);
    if (!stored || *stale)
        return stored;
    const bool repair = restore || save->target.contested || change->replace;
    if (repair && !ingest(db, &(IngestRequest){0}, &(IngestChanges){0}, NULL, error))
        return false;
    for (guint i = 0; i < save->photos->len; i++)
        if (!give_shares(save, g_array_index(save->photos, Sharer, i).id, read_back, error))
            return false;
    return true;
}

static bool save_change(const Call *call, const Change *change, const Sheet *sheet, Result *result,
                        Error *error)
{
    if (sheet->refusal)
        return fail_usage(error, "%s", sheet->refusal);
    if (sheet->photo->record.label_fault && !change->replace && !change->restore)
        return fail_usage(error, "%s", sheet->photo->reason);
    g_auto(Target) target = {0};
    if (!target_choose(call->db, sheet, &target, error))
        return false;
    g_autoptr(GArray) photos =
        sheet->xml ? g_array_ref(sheet->sharers) : g_array_new(FALSE, FALSE, sizeof(Sharer));
    if (!sheet->xml)
        g_array_append_vals(photos, &(Sharer){call->photo_id, true}, 1);
    return apply(&(Save){call, change, sheet, target, photos}, result, error);
}

ReviewAnswer answer_save(const Call *call)
{
    Error error;
    g_auto(Change) change = {0};
    g_auto(Sheet) sheet = {0};
    if (!change_parse(call->body, &change, &error))
        return answer_error(&error);
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&call->review->saving);
    (void)lock;
    if (!sheet_load(call, false, &sheet, &error))
        return answer_error(&error);
    if (!sheet.photo->record.id)
        return answer_no_photo();
    if (!sheet.xml && !sheet_load(call, true, &sheet, &error))
        return answer_error(&error);
    Result result = {.stale = change.version != sheet.version};
    if ((!result.stale && !save_change(call, &change, &sheet, &result, &error)) ||
        !sheet_load(call, false, &sheet, &error))
        return answer_error(&error);
    // The new version must not vouch for what someone else wrote just after.
    const bool stale = result.stale || file_hash(sheet.xml) != result.written;
    return answer_json(stale ? HTTP_CONFLICT : HTTP_OK, sheet_json(&sheet));
}

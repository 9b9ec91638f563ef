#include "annotate/review/photo_state.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "formats/read_labels.h"
#include "ingest/fit.h"
#include "ingest/ingest.h"
#include "ingest/label_format.h"
#include "ingest/pairing.h"
#include "ingest/scan.h"

void sheet_clear(Sheet *sheet)
{
    g_clear_pointer(&sheet->photo, review_photo_free);
    g_clear_pointer(&sheet->sharers, g_array_unref);
    g_clear_pointer(&sheet->xml, g_bytes_unref);
    *sheet = (Sheet){0};
}

char *xml_path_for(const char *path)
{
    return g_strdup_printf("%.*sxml", (int)(strlen(path) - strlen(path_extension(path))), path);
}

static GBytes *read_stored(const Db *db, const char *path, size_t max_size)
{
    g_autofree char *file = db_file_path(db, path);
    return file_read(file, max_size, &(Error){0});
}

GBytes *label_file_at(const Db *db, const char *path)
{
    return read_stored(db, path, MAX_LABEL_BYTES);
}

uint64_t file_hash(GBytes *file)
{
    return file ? content_hash(file) : 0;
}

// Releases the bytes.
static uint64_t hash_of(GBytes *bytes)
{
    g_autoptr(GBytes) owned = bytes;
    return file_hash(owned);
}

static const char *refusal_of(const Sheet *sheet)
{
    const PhotoRecord *record = &sheet->photo->record;
    if (record->missing)
        return "The photo's file is gone. Restore it, or ingest the folder that it moved to.";
    if (record->photo_fault)
        return "The photo cannot be read, so it cannot be labelled.";
    if (sheet->xml && !record->revision && !record->label_fault)
        return "Its XML file holds something other than labels. Move that away to label the photo.";
    return NULL;
}

// A sound file that is at fault all the same has a rival, as when two people label one photo.
static bool is_disputed(const ReviewPhoto *photo, GBytes *xml)
{
    if (!photo->record.label_fault || photo->record.photo_fault)
        return false;
    g_autoptr(Labels) labels = read_voc(xml, &(Error){0});
    return labels && labels_fit(labels, &photo->info, FRAME_UNKNOWN, &(Error){0});
}

// The photo's own label file, as the dataset keeps it; NULL if it cannot be read. A photo without
// one gets the format of a file that lists photos.
static GBytes *read_own_file(const Db *db, const PhotoRecord *record, LabelFormat *format)
{
    const char *path = record->label_path;
    *format = LABELS_COCO;
    if (!path || !is_named_after(path, record->path))
        return NULL;
    const FileKind kind = file_kind(path);
    g_autoptr(GBytes) bytes =
        read_stored(db, path, kind == FILE_JSON ? MAX_LISTING_BYTES : MAX_LABEL_BYTES);
    *format = label_format_of(kind, bytes);
    if (!bytes || label_format_lists_photos(*format))
        return NULL;
    return *format == LABELS_LABELME ? labelme_without_photo(bytes) : g_steal_pointer(&bytes);
}

// `files` gets a digest of the photo's files, and `as_ingested` whether they plainly are what the
// dataset last read. A list of photos is too large to be read at every photo, and is left to a
// rescan.
static bool read_sheet(const Call *call, Sheet *sheet, uint64_t *files, bool *as_ingested,
                       Error *error)
{
    sheet_clear(sheet);
    const ReviewPhoto *photo = sheet->photo =
        db_review_photo(call->db, call->photo_id, true, error);
    if (!photo || !(sheet->sharers = db_review_sharers(call->db, photo, error)))
        return false;
    const PhotoRecord *record = &photo->record;
    *as_ingested = true;
    if (!record->id)
        return true;
    LabelFormat format;
    g_autoptr(GBytes) bytes = read_own_file(call->db, record, &format);
    const bool listed = label_format_lists_photos(format), voc = bytes && format == LABELS_VOC;
    sheet->owns_file = !listed && !(voc && is_disputed(photo, bytes));
    for (guint i = 0; i < sheet->sharers->len; i++)
        sheet->owns_file &= g_array_index(sheet->sharers, Sharer, i).same_content;
    if (voc && sheet->owns_file)
        sheet->xml = g_bytes_ref(bytes);
    sheet->refusal = refusal_of(sheet);

    g_autofree char *beside = xml_path_for(record->path);
    const uint64_t picture = hash_of(read_stored(call->db, record->path, MAX_PHOTO_BYTES));
    const uint64_t labels = file_hash(bytes);
    const uint64_t rival =
        g_strcmp0(beside, record->label_path) ? hash_of(label_file_at(call->db, beside)) : 0;
    *as_ingested = picture == record->hash && !rival && !record->missing && !record->label_fault &&
                   (listed || labels == photo->original);
    const uint64_t values[] = {(uint64_t)record->id, picture, labels, rival};
    *files = digest_bytes(0, values, sizeof values);
    sheet->version = digest_number(*files, (uint64_t)record->revision);
    return true;
}

static bool is_remembered(Review *review, uint64_t version)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&review->remembering);
    return g_hash_table_contains(review->ingested, &version);
}

static void remember(Review *review, uint64_t version)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&review->remembering);
    g_hash_table_add(review->ingested, g_memdup2(&version, sizeof version));
}

bool sheet_load(const Call *call, bool rescan, Sheet *sheet, Error *error)
{
    enum { TRIES = 4 };
    uint64_t before = 0, after = 0;
    bool current = false;
    if (!read_sheet(call, sheet, &after, &current, error))
        return false;
    current = !rescan && (current || is_remembered(call->review, sheet->version));
    // Files that are the same before and after an ingest are the ones that it read.
    for (int tries = 0; !current; tries++) {
        if (tries == TRIES)
            return fail(error, "%s: its files keep changing; wait until they are written",
                        sheet->photo->record.path);
        before = after;
        if (!ingest(call->db, &(IngestRequest){0}, &(IngestChanges){0}, NULL, error) ||
            !read_sheet(call, sheet, &after, &current, error))
            return false;
        current = before == after;
        if (current)
            remember(call->review, sheet->version);
    }
    for (guint i = 0; i < sheet->photo->fruit->len; i++) {
        const Fruit *fruit = &g_array_index(sheet->photo->fruit, ReviewFruit, i).fruit;
        const double share = fmax(fruit->given[SHARE_OCCLUSION], -1);
        sheet->version = digest_bytes(sheet->version, &share, sizeof share);
    }
    return true;
}

static json_t *json_share(double share)
{
    return isnan(share) ? json_null() : json_real(share);
}

// Nothing is rounded, so that a box which comes back untouched is known to be so.
static json_t *boxes_json(const ReviewPhoto *photo)
{
    json_t *boxes = json_array();
    for (guint i = 0; i < photo->fruit->len; i++) {
        const ReviewFruit *each = &g_array_index(photo->fruit, ReviewFruit, i);
        const Fruit *fruit = &each->fruit;
        json_array_append_new(boxes,
                              json_pack("{si so sf sf sf sf sb so so}", "from", (int)i, "class",
                                        json_text(each->class_name), "xmin", fruit->box.xmin,
                                        "ymin", fruit->box.ymin, "xmax", fruit->box.xmax, "ymax",
                                        fruit->box.ymax, "difficult", fruit->difficult, "occlusion",
                                        json_share(fruit->given[SHARE_OCCLUSION]), "estimate",
                                        json_share(fruit->estimated[SHARE_OCCLUSION])));
    }
    return boxes;
}

json_t *sheet_json(const Sheet *sheet)
{
    const ReviewPhoto *photo = sheet->photo;
    const PhotoRecord *record = &photo->record;
    json_t *tags = json_array();
    for (guint i = 0; i < photo->tags->len; i += 2)
        json_array_append_new(tags, json_pack("[oo]", json_text(photo->tags->pdata[i]),
                                              json_text(photo->tags->pdata[i + 1])));
    int copies = 0;
    for (guint i = 0; i < sheet->sharers->len; i++) {
        const Sharer *sharer = &g_array_index(sheet->sharers, Sharer, i);
        copies += sharer->same_content && sharer->id != record->id;
    }
    return json_pack("{sI so ss so so so si si so sb si sb so so so sb so ss? so}", "id",
                     (json_int_t)record->id, "path", json_text(record->path), "state",
                     STATE_NAMES[photo->state], "reason", json_text(photo->reason), "model",
                     json_text(photo->model), "picture", json_hash(record->hash), "width",
                     photo->info.width, "height", photo->info.height, "file",
                     json_text(record->label_path), "xml", sheet->xml != NULL, "copies", copies,
                     "damaged", record->label_fault != NULL, "refusal", json_text(sheet->refusal),
                     "version", json_hash(sheet->version), "base", json_hash(file_hash(sheet->xml)),
                     "verified", photo->verified, "boxes", boxes_json(photo), "given_subset",
                     photo->given_subset == SUBSET_NONE ? NULL : SUBSET_NAMES[photo->given_subset],
                     "tags", tags);
}

ReviewAnswer answer_sheet(const Call *call)
{
    Error error;
    g_auto(Sheet) sheet = {0};
    if (!sheet_load(call, false, &sheet, &error))
        return answer_error(&error);
    return sheet.photo->record.id ? answer_json(HTTP_OK, sheet_json(&sheet)) : answer_no_photo();
}

#include "annotate/review/label_state.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "formats/class_name.h"
#include "formats/read_labels.h"
#include "ingest/fit.h"
#include "ingest/ingest.h"
#include "ingest/label_format.h"
#include "ingest/pairing.h"
#include "ingest/scan.h"

void label_state_clear(LabelState *state)
{
    g_clear_pointer(&state->photo, review_photo_free);
    g_clear_pointer(&state->label_users, g_array_unref);
    g_clear_pointer(&state->xml, g_bytes_unref);
    *state = (LabelState){0};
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

static const char *refusal_of(const LabelState *state)
{
    const PhotoRecord *record = &state->photo->record;
    if (record->missing)
        return "The photo's file is gone. Restore it, or ingest the folder that it moved to.";
    if (record->photo_fault)
        return "The photo cannot be read, so it cannot be labelled.";
    if (state->xml && !record->revision && !record->label_fault)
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
static bool read_state(const Exchange *call, LabelState *state, uint64_t *files, bool *as_ingested,
                       Error *error)
{
    label_state_clear(state);
    const ReviewPhoto *photo = state->photo =
        db_review_photo(call->db, call->photo_id, true, error);
    if (!photo || !(state->label_users = db_review_label_users(call->db, photo, error)))
        return false;
    const PhotoRecord *record = &photo->record;
    *as_ingested = true;
    if (!record->id)
        return true;
    LabelFormat format;
    g_autoptr(GBytes) bytes = read_own_file(call->db, record, &format);
    const bool listed = label_format_lists_photos(format), voc = bytes && format == LABELS_VOC;
    state->owns_file = !listed && !(voc && is_disputed(photo, bytes));
    for (guint i = 0; i < state->label_users->len; i++)
        state->owns_file &= g_array_index(state->label_users, LabelUser, i).same_content;
    if (voc && state->owns_file)
        state->xml = g_bytes_ref(bytes);
    state->refusal = refusal_of(state);

    g_autofree char *beside = xml_path_for(record->path);
    const uint64_t picture = hash_of(read_stored(call->db, record->path, MAX_PHOTO_BYTES));
    const uint64_t labels = file_hash(bytes);
    const uint64_t rival =
        g_strcmp0(beside, record->label_path) ? hash_of(label_file_at(call->db, beside)) : 0;
    *as_ingested = picture == record->hash && !rival && !record->missing && !record->label_fault &&
                   (listed || labels == photo->original);
    const uint64_t values[] = {(uint64_t)record->id, picture, labels, rival};
    *files = digest_bytes(0, values, sizeof values);
    state->version = digest_number(*files, (uint64_t)record->revision);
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

bool label_state_load(const Exchange *call, bool rescan, LabelState *state, Error *error)
{
    enum { TRIES = 4 };
    uint64_t before = 0, after = 0;
    bool fresh = false;
    if (!read_state(call, state, &after, &fresh, error))
        return false;
    fresh = !rescan && (fresh || is_remembered(call->review, state->version));
    // Files that are the same before and after an ingest are the ones that it read.
    for (int tries = 0; !fresh; tries++) {
        if (tries == TRIES)
            return fail(error, "%s: its files keep changing; wait until they are written",
                        state->photo->record.path);
        before = after;
        if (!ingest(call->db, &(IngestRequest){0}, &(IngestChanges){0}, NULL, error) ||
            !read_state(call, state, &after, &fresh, error))
            return false;
        fresh = before == after;
        if (fresh)
            remember(call->review, state->version);
    }
    for (int i = 0; i < state->photo->stored.fruit_count; i++) {
        const Fruit *fruit = &state->photo->stored.fruit[i];
        const double fraction = fmax(fruit->given[FRACTION_OCCLUSION], -1);
        state->version = digest_bytes(state->version, &fraction, sizeof fraction);
    }
    return true;
}

static json_t *json_fraction(double fraction)
{
    return isnan(fraction) ? json_null() : json_real(fraction);
}

// Nothing is rounded, so that a box which comes back untouched is known to be so.
static json_t *boxes_json(const ReviewPhoto *photo)
{
    json_t *boxes = json_array();
    const Box *next_region = photo->stored.ignored;
    for (int i = 0; i < photo->box_count; i++) {
        Fruit region = {.given = {NAN}, .estimated = {NAN}};
        const Fruit *fruit = photo->boxes[i] ? photo->boxes[i] : &region;
        if (fruit == &region)
            region.box = *next_region++;
        const char *name =
            fruit == &region ? IGNORE_CLASS : photo->dataset->classes[fruit->class_index];
        json_array_append_new(
            boxes, json_pack("{si sI so sf sf sf sf sb so so so}", "from", i, "fruit",
                             (json_int_t)fruit->id, "class", json_text(name), "xmin",
                             fruit->box.xmin, "ymin", fruit->box.ymin, "xmax", fruit->box.xmax,
                             "ymax", fruit->box.ymax, "difficult", fruit->difficult, "occlusion",
                             json_fraction(fruit->given[FRACTION_OCCLUSION]), "estimate",
                             json_fraction(fruit->estimated[FRACTION_OCCLUSION]), "score",
                             json_fraction(fruit->score > 0 ? fruit->score : NAN)));
    }
    return boxes;
}

json_t *label_state_json(const LabelState *state)
{
    const ReviewPhoto *photo = state->photo;
    const PhotoRecord *record = &photo->record;
    json_t *tags = json_array();
    for (int i = 0; i < photo->stored.tag_count; i++) {
        const Tag *tag = &photo->stored.tags[i];
        if (!tag->automatic)
            json_array_append_new(tags,
                                  json_pack("[oo]", json_text(tag->key), json_text(tag->value)));
    }
    int copies = 0;
    for (guint i = 0; i < state->label_users->len; i++) {
        const LabelUser *user = &g_array_index(state->label_users, LabelUser, i);
        copies += user->same_content && user->id != record->id;
    }
    return json_pack(
        "{sI so ss so so so si si so sb si sb so so so sb so ss? so so}", "id",
        (json_int_t)record->id, "path", json_text(record->path), "state",
        STATE_NAMES[photo->stored.state], "reason", json_text(photo->stored.reason), "model",
        json_text(photo->stored.model), "picture", json_hash(record->hash), "width",
        photo->info.width, "height", photo->info.height, "file", json_text(record->label_path),
        "xml", state->xml != NULL, "copies", copies, "damaged", record->label_fault != NULL,
        "refusal", json_text(state->refusal), "version", json_hash(state->version), "base",
        json_hash(file_hash(state->xml)), "verified", photo->stored.verified, "boxes",
        boxes_json(photo), "given_subset",
        photo->stored.given_subset == SUBSET_NONE ? NULL : SUBSET_NAMES[photo->stored.given_subset],
        "tags", tags, "author", json_text(photo->reviewer));
}

ReviewAnswer answer_labels(const Exchange *call)
{
    Error error;
    g_auto(LabelState) state = {0};
    if (!label_state_load(call, false, &state, &error))
        return answer_error(&error);
    return state.photo->record.id ? answer_json(HTTP_OK, label_state_json(&state))
                                  : answer_no_photo();
}

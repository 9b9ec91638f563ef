#include "count/ignored.h"

#include "base/files.h"
#include "base/note_limit.h"
#include "base/paths.h"
#include "base/words.h"
#include "dataset/load.h"
#include "db/review.h"
#include "db/revisions.h"
#include "formats/class_name.h"
#include "image/decode.h"
#include "ingest/fit.h"
#include "ingest/label_format.h"
#include "model/ignored.h"

struct IgnoredRegions {
    Db *db;
    Dataset *dataset;    // NULL unless it has regions
    GHashTable *photos;  // those of its Photos that do, by path
    GHashTable *renames; // NULL without a dataset
    LimitedNotes unread;
    int dropped, photos_with_dropped;
};

static bool load_stored(IgnoredRegions *regions, const char *db_path, Error *error)
{
    if (!(regions->db = db_open(db_path, DB_EXISTING, error)))
        return false;
    const bool any = db_has_ignored_regions(regions->db);
    if (!(regions->renames = db_class_renames(regions->db, error)))
        return false;
    if (any && !(regions->dataset = dataset_load(regions->db, LOAD_LABELS, NULL, error)))
        return false;
    for (int i = 0; any && i < regions->dataset->photo_count; i++) {
        const Photo *photo = &regions->dataset->photos[i];
        if (photo->ignored_count && photo->state != STATE_MISSING)
            g_hash_table_insert(regions->photos, (char *)photo->path, (Photo *)photo);
    }
    return true;
}

IgnoredRegions *ignored_regions_open(const char *db_path, Progress *progress, Error *error)
{
    g_autoptr(IgnoredRegions) regions = g_new0(IgnoredRegions, 1);
    regions->photos = g_hash_table_new(g_str_hash, g_str_equal);
    regions->unread.progress = progress;
    if (db_path && g_file_test(db_path, G_FILE_TEST_EXISTS) &&
        !load_stored(regions, db_path, error))
        return NULL;
    return g_steal_pointer(&regions);
}

void ignored_regions_free(IgnoredRegions *regions)
{
    g_hash_table_unref(regions->photos);
    g_clear_pointer(&regions->renames, g_hash_table_unref);
    dataset_free(regions->dataset);
    g_clear_pointer(&regions->db, db_close);
    g_free(regions);
}

// YOLO's numbers mean nothing without the list that LabelImg keeps beside them.
static Labels *read_named_yolo(const char *path, GBytes *bytes, Error *error)
{
    g_autofree char *folder = g_path_get_dirname(path), *list = path_join(folder, "classes.txt");
    g_autoptr(GBytes) text = file_read(list, MAX_LABEL_BYTES, &(Error){0});
    g_autoptr(GPtrArray) names = text ? read_class_names(text, false, error) : NULL;
    return names ? read_yolo(bytes, names, 0, error) : NULL;
}

// NULL with an empty error where the file is not one photo's labels.
static Labels *read_labels(const char *path, Error *error)
{
    g_autoptr(GBytes) bytes = file_read(path, MAX_LISTING_BYTES, error);
    if (!bytes)
        return NULL;
    switch (label_format_of(file_kind(path), bytes)) {
    case LABELS_VOC:
        return read_voc(bytes, error);
    case LABELS_LABELME:
        return read_labelme(bytes, error);
    case LABELS_YOLO:
        return read_named_yolo(path, bytes, error);
    default:
        return NULL;
    }
}

static void note_unread(IgnoredRegions *regions, const char *file, const Error *cause)
{
    limited_note(&regions->unread, "%s: any regions to ignore in its labels are not applied: %s",
                 file, cause->message);
}

static Labels *labels_beside(IgnoredRegions *regions, const char *file)
{
    static const char *const extensions[] = {"xml", "XML", "txt", "TXT", "json", "JSON", NULL};
    const int stem = (int)(strlen(file) - strlen(path_extension(file)));
    for (const char *const *extension = extensions; *extension; extension++) {
        g_autofree char *path = g_strdup_printf("%.*s%s", stem, file, *extension);
        Error cause = {0};
        g_autoptr(Labels) labels =
            g_file_test(path, G_FILE_TEST_EXISTS) ? read_labels(path, &cause) : NULL;
        if (labels && !labels->foreign)
            return g_steal_pointer(&labels);
        if (!labels && *cause.message)
            note_unread(regions, file, &cause);
    }
    return NULL;
}

static bool is_region(const IgnoredRegions *regions, const LabelBox *box)
{
    if (!regions->renames || !g_hash_table_size(regions->renames))
        return class_name_is_ignore(box->class_name);
    g_autofree char *key = class_name_key(box->class_name);
    const char *renamed = g_hash_table_lookup(regions->renames, key);
    return class_name_is_ignore(renamed ? renamed : box->class_name);
}

// NULL unless the dataset has regions for this file.
static const Photo *stored_photo(const IgnoredRegions *regions, const char *file)
{
    g_autofree char *path = regions->dataset ? db_stored_path(regions->db, file) : NULL;
    return path ? g_hash_table_lookup(regions->photos, path) : NULL;
}

// Where a label file cannot show its frame, the dataset has settled it.
static LabelFrame settled_frame(const IgnoredRegions *regions, const char *file)
{
    const Photo *stored = stored_photo(regions, file);
    g_autoptr(ReviewPhoto) photo =
        stored ? db_review_photo(regions->db, stored->id, false, &(Error){0}) : NULL;
    return photo && photo->as_stored ? FRAME_STORED : FRAME_UPRIGHT;
}

// The photo is opened only for its rotation, and only if there is a region to place on it.
static void take_labels(IgnoredRegions *regions, const char *file, Labels *labels, GArray *truths,
                        GArray *boxes)
{
    bool any = false;
    for (guint i = 0; i < labels->boxes->len; i++)
        any |= is_region(regions, &g_array_index(labels->boxes, LabelBox, i));
    if (!any)
        return;
    g_auto(Image) image = {0};
    PhotoInfo info;
    Error cause;
    if (!photo_load(file, 1, &image, &info, &cause) ||
        !labels_fit(labels, &info, settled_frame(regions, file), &cause)) {
        note_unread(regions, file, &cause);
        return;
    }
    for (guint i = 0; i < labels->boxes->len; i++) {
        const LabelBox *box = &g_array_index(labels->boxes, LabelBox, i);
        if (is_region(regions, box))
            g_array_append_val(boxes, box->box);
        else
            g_array_append_vals(truths, &(Truth){.box = box->box}, 1);
    }
}

static void take_stored(const IgnoredRegions *regions, const char *file, int width, int height,
                        GArray *truths, GArray *boxes)
{
    const Photo *photo = stored_photo(regions, file);
    if (!photo || photo->width != width || photo->height != height)
        return;
    g_array_append_vals(boxes, photo->ignored, photo->ignored_count);
    for (int i = 0; i < photo->fruit_count; i++)
        g_array_append_vals(truths, &(Truth){.box = photo->fruit[i].box}, 1);
}

int ignored_regions_drop(IgnoredRegions *regions, const char *file, int width, int height,
                         Detections *found)
{
    g_autoptr(GArray) truths = g_array_new(FALSE, FALSE, sizeof(Truth));
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    g_autoptr(Labels) labels = labels_beside(regions, file);
    if (labels)
        take_labels(regions, file, labels, truths, boxes);
    else
        take_stored(regions, file, width, height, truths, boxes);
    const int dropped = detections_drop_ignored(found, &(Sample){.truths = (Truth *)truths->data,
                                                                 .truth_count = (int)truths->len,
                                                                 .ignored = (Box *)boxes->data,
                                                                 .ignored_count = (int)boxes->len});
    regions->dropped += dropped;
    regions->photos_with_dropped += dropped > 0;
    return dropped;
}

void ignored_regions_note(const IgnoredRegions *regions)
{
    limited_notes_end(&regions->unread);
    if (regions->dropped)
        progress_note(regions->unread.progress, "Left out: %s in the regions to ignore of %s.",
                      counted(regions->dropped, "detection"),
                      counted(regions->photos_with_dropped, "photo"));
}

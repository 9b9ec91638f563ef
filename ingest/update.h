// The steps of one ingest, in order, and what they hand each other.
#pragma once

#include "base/digest.h"
#include "formats/prelabel.h"
#include "ingest/ingest.h"
#include "ingest/label_format.h"
#include "ingest/scan.h"

// What a YOLO file is read by.
typedef struct {
    const GPtrArray *names; // NULL if there is no list, or it cannot be read
    const char *lines;      // the same as text
    const char *fault;      // why the classes cannot be trusted, or NULL
    int keypoint_numbers;
    uint64_t file_hash, stamp;
    bool is_earlier; // than the list that is there now
} ClassList;

// A label file, or one image's part of a file that lists photos.
typedef struct {
    const ScannedFile *file;
    LabelFormat format;
    const ListedImage *listed; // NULL unless the format lists photos
    const char *listed_path;   // its path, with a photo's extension
    uint64_t stamp;            // of all that reading it depends on; 0 if unsure
    bool is_last_resort;       // it labels only photos that no other source does
    ClassList classes;         // for YOLO
    const char *list_fault;    // why its folder's list of pre-labels cannot be read
} LabelSource;

// A photo file that is there now.
typedef struct {
    const ScannedFile *file;
    uint64_t hash;         // 0 if it could not be decoded
    const PhotoInfo *info; // NULL likewise
    char *fault;           // and then why not
    PhotoRecord *record;   // NULL for a new photo, until it is stored
    bool is_new, moved, record_changed;

    const LabelSource *source; // NULL if it has no labels, or nobody can tell which
    char *pairing_fault;       // why nobody can
    const char *pairing_fault_path;
    bool among_other_photos; // the labels lie among other photos
} Found;

static inline bool is_settled(const Found *photo)
{
    return photo->source || photo->pairing_fault;
}

typedef struct {
    Db *db;
    Progress *progress;
    GArray *roots;
    GHashTable *renames;
    GHashTable *renames_unused; // the keys of new renames that no box has yet matched
    Scan scan;                  // its remarks grow as files turn out to belong to no photo
    GPtrArray *records;
    GHashTable *pictures;
    Found *found; // by path
    int found_count;
    GArray *sources;             // of LabelSource
    GPtrArray *lists;            // the listed images and class names that the sources borrow
    MarkerIndex *markers;        // of every list of pre-labels; NULL if there is none
    MarkerIndex *stored_markers; // of the dataset's own; likewise
    IngestChanges changes;
    bool rereads_classes;   // as in the request
    _Atomic bool unsettled; // a file could not be read, but may be next time
} Update;

// Fill `roots` and `renames` with the stored ones, as the request changes them.
bool update_load_roots(Update *update, const IngestRequest *request, Error *error);
bool update_load_renames(Update *update, const char *const *texts, Error *error);

// Fills `scan`, with a remark on each video that has not given all its frames. If the request says
// so, it saves those first, and adds their folder to `roots`.
bool update_scan(Update *update, const IngestRequest *request, Error *error);

// Fills `found`, decoding contents that are new to the dataset and storing what they show.
bool update_read_photos(Update *update, Error *error);

// Gives each of `found` that the dataset knows its record, which stays as it was stored.
void update_recognise_photos(Update *update);

// Fills `sources` from the scan.
void update_find_sources(Update *update);

// Fills `markers` and `stored_markers`, and ties each source to its folder's list.
void update_read_markers(Update *update);

// Gives each of `found` its source.
void update_pair_labels(Update *update);

// After a first pairing, which has `used` some sources: the set of those that get a photo only
// after the others have had their turn. They are untouched pre-labels that have rivals, and the
// files among those rivals that hold no labels. The caller unrefs it.
GHashTable *update_yielding_sources(Update *update, GHashTable *used);

// Remarks on the sources that are not in `used`.
void update_name_leftovers(Update *update, GHashTable *used);

// Forgets each known folder that is gone, if all its photos have turned up, with their labels.
void update_forget_moved_roots(Update *update);

// The last steps share one transaction. The first gives each new photo a record.
void update_store_photos(Update *update);
void update_store_labels(Update *update);

// The same for one photo, whose source cit-review has just written.
void update_store_edited_labels(Update *update, Found *found, const EditedLabels *edited);

// Fails if a new rename has matched no box.
bool update_check_renames(const Update *update, Error *error);

// What the steps share.

static inline uint64_t stamp_of_both(uint64_t a, uint64_t b)
{
    return a && b ? digest_number(a, b) : 0;
}

// label_origin, for the labels that were read from `source`.
LabelOrigin update_label_origin(const Update *update, const LabelSource *source,
                                const Labels *labels, const PhotoInfo *photo,
                                const GArray *earlier);

// Makes a folder of photos known, if it is not yet.
void update_add_root(Update *update, const char *file);

// Whether the request adds, drops and changes none of the stored Roots.
bool request_keeps_roots(const Db *db, const GArray *roots, const IngestRequest *request);

// Whether the path lies in a folder that --labels named.
bool update_in_label_roots(const Update *update, const char *path);

// From the innermost root that has one.
LabelFrame update_frame_given(const Update *update, const Found *found);

// The name to use for an interned one, interned too.
const char *update_class_name(Update *update, const char *written);
uint64_t update_renames_stamp(const Update *update);

// Reads a file by its stored path. The error does not name it.
GBytes *update_read_file(Update *update, const char *path, size_t max_size, Error *error);

// A source's labels, as written. The caller frees them, and unrefs `bytes`, which is NULL for a
// listed image.
Labels *update_read_labels(Update *update, const LabelSource *source, GBytes **bytes, Error *error);

// The same for a quick check: NULL if they cannot be read.
Labels *update_peek_labels(Update *update, const LabelSource *source);

// A path whose stem is that of the photo that the source names.
static inline const char *source_name(const LabelSource *source)
{
    return source->listed ? source->listed_path : source->file->path;
}

// The pairing_stem of the photo that the source names. The caller frees it.
char *source_stem(const LabelSource *source);

// Notes a file that belongs to no photo.
void update_remark(Update *update, const char *path, bool set_aside, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

// The steps of one ingest, in order, and what they hand each other.
#pragma once

#include "formats/read_labels.h"
#include "ingest/ingest.h"
#include "ingest/scan.h"

// A label file, or one image's part of a COCO file.
typedef struct {
    const ScannedFile *file;
    const CocoImage *coco;        // NULL unless the file is COCO
    uint64_t stamp;               // of all that reading it depends on; 0 if unsure
    const GPtrArray *class_names; // for YOLO; NULL if there is no list
    const char *class_names_fault;
} LabelSource;

// A photo file that is there now.
typedef struct {
    const ScannedFile *file;
    uint64_t hash;         // 0 if it could not be decoded
    const PhotoInfo *info; // NULL likewise
    char *fault;           // and then why not
    PhotoRecord *record;
    bool is_new, moved, record_changed;

    const LabelSource *source; // NULL if it has no labels, or nobody can tell which
    char *pairing_fault;       // why nobody can
    const char *pairing_fault_path;
    bool far_fetched; // the labels lie among other photos
} Found;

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
    GArray *sources;  // of LabelSource
    GPtrArray *lists; // the COCO images and class names that the sources borrow
    IngestChanges changes;
    bool reviewed;          // cit-review has just written the labels
    _Atomic bool unsettled; // a file could not be read, but may be next time
} Update;

// Fills `found`, decoding contents that are new to the dataset and storing what they show.
bool update_read_photos(Update *update, Error *error);

// Gives each of `found` its source.
void update_pair_labels(Update *update);

// After a first pairing, which has `used` some sources: the set of those that get a photo only
// after the others have had their turn. They are untouched pre-labels that have rivals, and the
// files among those rivals that hold no labels. The caller unrefs it.
GHashTable *update_yielding_sources(Update *update, GHashTable *used);

// Remarks on the sources that are not in `used`.
void update_name_leftovers(Update *update, GHashTable *used);

// The last three steps share one transaction. The first gives each of `found` its record.
void update_store_photos(Update *update);
void update_drop_moved_roots(Update *update, const GArray *earlier_remarks);
void update_store_labels(Update *update);

// Reads a file by its stored path. The error does not name it.
GBytes *update_read_file(Update *update, const char *path, size_t max_size, Error *error);

// A source's labels, as written. The caller frees them, and unrefs `bytes`, which is NULL for COCO.
Labels *update_read_labels(Update *update, const LabelSource *source, GBytes **bytes, Error *error);

// Notes a file that belongs to no photo.
void update_remark(Update *update, const char *path, bool set_aside, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

// Fills `sources` from the scan.
void update_find_sources(Update *update);

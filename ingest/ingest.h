// Brings photos and labels into the dataset, or brings them up to date.
#pragma once

#include "db/photos.h"

// Each list is NULL-terminated, and may itself be NULL. Paths open from the current folder.
typedef struct {
    const char *const *photos, *const *labels; // folders or files to know from now on
    const char *const *forget;                 // known ones to scan no more
    const char *const *renames;                // "OLD=NEW", for class names
    bool set_frame; // for `photos`, or with none of those for every known folder
    LabelFrame frame;
    bool reread_classes; // read every YOLO file by the list of class names that is there now
} IngestRequest;

static inline bool names_any(const char *const *list)
{
    return list && *list;
}

// The numbers are of photos.
typedef struct {
    int added, edited, moved, gone, returned;
    int relabelled;     // known photos whose labels were added, changed or removed
    int set_aside;      // files that are newly unusable
    const char *barren; // a path of the request that holds nothing which cit reads, or NULL
} IngestChanges;

// Fails unless one of the NULL-terminated paths holds a photo: no dataset should be made for them.
bool ingest_check_for_photos(const char *const *paths, Error *error);

// Scans every known folder and reads what is new or changed in them. It all takes effect at once
// or, after a failure or a kill, not at all, though photos that were decoded need no decoding
// again.
bool ingest(Db *db, const IngestRequest *request, IngestChanges *changes, Progress *progress,
            Error *error);

// Whether a file in the known folders is sure to differ from what the last ingest saw.
bool ingest_is_due(Db *db, bool *due, Error *error);

// Such as "3 photos new, 1 moved"; NULL if nothing changed. The caller frees it.
char *ingest_describe(const IngestChanges *changes);

// Brings photos and labels into the dataset, or brings them up to date.
//
// The files are the truth, and the database remembers what they said. A photo's state is never
// stored: the view photo_states gives it from these facts, the first that holds.
//
//     missing       its file is gone                 set and cleared by ingest
//     excluded      an exclusion is in force         by cit-screen; some end by themselves
//     broken        its photo or labels have a fault by ingest, which reads such files every time
//     unlabelled    it has no revision in force      by ingest
//     prelabelled   the revision names a model       by ingest; see annotate/prelabel/prelabel.h
//     in-progress   cit-review has marked it so      by ingest; see annotate/review/review.h
//     labelled      otherwise
//
// What always holds:
//
// 1. Ingest changes no photo and writes no label file. It only adds the frames of videos.
// 2. A photo keeps its id for good. It is recognised by path and content, then by name and content,
//    then by content, and last by path. No row of `photos` is deleted.
// 3. A revision never changes, and keeps its file's bytes. Labels that say the same add none.
// 4. A photo has at most one revision in force. A label file serves only photos of one content.
// 5. Where two files or two photos have an equal claim, the photos are broken. Nothing is guessed.
// 6. A pre-label never hides a person's labels.
// 7. Photos, labels, folders and remarks change in one transaction. Only decoded pictures are
//    committed before it, and they are keyed by content, so a kill leaves nothing half done.
// 8. One ingest runs at a time: it holds the dataset's turn.
// 9. A stamp is a digest of sizes and times. While it holds, the file is not read again. A stamp of
//    0 never holds: that of a file written a moment ago, or one that the machine failed to read.
//
// ingest/update.h has the steps.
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
    bool saves_frames;   // of the known folders' videos, as photos; otherwise they are only named
} IngestRequest;

static inline bool names_any(const char *const *list)
{
    return list && *list;
}

// The numbers are of photos.
typedef struct {
    int added, edited, moved, gone, returned;
    int relabelled;         // known photos whose labels were added, changed or removed
    int set_aside;          // files that are newly unusable
    const char *empty_path; // a path of the request that holds nothing which cit reads, or NULL
} IngestChanges;

// Fails unless one of the NULL-terminated paths holds a photo: no dataset should be made for them.
bool ingest_check_for_photos(const char *const *paths, Error *error);

// Checks the request's paths, and opens the dataset, or makes one if they hold photos, or a video
// for it to save frames of.
Db *ingest_open(const char *db_path, const IngestRequest *request, Error *error);

// Scans every known folder and reads what is new or changed in them. It all takes effect at once
// or, after a failure or a kill, not at all, though photos that were decoded need no decoding
// again.
bool ingest(Db *db, const IngestRequest *request, IngestChanges *changes, Progress *progress,
            Error *error);

// An XML file that cit-review has just written for one photo.
typedef struct {
    const char *path;    // as stored
    LabelFrame frame;    // that its boxes lie on, where it does not say
    const GArray *fruit; // of int64_t, by box: the id that it is known to have, or 0
} EditedLabels;

// Makes the file the photo's labels, with no scan and no pairing, and updates `record`.
bool ingest_edited_labels(Db *db, PhotoRecord *record, const PhotoInfo *info,
                          const EditedLabels *edited, Error *error);

// Whether a file in the known folders is sure to differ from what the last ingest saw.
bool ingest_is_due(Db *db, bool *due, Error *error);

// Such as "3 photos new, 1 moved"; NULL if nothing changed. The caller frees it.
char *ingest_describe(const IngestChanges *changes);

// Writes a model's boxes as label files for a person to correct.
//
// formats/prelabel.h has the states of a photo, and what makes labels a pre-label. Nothing here
// sets a state: this writes files, and ingest reads them.
//
// Invariants:
//
// (1) LabelImg drops whatever it does not know, so the marker is kept outside the file too. Each
//     place that formats/marker.h names is enough alone.
// (2) A file is replaced only if it is, byte for byte, what cit wrote. That is checked again just
//     before writing, since a person may be labelling all the while.
// (3) Once any file is written, the folder's list is saved and ingest runs, even after a failure.
// (4) An acceptance goes into the file where cit may write it, and else into the dataset.
// (5) A round of picks is stored last, so a failed command has picked nothing.
#pragma once

#include "db/dataset.h"
#include "experiment/runs/weights.h"
#include "formats/marker.h"
#include "model/sample.h"

// Nobody could correct all the boxes that score less.
#define LEAST_PRELABEL_THRESHOLD 0.01

typedef struct {
    const char *db_path;
    GPtrArray *paths; // as photos_at takes them
    const char *out;  // the folder for the files; NULL is beside the photos
    ModelChoice model;
    const char *device;
    const char *class_name; // for every box; may be NULL

    int next;      // how many photos to pick; 0 is all of them
    Subset subset; // that the picks should fall in, or SUBSET_NONE
    bool any_part; // picks of a subset may join val and test too
    uint64_t seed;
} PrelabelRequest;

// A model's choice of photos is no fair sample.
static inline bool picks_join_train_only(const PrelabelRequest *request)
{
    return request->subset != SUBSET_NONE && !request->any_part;
}

// A photo, and the file that its pre-label goes to.
typedef struct {
    const Photo *photo;
    char *path, *file;          // as stored, and to open
    Detections found;           // as written
    const char *const *classes; // by their class_index; borrowed
    bool written;
    Marker marker;     // once written
    double likelihood; // of the subset that it was picked for; else NaN
} Draft;

// An empty list of Drafts that owns their contents.
GArray *drafts_new(void);

typedef struct {
    Db *db;
    Dataset *dataset; // as it was before the files were written
    ChosenModel chosen;
    double threshold; // of the boxes that are written
    GStrv classes;    // of the drafts that keep no class of their own
    GArray *drafts;   // those that were written; picks come best first
    int set_aside;    // photos that could not be given a file, which were noted
    int round;        // of picks; 0 without them
} Prelabelling;

void prelabelling_clear(Prelabelling *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prelabelling, prelabelling_clear)

// For both, `job` starts zeroed.

// Pre-labels the photos that have no labels, or only a pre-label that is as cit wrote it. Paths
// that the dataset does not know are ingested first.
bool prelabel_run(const PrelabelRequest *request, Prelabelling *job, Progress *progress,
                  Error *error);

// Accepts the photos under the request's paths that are prelabelled or in progress. `drafts` lists
// them, without boxes.
bool prelabel_accept(const PrelabelRequest *request, Prelabelling *job, Progress *progress,
                     Error *error);

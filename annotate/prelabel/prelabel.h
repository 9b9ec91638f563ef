// Writes a model's boxes as label files for a person to correct.
#pragma once

#include "db/dataset.h"
#include "formats/marker.h"
#include "model/sample.h"
#include "experiment/runs/weights.h"

typedef struct {
    const char *db_path;
    GPtrArray *paths; // as photos_at takes them
    const char *out;  // the folder for the files; NULL is beside the photos
    ModelChoice model;
    const char *device;
    const char *class_name; // for every box; may be NULL

    int next;      // how many photos to pick; 0 is all of them
    Subset subset; // that the picks should fall in, or SUBSET_NONE
    bool at_random;
    uint64_t seed;
} PrelabelRequest;

// A photo, and the file that its pre-label goes to.
typedef struct {
    Photo *photo;
    char *path, *file;          // as stored, and to open
    Detections found;           // as written
    const char *const *classes; // by their class_index; borrowed
    bool written;
    Marker marker;            // once written
    double doubt, likelihood; // why it was picked; NaN where that played no part
} Draft;

// An empty list of Drafts that owns their contents.
GArray *drafts_new(void);

typedef struct {
    Db *db;
    Dataset *dataset; // as it was before the files were written
    ChosenModel chosen;
    GStrv classes;  // of the drafts that keep no class of their own
    GArray *drafts; // those that were written; picks come best first
    int set_aside;  // photos that could not be given a file, which were noted
    int round;      // of picks; 0 without them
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

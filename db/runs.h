// Runs: what each was asked to do, what it was shown and what it found. Functions that return
// nothing write inside the caller's transaction, and db_commit reports their failure.
#pragma once

#include "db/dataset.h"
#include "image/decode.h"

// What training has made of a run so far.
typedef struct {
    const char *version, *device; // of the cit that trained it last; NULL before that
    int epochs, best_epoch;
    double map50, map50_95; // of the best epoch, on val; NaN if there are none
} RunOutcome;

typedef struct {
    int64_t id;
    const char *name;
    bool imported, finished;
    bool built_in;         // it is the starter model, which is not stored and has an id of 0
    bool chosen;           // by the user, as the current run
    int64_t split;         // 0 if there was none
    const char *source;    // the weights it began from, or the imported file; opens from here
    bool starter;          // it began from the built-in model
    uint64_t start_digest; // of the model that it began from; 0 if none or unknown
    Subset subset;
    int fold;            // it validates on this one and trains on the others; 0 is train and val
    bool self_training;  // it may learn from unlabelled photos
    int pseudo_labelled; // how many it did, once it has finished
    const char *asked, *settled; // the other settings, as JSON; see run_settings()
    RunOutcome outcome;
    const char *slurm_job, *slurm_options; // as the table holds them; NULL if never submitted
    const char *study, *study_kind, *arm;  // NULL outside a study
    const char *out;                       // where a copy of the best weights goes; opens from here
    const char *const *classes;            // NULL-terminated
    const char *const *classes_now;        // the same after any --rename-class; filled by loading
    GPtrArray *owned;                      // what a loaded run's pointers lead to
} Run;

// Stores the run and its classes, and gives its id.
int64_t run_add(Db *db, const Run *run);
// `points` are of RunPoint, and replace any from their first epoch on.
void run_update(Db *db, int64_t run, const char *settled, const RunOutcome *outcome,
                const GArray *points);
void run_finish(Db *db, int64_t run, int pseudo_labelled);
void run_set_job(Db *db, int64_t run, const char *slurm_job, const char *slurm_options);
void run_remove(Db *db, int64_t run);

// Makes it the current run until another is chosen. NULL leaves that to cit again.
void run_set_chosen(Db *db, const Run *run);

// A study's runs and the starter are found only by name, or if they were chosen.
typedef enum {
    RUN_NAMED,
    // The chosen one; else the last to finish on all of train; else the last imported.
    RUN_CURRENT,
    RUN_UNFINISHED, // the newest that can be resumed
    RUN_TRAINED,    // the newest that was not imported
} RunChoice;

// Sets `*run` to NULL if there is no such run. `name` is for RUN_NAMED, in any letter case.
bool run_find(Db *db, RunChoice choice, const char *name, Run **run, Error *error);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

// The study's Run pointers, arm by arm; none if there is no such study. The caller unrefs them.
GPtrArray *runs_of_study(Db *db, const char *study, Error *error);

// Every stored Run, oldest first. The caller unrefs them.
GPtrArray *runs_all(Db *db, Error *error);

// Every run's name, oldest first, joined by commas. The caller frees it.
char *run_names(Db *db, Error *error);

typedef struct {
    Part part;
    int64_t revision;
    int64_t photo; // this and `hash` follow from the revision
    uint64_t hash;
} RunSample;

void run_add_sample(Db *db, int64_t run, int position, Part part, int64_t revision);
// The RunSample of each position, in order. The caller unrefs them.
GArray *run_load_samples(Db *db, int64_t run, Error *error);

typedef struct {
    int epoch;
    double seconds, box_loss, object_loss, class_loss, map50, map50_95;
} RunPoint;

// The RunPoint of each validation, in order. The caller unrefs them.
GArray *run_load_points(Db *db, int64_t run, Error *error);

typedef struct {
    Box box; // on the upright photo
    double score;
    double class_index; // into the run's classes
} RunBox;

// What a run found in one photo.
typedef struct {
    int64_t photo;
    uint64_t hash;    // of the content that it was shown
    int64_t revision; // the labels in force at the time
    bool trained_on;
    int tie_rank; // photos' equal scores rank by this, then by path
    const RunBox *boxes;
    int box_count;
    const char *computed_in; // the network's precision; NULL if imported
    bool outdated;           // an older cit stored it; filled by loading
} RunPhoto;

// Replaces what the run found in an earlier version of the photo.
void run_add_photo(Db *db, int64_t run, const RunPhoto *photo);

// Calls `visit` for each photo that the run was shown. Its boxes last only for the call.
bool run_visit_photos(Db *db, int64_t run, void (*visit)(const RunPhoto *photo, void *context),
                      void *context, Error *error);

// A run's counts are the boxes that cit-detect gives at some threshold. `own` says that it is the
// weights' own. Of `photo`, the labels, `trained_on` and `tie_rank` are not kept.
void run_add_count(Db *db, int64_t run, double threshold, bool own, const RunPhoto *photo);
bool run_visit_counts(Db *db, int64_t run, double threshold,
                      void (*visit)(const RunPhoto *photo, void *context), void *context,
                      Error *error);

// For a picture that was read as stored, and is now turned: cit's own runs forget it, to detect
// again, and imported detections turn with it.
void runs_turn_picture(Db *db, uint64_t hash, const PhotoInfo *upright);

// The weights' own threshold, or NaN if nothing has been counted at it.
bool run_own_threshold(Db *db, int64_t run, double *threshold, Error *error);

// Trains a detector on samples.
#pragma once

#include "model/device.h"
#include "model/sample.h"
#include "model/train/recipe.h"

#include <signal.h>

// In the run's folder. Both load as models; the second also holds the state to resume from.
#define TRAIN_BEST_FILE "best.safetensors"
#define TRAIN_LAST_FILE "last.safetensors"
// Their names have this until they are whole, so that what a kill leaves is known to be cit's.
#define TRAIN_DRAFT_MARK ".cit-draft"

// What progress calls the steps of a run.
#define TRAIN_TASK "Training"

enum { TRAIN_MAX_BATCH = 1024 };

// What the user chose. Zero and NULL mean "choose for me", and training says what it chose.
typedef struct {
    const char *model;    // "n" or "s"
    const char *backbone; // "nextvit" or "cspdarknet"
    bool no_gcfm;
    const char *recipe;  // "default" or "paper"
    const char *weights; // a cit model or timm's Next-ViT to start from
    bool starter;        // start from the built-in model; with no `weights` either, from scratch
    double minutes;      // of wall time; with `epochs`, whichever ends first
    int epochs;
    int steps; // a budget that does not depend on the number of photos; the first to end wins
    int size;  // the longer side of a photo as the network sees it
    int crop;  // the side of a training picture, if less than `size`
    int batch; // photos a step
    uint64_t seed;
} TrainSettings;

typedef struct {
    int epoch; // whole epochs done
    double seconds;
    double box_loss, object_loss, class_loss; // means since the previous point
    double map50, map50_95;                   // on val; NaN where there is none
} TrainPoint;

// What the best weights are chosen by.
static inline double train_fitness(const TrainPoint *point)
{
    return 0.1 * point->map50 + 0.9 * point->map50_95;
}

typedef struct {
    TrainSettings settings;
    const char *const *classes; // NULL-terminated
    const Sample *train, *val;
    int train_count, val_count; // val may be empty
    const char *folder;         // exists; receives the two files
    // Carries on from the folder's last checkpoint, or from the start if there is none yet. The
    // settings, classes and samples must be those that the run began with.
    bool resume;
    const volatile sig_atomic_t *interrupt; // once set, training saves and returns; may be NULL
    Progress *progress;
    // Called once every setting is chosen, before the first step; may be NULL.
    bool (*started)(const TrainSettings *settled, void *context, Error *error);
    // Called after each validation; may be NULL. A resumed run may repeat an epoch.
    void (*record)(const TrainPoint *point, bool best, void *context);
    void *record_context;
    // What `train` was taken from, if anything. Runs on parts of it get the same anchors, warm-up
    // and validations, since these follow the whole.
    const Sample *whole;
    int whole_count;
    const GArray *fingerprints; // of the photos of `train`, for the weights to keep; may be NULL
    // Photos with no truths, for self-training. None may show the fruit of a val or test photo.
    const Sample *unlabelled;
    int unlabelled_count;
    bool leaves_time;     // a run on the clock ends a little early, for the caller's own checks
    const Recipe *recipe; // the one that the settings name, with changes; NULL for none
} TrainJob;

typedef struct {
    bool finished;         // false: interrupted, and it can be resumed
    TrainSettings settled; // with the choices filled in; its strings are static or the job's
    TrainPoint best;
    int epochs;          // done
    double seconds_left; // of its minutes; INFINITY where there is no clock
    double photos_per_second;
    int pseudo_labelled; // the unlabelled photos that it learnt from
} TrainResult;

// The gap in fitness that chance could explain, with so many fruit in val: 0.02 with 225.
double train_chance_margin(int fruit);

// Checks the settings alone, before anything is stored. Wrong ones are ERROR_USAGE.
bool train_check_settings(const TrainSettings *settings, Error *error);

// Whether the settings ask for the network that the starter model is, by the default recipe.
bool train_suits_starter(const TrainSettings *settings);

// A loss that is not finite is a failure, which leaves the last good files in place.
bool train(Device *device, const TrainJob *job, TrainResult *result, Error *error);

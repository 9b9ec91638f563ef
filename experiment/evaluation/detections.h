// What a run found in the dataset's photos: read from the store, or detected and then stored.
#pragma once

#include "db/runs.h"
#include "model/device.h"
#include "model/model.h"
#include "model/sample.h"

// Its detections are in the dataset's classes.
typedef struct {
    const Photo *photo;
    bool wanted; // set by the caller
    bool detected, trained_on;
    int tie_rank;
    int64_t revision; // of the labels in force when it was detected
    Detections found; // for AP
    bool is_counted;
    Detections counted; // what cit-detect gives
} PhotoDetections;

typedef struct {
    // Borrowed, and set by the caller.
    Db *db;
    const Dataset *dataset;
    const Run *run;
    const char *device_name;
    Precision precision; // any but PRECISION_AUTO detects afresh and stores nothing
    Progress *progress;

    int *classes; // the dataset's index for each of the run's, or -1
    bool merges_classes;
    bool has_weights;
    int outdated; // photos whose detections an older cit made, and no weights can make again
    PhotoDetections *of_photo;
    char *computed_in, *counted_in; // the network's precision; NULL if imported
    Model *model;                   // loaded on first use
} RunDetections;

// Fills in the rest of what the caller has set.
void run_detections_init(RunDetections *detections);
void run_detections_clear(RunDetections *detections);

// Fills in `found` for those that are wanted, from the store.
bool run_detections_load(RunDetections *detections, Error *error);

// The same, and then detects in the rest, by default in floats.
bool run_detections_gather(RunDetections *detections, Error *error);

// The threshold that cit-detect takes for this run. NaN if it was imported, or has lost its weights
// before anything was counted.
bool run_detections_own_threshold(RunDetections *detections, double *threshold, Error *error);

// Fills in `counted` for those that are detected, by the very call that cit-detect makes, so that
// classes, precision and scale are the same. `own` says that the threshold is the weights' own.
bool run_detections_count(RunDetections *detections, double threshold, bool own, Error *error);

// For those still not counted, takes each fruit of `found` under its best class. That serves every
// threshold, and needs no weights.
void run_detections_count_from_found(RunDetections *detections);

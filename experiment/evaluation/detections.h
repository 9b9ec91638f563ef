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
} Sighting;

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
    Sighting *of_photo;
    char *computed_in, *counted_in; // the network's precision; NULL if imported
    Model *model;                   // loaded on first use
} Sightings;

// Fills in the rest of what the caller has set.
void sightings_init(Sightings *sightings);
void sightings_clear(Sightings *sightings);

// Fills in `found` for those that are wanted, from the store.
bool sightings_load(Sightings *sightings, Error *error);

// The same, and then detects in the rest, by default in floats.
bool sightings_gather(Sightings *sightings, Error *error);

// The threshold that cit-detect takes for this run. NaN if it was imported, or has lost its weights
// before anything was counted.
bool sightings_own_threshold(Sightings *sightings, double *threshold, Error *error);

// Fills in `counted` for those that are detected, by the very call that cit-detect makes, so that
// classes, precision and scale are the same. `own` says that the threshold is the weights' own.
bool sightings_count(Sightings *sightings, double threshold, bool own, Error *error);

// For those still not counted, takes each fruit of `found` under its best class. That serves every
// threshold, and needs no weights.
void sightings_count_from_found(Sightings *sightings);

// What a run found in the dataset's photos: read from the store, or detected and then stored.
#pragma once

#include "db/runs.h"
#include "model/device.h"
#include "model/sample.h"

typedef struct {
    const Photo *photo;
    bool wanted; // set by the caller
    bool detected, trained_on;
    int tie_rank;
    int64_t revision; // of the labels in force when it was detected
    Detections found; // in the dataset's classes
} Sighting;

// It borrows the dataset and the run.
typedef struct {
    const Dataset *dataset;
    const Run *run;
    int *classes; // the dataset's index for each of the run's, or -1
    Sighting *of_photo;
    char *computed_in; // the network's precision; NULL if imported
} Sightings;

Sightings sightings_new(const Dataset *dataset, const Run *run);
void sightings_clear(Sightings *sightings);

// Fills in those that are wanted, as far as it can. PRECISION_AUTO takes the stored detections,
// and makes the rest in floats. Any other detects afresh and stores nothing.
bool sightings_gather(Db *db, Sightings *sightings, const char *device, Precision precision,
                      Progress *progress, Error *error);

// Picks the photos that are not worth labelling, from what ingest measured.
#pragma once

#include "db/exclusions.h"
#include "db/splits.h"

// In the units of Quality.
typedef struct {
    double min_sharpness, min_highlights;
    double max_blown, max_shadows; // a washed-out photo is above both; one with much sky is not
} Thresholds;

// Thresholds that suit the dataset. Every photo counts, so screening does not move them.
Thresholds screen_thresholds(const Dataset *dataset);

typedef struct {
    Thresholds thresholds;
    unsigned kinds;      // a bit for each ExclusionKind to look for
    bool judge_labelled; // blur and exposure exclude labelled photos too
    const bool *spared;  // for each of the dataset's photos: it is not to be set aside
} ScreenRules;

// The Exclusions, in the dataset's order; the caller unrefs them. `passed_over` counts the labelled
// photos that only their labels saved.
GArray *screen_photos(const Split *split, const ScreenRules *rules, int *passed_over);

// An empty array of Exclusions, which frees their reasons.
GArray *exclusions_new(void);

// Each block's fruit and their weight: the hand counts, and the fit's predictions for the rest.
#pragma once

#include "count/harvest/fit.h"
#include "count/harvest/survey.h"

// With its 95% interval. All are NaN where there is none.
typedef struct {
    double value, low, high;
} Amount;

typedef struct {
    double trees, hand_counts, camera;
    Amount fruit, kg;
    double more_to_halve; // hand counts that would halve the interval; NaN if none would
} Yield;

typedef struct {
    const Survey *survey;
    Fit *fit;
    Yield *blocks; // a block that has no line of the fit has no fruit, and then nor has `all`
    Yield all;
    const Plot *outlier; // whose hand count looks like a slip, or NULL
    double outlier_expected;
    const Plot *beyond; // the most loaded, if far above any that was counted by hand; else NULL
    const SurveyedBlock *unlike; // whose mean load lies outside those counted by hand, or NULL
} Harvest;

// Every input has its tally. Refuses hand counts that are unrelated to the camera's. It borrows the
// survey, and gives the orchard's plots their predictions.
Harvest *harvest_new(const Survey *survey, Error *error);
void harvest_free(Harvest *harvest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harvest, harvest_free)

// A sentence about the outlier, or "". The caller frees it.
char *harvest_outlier_words(const Harvest *harvest);

// The regression of hand counts on camera counts, as parallel lines:
//
//     hand = intercept[line] + slope * camera + noise
//
// Blocks hide their fruit to different degrees, so each may have a line of its own. The slope is by
// weighted least squares, as the noise grows with the count. Each line passes through the mean of
// its own pairs, so a total stays right where the true relation is curved, or has another slope.
#pragma once

#include <glib.h>

typedef struct {
    int line;
    double camera, hand;
} Pair;

typedef struct Fit Fit;

// It copies the pairs. A line without pairs predicts NaN. NULL if the camera counts differ within
// no line, or leave no degree of freedom.
Fit *fit_new(const Pair *pairs, int count, int lines);
void fit_free(Fit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fit, fit_free)

typedef struct {
    double slope;
    int freedom;
    double correlation; // within the lines
    // The mean absolute error for a pair that the fit has not seen, and as a fraction of its count.
    double left_out_error, left_out_fraction;
} FitSummary;

FitSummary fit_summary(const Fit *fit);

// Some trees of one line, and the sum of their camera counts.
typedef struct {
    double trees, camera;
} Stand;

double fit_predict(const Fit *fit, int line, Stand stand);

// The variance of those trees' true fruit about the true line.
double fit_noise(const Fit *fit, int line, Stand stand);

// The variance that the fit's own error gives to a sum of predictions. There is a Stand for each
// line.
double fit_variance(const Fit *fit, const Stand *stands);

// The index of a pair that is far from what the others predict, as after a slip in typing, or -1.
int fit_outlier(const Fit *fit, double *expected);

// A pass shows one photo to the network at one size. These weigh a photo's passes and join them.
#pragma once

#include "model/contents.h"
#include "model/detect/detector.h"
#include "model/trained_scale.h"

// In log odds from the threshold, which suits any head's scores.
#define FAINT_MARGIN (-1.0)
#define SURE_MARGIN 2.0
// Less than this shows nothing.
#define WEAK_EVIDENCE 1.0

// A detection under its best class, and how far it speaks for or against its pass.
typedef struct {
    Detection detection;
    double margin; // the log odds of its score less those of the model's threshold, with a limit
    double side;   // in the network's pixels
    double weight;
} PassDetection;

typedef struct {
    PhotoScale scale;
    Detections found; // owned
    GArray *findings; // of PassDetection; NULL until weighed
    double evidence;  // the sum of their weights
    double quality;   // their mean, which peaks at the right scale
    bool is_weak;     // with every faint finding against it, nothing shows its scale to be right
    double side;      // of the typical finding; 0 if there is none
} Pass;

// What a model knows of its own detections.
typedef struct {
    TrainedScale trained;
    double threshold;
    int classes;
} ScalePrior;

// Passes are weighed by their detections from this score up, which is under the threshold.
double faint_score(double threshold);

// Above this side, in the network's pixels, a detection is larger than the fruit in training were.
double oversize_side(const ScalePrior *prior);

// Weighs a pass of a photo whose longer side is `photo_side`. If it is `nearer` than the model's
// own scale, it loses its detections wherever they speak against it.
void pass_weigh(Pass *pass, const ScalePrior *prior, int photo_side, bool nearer);
void pass_clear(Pass *pass);

// The detections of pass `main`, with the fruit of the others that were too large or too small for
// it. The passes are weighed and ordered by size. The result is best first. `*nearest` becomes the
// last pass that gave any.
Detections passes_join(const Pass *passes, int count, int main, const ScalePrior *prior,
                       int *nearest);

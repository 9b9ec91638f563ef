// Which passes a photo gets: at what sizes, and in what tiles, it is shown to the network.
#pragma once

#include "model/detect/passes.h"

enum { MOST_PASSES = 16, AUGMENTING_PASSES = 2 };

// A network finds fruit over a range of about this factor.
enum { SWEEP_STEP = 3 };
// Sizes within this factor show the same fruit.
#define SAME_SIZE 1.3

// What a pass needs, as a factor and in addition, to displace the best so far.
#define CLEAR_GAIN 1.25
#define CLEAR_EVIDENCE 1.5
// With a lower quality, a pass is probably too near.
#define POOR_QUALITY 0.35

typedef struct {
    PhotoScale scale;
    bool mirrored;
    bool augments; // it is to be averaged with the best pass
} PassPlan;

// The same for all photos of a run.
typedef struct {
    PhotoScale own; // the model's
    ScalePrior prior;
    DetectOptions options;
} SearchRules;

// One photo's. Clear it once it is no longer needed.
typedef struct {
    const SearchRules *rules;
    int width, photo_side;    // of the photo: across, and its longer side
    Pass passes[MOST_PASSES]; // by size
    int count;
    Detections augmented[AUGMENTING_PASSES];
    int augmented_count;
} Search;

// By how much a photo is best scaled if the training photos were pieces of its like; 0 if unknown.
double search_expected_zoom(const TrainedScale *trained, int own_size);

// The options to run each pass with, and the first pass of every photo.
DetectOptions search_pass_options(const SearchRules *rules);
PhotoScale search_first_scale(const SearchRules *rules);

// Records a pass, and takes what it found.
void search_add(Search *search, PassPlan plan, Detections found);

// The pass to make next; its size is 0 if none is needed, and may be over MAX_SIZE if the user's
// tiles ask for that.
PassPlan search_next_pass(const Search *search);

// About how many pixels the network will see of a photo of this shape, in all passes and tiles.
double search_likely_pixels(const SearchRules *rules, int width, int height);

// Sets the result's `found`, `size` and `tile` from the passes.
void search_conclude(Search *search, PhotoResult *result);
void search_clear(Search *search);

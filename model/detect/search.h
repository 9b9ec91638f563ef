// Which passes a photo gets: at what sizes, and in what tiles, it is shown to the network.
#pragma once

#include "model/detect/passes.h"

enum { MOST_PASSES = 16, AUGMENTING_PASSES = 2 };

typedef struct {
    PhotoScale scale;
    bool mirrored;
    bool augments; // it is to be averaged with the best pass
} PassPlan;

// The same for all photos of a run.
typedef struct {
    PhotoScale own; // the model's
    Yardstick yardstick;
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

// The options to run each pass with, and the first pass of every photo.
DetectOptions search_pass_options(const SearchRules *rules);
PhotoScale search_first_scale(const SearchRules *rules);

// Records a pass, and takes what it found.
void search_add(Search *search, PassPlan plan, Detections found);

// The pass to make next; its size is 0 if none is needed, and may be over MAX_SIZE if the user's
// tiles ask for that.
PassPlan search_next_pass(const Search *search);

// Sets the result's `found`, `size` and `tile` from the passes.
void search_conclude(Search *search, PhotoResult *result);
void search_clear(Search *search);

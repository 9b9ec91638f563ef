// How a network is trained: the paper's way, and the way that measures best.
#pragma once

#include "model/graph/graph.h"
#include "model/maths/update.h"

#include <stdint.h>

typedef struct {
    double mosaic_until;           // fraction of the run with four photos a picture; one after that
    double scale, shift;           // the zoom is 1 +- scale; the shift +- this fraction of the side
    double hue, saturation, value; // each is multiplied by 1 +- this
    double octaves;                // the zoom is also multiplied by 2 to the power of +- this
    double tone;                   // so are gamma and, less, contrast and each colour's gain
    bool no_flip;
} Augmentation;

typedef struct {
    const char *name;
    const char *model;  // when the user names none
    bool keeps_anchors; // a new network gets the paper's head, whichever model it is
    int size, epochs;   // 0: to suit the labels and the device
    int batch;
    int update_photos; // gradients are summed over about this many photos; 0 is one batch
    Optimiser optimiser;
    double muon_step; // for model n: the root mean square of a matrix's step, in units of `rate`
    double rate, final_rate_fraction, momentum, weight_decay;
    double fine_tuning_rate;           // for a start from trained weights; 0 is the same as `rate`
    int warm_up_epochs, warm_up_steps; // whichever is longer
    double warm_up_bias_rate, warm_up_momentum; // where they start from
    // The moving average's decay rises to its limit as 1 - exp(-updates / ramp). With no ramp, it
    // rises so that the average spans a tenth of the updates so far.
    double average_decay, average_ramp;
    double box_gain, object_gain, class_gain; // of a head with anchors
    struct {
        double box, object, classes;
    } loss_factors; // on the gains of either head
    Augmentation augmentation;
    int validations; // in a run; 0 is one an epoch
} Recipe;

// NULL if there is none of this name. A NULL name is the default.
const Recipe *recipe_named(const char *name);

// Sets the loss's gains, which follow the number of classes and the side of the input.
void recipe_set_gains(const Recipe *recipe, int side, Head *head);

// The learning rate after the warm-up.
double recipe_peak_rate(const Recipe *recipe, bool fine_tuning);

bool recipe_uses_muon(const Recipe *recipe, const char *model);

// Where a run stands.
typedef struct {
    double done;    // fraction of the run
    double warm_up; // fraction of the warm-up
    int64_t updates;
    int batch;
    bool fine_tuning;
} Moment;

// Batches whose gradients go into the next update.
int recipe_batches_per_update(const Recipe *recipe, Moment moment);

// Of Matrix: what Muon steps, or nothing where the recipe's own optimiser does. The caller unrefs
// it.
GArray *recipe_matrices(const Recipe *recipe, const char *model, const Graph *params);

// It borrows `matrices`, which may be NULL.
UpdateStep recipe_update(const Recipe *recipe, Moment moment, const GArray *matrices);

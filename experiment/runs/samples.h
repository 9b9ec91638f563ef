// The dataset's photos as the model takes them.
#pragma once

#include "db/dataset.h"
#include "image/fingerprint.h"
#include "model/model.h"
#include "model/sample.h"

// Whether it is labelled, and in the part. PART_NONE stands for any.
static inline bool labelled_in(const Photo *photo, Part part)
{
    return photo->state == STATE_LABELLED && (part == PART_NONE || photo->part == part);
}

// How many of its fruit are not difficult.
int photo_targets(const Photo *photo);

// Test, unless the split was made without one.
Part part_to_score(const Dataset *dataset);

// The classes that the labels use, NULL-terminated. The caller frees the array, but not the names.
const char **classes_in_use(const Dataset *dataset);

// `fruit` is the photo's own, or an earlier revision's. `classes` turns the dataset's class indices
// into the model's; NULL keeps them.
void samples_add(GArray *samples, const Photo *photo, const Fruit *fruit, int fruit_count,
                 const int *classes);

// Adds the Fingerprint of each of the samples, which are photos of the dataset.
bool samples_add_fingerprints(const Dataset *dataset, const GArray *samples, GArray *fingerprints,
                              Error *error);

// For each of the dataset's photos, whether train holds a copy of it, resized or not. Train is its
// labelled photos, the RunSample that `pinned` has in train, and the photos that `weights` trained
// on; those two may be NULL. `near` is as in Duplicates. The caller frees the result.
bool *copies_in_train(const Dataset *dataset, const int *near, const GArray *pinned,
                      const Model *weights);

// The dataset's photos as the model takes them.
#pragma once

#include "db/splits.h"
#include "image/fingerprint.h"
#include "model/model.h"
#include "model/sample.h"

// Test, unless the split was made without one.
Part part_to_score(const Split *split);

// The classes that the labels use, NULL-terminated. The caller frees the array, but not the names.
const char **classes_in_use(const Dataset *dataset);

// With the photo's regions to ignore. `classes` turns the dataset's class indices
// into the model's; NULL keeps them.
void samples_add(GArray *samples, const Photo *photo, const Fruit *fruit, int fruit_count,
                 const int *classes);

// The photo with the fruit and the regions of an earlier revision.
bool samples_add_revision(GArray *samples, const Dataset *dataset, const Photo *photo,
                          int64_t revision, const int *classes, Error *error);

// Adds the Fingerprint of each of the samples, which are photos of the dataset.
bool samples_add_fingerprints(const Dataset *dataset, const GArray *samples, GArray *fingerprints,
                              Error *error);

// For each of the dataset's photos, whether train holds a copy of it, resized or not. Train is its
// labelled photos, the RunSample that `pinned` has in train, and the photos that `weights` trained
// on; those two may be NULL. `near` is as in Duplicates. The caller frees the result.
bool *copies_in_train(const Split *split, const int *near, const GArray *pinned,
                      const Model *weights);

// The dataset's photos as the model takes them.
#pragma once

#include "db/dataset.h"
#include "model/sample.h"

// An empty array of Sample that owns their truths, and borrows their paths from the dataset.
GArray *samples_new(void);

// `fruit` is the photo's own, or an earlier revision's. `classes` turns the dataset's class indices
// into the model's; NULL keeps them.
void samples_add(GArray *samples, const Photo *photo, const Fruit *fruit, int fruit_count,
                 const int *classes);

// For each of the dataset's photos, whether train holds a copy of it, resized or not. Train is its
// labelled photos and the RunSample that `pinned` has in train, if that is not NULL. The caller
// frees the result.
bool *copies_in_train(const Dataset *dataset, const GArray *pinned);

// The steps of loading a dataset that bring its estimates and subsets up to date.
#pragma once

#include "db/dataset.h"

// Estimates and stores the fractions of labels that are new since the last call, and gives every
// photo that has labels its `subset`.
bool estimate_all(Dataset *dataset, Progress *progress, Error *error);

// The same, but it waits for the occlusion estimator only to give subsets to photos in the
// `needed_states`, a bit for each. Others are estimated if that takes a moment. The fractions of
// the rest are unknown, and they have SUBSET_NONE wherever an estimate could change it.
bool estimate_as_needed(Dataset *dataset, unsigned needed_states, Progress *progress, Error *error);

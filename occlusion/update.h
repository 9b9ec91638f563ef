// Keeps the computed shares and subsets up to date.
#pragma once

#include "db/dataset.h"

// Estimates and stores the shares of labels that are new since the last call, and gives every
// photo that has labels its `subset`. `dataset` comes from dataset_load and is updated in place.
bool tag_update(Db *db, Dataset *dataset, Progress *progress, Error *error);

// As tag_update, but waits for the occlusion estimator only to give the `needed` Photos, which may
// be NULL, their subsets. Others are estimated if that takes a moment; `put_off` counts the rest.
// Their occlusion is unknown, and they have SUBSET_NONE wherever an estimate could change it.
bool tag_as_needed(Db *db, Dataset *dataset, const GPtrArray *needed, int *put_off,
                   Progress *progress, Error *error);

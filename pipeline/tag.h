// Keeps the computed shares and subsets up to date.
#pragma once

#include "annotate/given.h"
#include "db/filter.h"

// Estimates and stores the shares of labels that are new since the last call, and gives every
// photo that has labels its `subset`. `dataset` comes from dataset_load and is updated in place.
bool tag_update(Db *db, Dataset *dataset, Progress *progress, Error *error);

// As tag_update, but waits for the occlusion estimator only to give the `needed` Photos, which may
// be NULL, their subsets. Others are estimated if that takes a moment; `put_off` counts the rest.
// Their occlusion is unknown, and they have SUBSET_NONE wherever an estimate could change it.
bool tag_as_needed(Db *db, Dataset *dataset, const GPtrArray *needed, int *put_off,
                   Progress *progress, Error *error);

// What the user asked of cit-tag.
typedef struct {
    GPtrArray *tables;      // paths of CSV files
    GPtrArray *assignments; // "KEY=VALUE", for the photos that are picked
    double hidden_from, severe_above, severe_fraction; // see Settings; 0 keeps the stored one
} TagRequest;

// The photos under `paths` (files or folders; none for all) that pass the filter. The caller unrefs
// the array. A path that holds no photo of the dataset is an error.
GPtrArray *tag_pick_photos(const Db *db, const Dataset *dataset, const GPtrArray *paths,
                           const PhotoFilter *filter, Error *error);

// Stores all of the request or none of it. `dataset` gets the new shares, subsets and
// settings, but not the new tags.
bool tag_apply(Db *db, Dataset *dataset, const TagRequest *request, const GPtrArray *picked,
               TagChanges *changes, Progress *progress, Error *error);

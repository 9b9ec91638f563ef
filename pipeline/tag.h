// Keeps the computed shares and subsets up to date.
#pragma once

#include "db/dataset.h"

// Estimates and stores the shares of labels that are new since the last call, and gives every
// photo that has labels its `subset`. `dataset` comes from dataset_load and is updated in place.
bool tag_update(Db *db, Dataset *dataset, Progress *progress, Error *error);

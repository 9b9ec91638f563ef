// A split that the user brings along.
#pragma once

#include "db/dataset.h"

// `from` is a folder with lists named train, val (or valid) and test, or with folders so named, or
// a table with the columns photo and split. Sets `parts`, by photo, to what it says or PART_NONE,
// and counts in `skipped` the names that fit no photo or several.
bool split_given_read(const Db *db, const Dataset *dataset, const char *from, Part *parts,
                      int *skipped, Progress *progress, Error *error);

// The outermost folder of a part on a photo's path decides: train/images, or images/train.
Part part_of_folders(const char *path);

// The length of the folders that start every photo's path, with their last slash.
size_t folders_in_common(const Dataset *dataset);

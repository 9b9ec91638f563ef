// The photos that the paths on a command line stand for.
#pragma once

#include "db/dataset.h"

// The Photo pointers, in the dataset's order; the caller unrefs the array. A path is a photo, its
// label file, a folder of either, or one of cit-prelabel's links or folders of links. No paths at
// all stand for every photo. A path that stands for none is an error, unless it is one of the other
// files that a shell's * names.
GPtrArray *photos_at(const Db *db, const Dataset *dataset, const GPtrArray *paths, Error *error);

// Whether the path is a folder, or has a photo's name.
bool path_may_hold_photos(const char *path);

// Whether the path is a folder of links that cit-prelabel made, or lies in one.
bool path_is_in_picks(const char *path);

// Leaves out of a count what lies in a photo's regions to ignore.
#pragma once

#include "base/progress.h"
#include "model/sample.h"

typedef struct IgnoredRegions IgnoredRegions;

// A photo's regions are those of the label file beside it, or else those that the dataset at
// `db_path` has for it. That may be NULL, or name no file. Nothing is written.
IgnoredRegions *ignored_regions_open(const char *db_path, Progress *progress, Error *error);
void ignored_regions_free(IgnoredRegions *regions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IgnoredRegions, ignored_regions_free)

// As detections_drop_ignored(), for the photo in `file`, whose upright size is given. Labels that
// cannot be read are noted, and drop nothing. Returns how many it dropped. For one thread.
int ignored_regions_drop(IgnoredRegions *regions, const char *file, int width, int height,
                         Detections *found);

// Says how many were dropped in all, if any were.
void ignored_regions_note(const IgnoredRegions *regions);

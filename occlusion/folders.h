// What the way that photos lie in folders says about them. Those that change the dataset are
// steps of loading it.
#pragma once

#include "db/dataset.h"

// Gives the photos in folders that are named after subsets their `subset`, unless a person chose
// one for the photo itself, and sets `sorted_by_folder` on them alone. One folder that happens to
// be called "occlusion" or "clear" sorts nothing: it needs another subset's folder beside it.
void folders_give_subsets(Dataset *dataset);

// The folders that lie beside one that is named after a subset, or are so named, and yet leave
// labelled photos to the rule. The caller unrefs the strings.
GPtrArray *folders_that_sort_nothing(const Dataset *dataset);

// Sets each fruit's `flag_edge`. CVAT and Roboflow write "not occluded" on every box that nobody
// looked at, so flags count only in a folder where some fruit is marked as occluded.
void folders_weigh_flags(Dataset *dataset);

// Label files that are sound in themselves, but that the rest of the dataset puts in doubt.
#pragma once

#include "dataset/check/problems.h"

// Adds the photos whose boxes have the shape that fruit have only if the photo is turned. Fractions
// of the width and height, as in YOLO, fit any photo, so nothing else shows this.
void problems_of_turned_photos(const Dataset *dataset, GArray *problems);

// Adds the folders of label files, and the files that list photos, in which no photo has a box.
void problems_of_empty_sets(const Dataset *dataset, GArray *problems);

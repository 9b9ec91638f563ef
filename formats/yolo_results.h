// Another detector's results as YOLO saves them: a text file for each photo in which it found
// anything, with a line for each box: CLASS X Y WIDTH HEIGHT SCORE. A track id may follow.
#pragma once

#include "formats/coco_results.h"

// Names the folder's text files as images, and the NULL-terminated `classes` as categories.
CocoNames *yolo_results_list(const char *folder, const char *const *classes, Error *error);

// Hands over each detection. Its box is in fractions of the photo's width and height.
bool yolo_results_read(const CocoNames *names, CocoResultSink sink, void *context, Error *error);

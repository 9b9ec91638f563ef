// A pre-label's XML file: making one, and knowing it again.
#pragma once

#include "base/error.h"
#include "formats/marker.h"
#include "model/sample.h"

// Rounds the boxes to the integers that LabelImg would keep, and drops those left with no area.
void prelabel_round_boxes(Detections *found, int width, int height);

// The text of the file for `photo`, which has a `model`, with `found` as its boxes. The
// caller unrefs it.
GBytes *prelabel_text(PhotoToWrite photo, Detections found, const char *const *classes);

// Writes that text, makes the folder for it, and gives its marker. Safe to call from several
// threads.
bool prelabel_file_write(const char *file, GBytes *text, Marker *marker, Error *error);

typedef enum {
    PRELABEL_ABSENT,
    PRELABEL_AS_WRITTEN, // byte for byte as cit wrote it, so replacing it loses nothing
    PRELABEL_NOT_OURS,
} PrelabelFile;

// Both are safe to call from several threads.
PrelabelFile prelabel_file_examine(const char *file);

// Sets `verified`, and marks the file so, if it is as cit wrote it, cit-review left it in
// progress, or its boxes have a pre-label's order.
bool prelabel_file_verify(const char *file, bool *verified, Error *error);

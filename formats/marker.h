// The marker by which a label file says that a model drew its boxes; formats/prelabel.h says what
// voids it. In YOLO and COCO it is the JSON object {"model": NAME, "boxes": DIGEST}: a COCO image
// has it under "prelabel", and a YOLO file, whose readers allow no other line, has it beside it in
// STEM.prelabel.
#pragma once

#include "formats/json_values.h"
#include "formats/read_labels.h"
#include "formats/write_labels.h"

#define MARKER_EXTENSION "prelabel"

// The digest of the photo's boxes in VOC.
uint64_t marker_digest(const PhotoToWrite *photo, const char *const *classes);

// Appends the JSON object. The photo must have a `model`. Its digest has the classes by the file's
// own numbers, from `first_number`, so that renaming one in their list changes no box.
void write_marker(GString *out, const PhotoToWrite *photo, int first_number);

// Mark the labels, from the JSON object or from a file that holds it.
bool take_marker(Labels *labels, json_t *marker, Error *error);
bool read_marker(Labels *labels, GBytes *file, Error *error);

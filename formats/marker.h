// The marker by which a label file says that a model drew its boxes; formats/prelabel.h says what
// voids it. In YOLO and COCO it is the JSON object {"model": NAME, "boxes": DIGEST, "numbered":
// DIGEST}: a COCO image has it under "prelabel", and a YOLO file, whose readers allow no other
// line, has it beside it in STEM.prelabel. The second digest has the classes by number, and either
// will do, so that neither renaming nor renumbering the list of classes counts as work on a box.
#pragma once

#include "formats/json_values.h"
#include "formats/read_labels.h"
#include "formats/write_labels.h"

#define MARKER_EXTENSION "prelabel"

// The digest of the photo's boxes in VOC.
uint64_t marker_digest(const PhotoToWrite *photo, const char *const *classes);

// Appends the JSON object. The photo must have a `model`. The file numbers its classes from
// `first_number`.
void write_marker(GString *out, const PhotoToWrite *photo, const char *const *classes,
                  int first_number);

// Mark the labels, from the JSON object or from a file that holds it.
bool take_marker(Labels *labels, json_t *marker, Error *error);
bool read_marker(Labels *labels, GBytes *file, Error *error);

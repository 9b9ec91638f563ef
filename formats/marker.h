// A marker, which formats/prelabel.h defines, as it is written down. Every label file holds its own
// where other tools look past it:
//
//   VOC    <prelabel><model>NAME</model><boxes>DIGEST</boxes></prelabel>
//   COCO   "prelabel": {"model": NAME, "boxes": DIGEST, "numbered": DIGEST} on the image
//   YOLO   the two digests as further decimals of each box's centre, too small to move it
//
// The second digest has the classes by number, and either will do, so that neither renaming nor
// renumbering a list of classes counts as work on a box. Editors such as LabelImg keep only the
// boxes, so the marker is also kept where each way of passing a file on leaves one:
//
//   the folder is copied       its list (formats/marker_list.h)
//   a VOC file is moved        its extended attribute
//   a file is copied alone     the order of its boxes (formats/marker_order.h)
//   the dataset is the same    the database
#pragma once

#include "formats/json_values.h"
#include "formats/read_labels.h"
#include "formats/write_labels.h"

// Names that stand in a model's place: for an export of labels that are in progress, and for a
// file that does not give one.
#define MARKER_IN_PROGRESS "in-progress in cit-review"
#define MARKER_UNNAMED "an unnamed model"

typedef struct {
    const char *model;
    uint64_t named, numbered; // the second is 0 in VOC
} Marker;

// The photo must have a `model`. Its file numbers the classes from `first_number`.
Marker marker_of(const PhotoToWrite *photo, const char *const *classes, int first_number);

// To and from the JSON object. The model's name comes back interned.
json_t *marker_to_json(Marker marker);
bool marker_from_json(json_t *object, Marker *marker, Error *error);

// Marks the labels from the JSON object.
bool take_marker(Labels *labels, json_t *object, Error *error);

// Appends the fraction with YOLO's decimals, and then the digest as more of them.
void marker_append_decimals(GString *out, double fraction, uint64_t digest);
// Marks the labels if their YOLO file has such decimals.
void take_marker_decimals(Labels *labels, GBytes *file);

// A VOC file's extended attribute. A file system that has none goes without.
void set_marker_attribute(const char *file, Marker marker);
void take_marker_attribute(Labels *labels, const char *file);
void remove_marker_attribute(const char *file);

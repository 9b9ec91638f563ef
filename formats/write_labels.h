// Labels as the text of VOC, YOLO and COCO files. Each function appends to `out`.
#pragma once

#include "base/box.h"

#include <glib.h>
#include <stdbool.h>

// What a person said of a fruit, under the name that CVAT would give it.
typedef struct {
    const char *name; // needs no escaping
    double value;
} Attribute;

enum { MAX_ATTRIBUTES = 4 };

typedef struct {
    Box box; // on the upright photo
    int class_index;
    bool difficult;
    Attribute attributes[MAX_ATTRIBUTES];
    int attribute_count;
    double score; // 0 if it has none. Only VOC keeps it, and only in a pre-label
} BoxToWrite;

// Borrows everything.
typedef struct {
    const char *path; // as the label file should name it
    int width, height;
    const BoxToWrite *boxes;
    int box_count;
    bool verified;
    const char *model; // who drew the boxes, if they are a pre-label
} PhotoToWrite;

// LabelImg's XML, as it would save it, but that fractions of a pixel are kept.
void write_voc(GString *out, const PhotoToWrite *photo, const char *const *classes);

// A line a box. The format has no place for `difficult` or attributes.
void write_yolo(GString *out, const PhotoToWrite *photo, const char *const *classes);

// The data.yaml that Ultralytics trains from. `parts` are pairs of a key and a folder, up to a
// NULL.
void write_yolo_yaml(GString *out, const char *const *parts, const char *const *classes,
                     int class_count);

// Ids count from 1: photos and boxes in the order given, and classes by index. A difficult box has
// `iscrowd` set, which is how COCO's tools are told to ignore one.
void write_coco(GString *out, const PhotoToWrite *const *photos, int photo_count,
                const char *const *classes, int class_count);

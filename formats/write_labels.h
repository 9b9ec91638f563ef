// Labels as the text of VOC, YOLO and COCO files. Each function appends to `out`.
#pragma once

#include "base/box.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    Box box; // on the upright photo
    int class_index;
    bool difficult;
} BoxToWrite;

// Borrows everything.
typedef struct {
    const char *path; // as the label file should name it
    int width, height;
    const BoxToWrite *boxes;
    int box_count;
} PhotoToWrite;

// LabelImg's XML, as it would save it, but that fractions of a pixel are kept.
void write_voc(GString *out, const PhotoToWrite *photo, const char *const *classes);

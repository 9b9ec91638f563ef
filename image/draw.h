// Drawing on pictures. image/encode.h turns the result into a JPEG.
#pragma once

#include "base/box.h"
#include "image/image.h"

#include <cairo.h>

typedef struct {
    Box box;           // in the image's pixels
    const char *label; // UTF-8, or NULL
    int colour;        // any number from 0, such as a class's; the palette repeats
} DrawnBox;

// Outlines each box and writes its label above it, at a weight that suits the picture's size.
void image_draw_boxes(Image *image, const DrawnBox *boxes, int count);

// A cairo context that paints straight into the pixels. The caller destroys it.
cairo_t *image_canvas(Image *image);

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

// Outlines each box, at a weight that suits the picture's size. Its label goes beside it, where it
// covers no box and no other label; earlier boxes choose first. With no such place, a label is
// written without a ground, where it covers least.
void image_draw_boxes(Image *image, const DrawnBox *boxes, int count);

// The same, but a label with no clear place is left out.
void image_draw_boxes_sparsely(Image *image, const DrawnBox *boxes, int count);

// Adds a strip with one line of text under the picture, so that the text hides nothing. The strip's
// height depends only on the picture's size.
void image_add_footer(Image *image, const char *text);

// A cairo context that paints straight into the pixels. The caller destroys it.
cairo_t *image_canvas(Image *image);

// The last trace of a pre-label. LabelImg and most converters keep nothing but the boxes and their
// order, so a pre-label's boxes are written in an order that follows from all of them together. Any
// change to a box, and any box more or less, asks for another order.
#pragma once

#include "formats/read_labels.h"
#include "formats/write_labels.h"

// A person's N boxes have that order once in N! files, so fewer than these show nothing.
enum { MARKER_ORDER_BOXES = 10 };

void marker_order_give(BoxToWrite *boxes, int count, const char *const *classes);

// For boxes that may have been a pre-label's, and are now accepted.
void marker_order_take_away(BoxToWrite *boxes, int count, const char *const *classes);

// `labels` are as read from their file. The size is their upright photo's, for YOLO's fractions.
bool marker_order_shown(const Labels *labels, int width, int height);

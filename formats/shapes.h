// The upright box around each shape that labelling tools draw.
#pragma once

#include "formats/read_labels.h"

// `points` holds x and y in turn. A box of NaN if there is none, or if any is NaN.
Box box_around_points(const double *points, size_t point_count);

Box box_around_centre(double x, double y, double half_width, double half_height);

// The rectangle, or the ellipse inside it, turned about its centre.
Box box_around_turned_box(Box box, double degrees);
Box box_around_turned_ellipse(Box box, double degrees);

bool box_is_finite(Box box);

// For when a photo's shapes are all added. Joins the outlines of one class and group, as of a fruit
// that a branch cuts in two, and takes out the points and lines. Fails if one of those may stand
// for a fruit.
bool labels_settle_shapes(Labels *labels, Error *error);

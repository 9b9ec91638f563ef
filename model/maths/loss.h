// What the losses of both heads share: the ground truth's rows, CIoU and cross-entropy.
#pragma once

#include "model/maths/head.h"

enum { LOSS_BOX, LOSS_OBJECT, LOSS_CLASS, LOSS_TERMS };

enum { TRUTH_END, TRUTH_TARGET, TRUTH_IGNORED };

// A row of the truths tensor. A photo's rows stop at the first TRUTH_END or at the tensor's end.
typedef struct {
    CentredBox box;
    float class_index;
    float kind;
} TruthRow;

enum { TRUTH_FLOATS = sizeof(TruthRow) / sizeof(float) };

// How two boxes lie along one axis, and the slopes of that in the first one's centre and length.
typedef struct {
    float shared, shared_by_centre, shared_by_length;
    float hull, hull_by_centre, hull_by_length;
} Spans;

SHARED Spans spans_of(float centre, float length, float other_centre, float other_length)
{
    const float low = centre - length / 2, high = centre + length / 2;
    const float other_low = other_centre - other_length / 2;
    const float other_high = other_centre + other_length / 2;
    const float low_inside = low > other_low ? 1 : 0, high_inside = high < other_high ? 1 : 0;
    const float shared = smaller(high, other_high) - larger(low, other_low);
    const float meet = shared > 0 ? 1 : 0;
    Spans spans;
    spans.shared = meet * shared;
    spans.shared_by_centre = meet * (high_inside - low_inside);
    spans.shared_by_length = meet * (high_inside + low_inside) / 2;
    spans.hull = larger(high, other_high) - smaller(low, other_low);
    spans.hull_by_centre = low_inside - high_inside;
    spans.hull_by_length = 1 - (high_inside + low_inside) / 2;
    return spans;
}

// CIoU = IoU - (centre distance / hull diagonal)^2 - alpha * v, where v compares the shapes.
// `slope` receives its gradient in `box`, with alpha held constant.
SHARED float complete_iou(CentredBox box, CentredBox truth, CentredBox *slope)
{
    const float epsilon = 1e-7F, four_over_pi_squared = 0.40528473F;
    const Spans x = spans_of(box.x, box.width, truth.x, truth.width);
    const Spans y = spans_of(box.y, box.height, truth.y, truth.height);
    const float both = x.shared * y.shared;
    const float either = box.width * box.height + truth.width * truth.height - both + epsilon;
    const float iou = both / either;
    const float dx = box.x - truth.x, dy = box.y - truth.y;
    const float diagonal = x.hull * x.hull + y.hull * y.hull + epsilon;
    const float distance = (dx * dx + dy * dy) / diagonal;
    const float turn = atan2f(truth.width, truth.height) - atan2f(box.width, box.height);
    const float v = four_over_pi_squared * turn * turn;
    const float alpha = v / (1 - iou + v + epsilon);

    const float by_both = (1 + iou) / either, by_area = -iou / either;
    const float by_hull = 2 * distance / diagonal;
    const float by_shape = 2 * alpha * four_over_pi_squared * turn /
                           (box.width * box.width + box.height * box.height + epsilon);
    slope->x = by_both * y.shared * x.shared_by_centre + by_hull * x.hull * x.hull_by_centre -
               2 * dx / diagonal;
    slope->y = by_both * x.shared * y.shared_by_centre + by_hull * y.hull * y.hull_by_centre -
               2 * dy / diagonal;
    slope->width = by_both * y.shared * x.shared_by_length + by_hull * x.hull * x.hull_by_length +
                   (by_area + by_shape) * box.height;
    slope->height = by_both * x.shared * y.shared_by_length + by_hull * y.hull * y.hull_by_length +
                    (by_area - by_shape) * box.width;
    return iou - distance - alpha * v;
}

// Binary cross-entropy; `slope` receives its gradient in the logit.
SHARED float cross_entropy(float logit, float target, float *slope)
{
    const float tail = expf(-fabsf(logit));
    *slope = (logit > 0 ? 1 : tail) / (1 + tail) - target;
    return larger(logit, 0) - logit * target + logf(1 + tail);
}

// The detector's loss. A match is a target, a level, an anchor that fits it and one of its cells.
// Summed over the levels, with means taken over the whole batch:
//   box    = box_gain    * mean over matches of (1 - CIoU)
//   class  = class_gain  * mean over matches and classes of the cross-entropy; 0 for one class
//   object = object_gain * level_balance * mean over cells and anchors of the cross-entropy
// An anchor's object target is the best CIoU of its matches, at least 0 and with no gradient; 0
// with no match. One that only an ignored truth would match adds nothing to the sum.
// The gradient is that of batch * (box + object + class).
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

enum { TRUTH_FLOATS = sizeof(TruthRow) / sizeof(float), MAX_TRUTH_CELLS = 3 };

#define ANCHOR_MAX_RATIO 4.0F

SHARED float level_balance(int level)
{
    return level == 0 ? 4.0F : level == 1 ? 1.0F : 0.4F;
}

// The largest factor by which a side differs from the anchor's.
SHARED float anchor_ratio(float width, float height, Anchor anchor)
{
    const float across = width / anchor.width, down = height / anchor.height;
    return larger(larger(across, 1 / across), larger(down, 1 / down));
}

SHARED bool anchor_fits(CentredBox truth, Anchor anchor)
{
    return anchor_ratio(truth.width, truth.height, anchor) < ANCHOR_MAX_RATIO;
}

// -1 or 1: the side of the nearer neighbouring cell. 0 at a cell's middle or the grid's edge.
SHARED int nearer_neighbour(float position, int cell, int cells)
{
    const float within = position - (float)cell;
    if (within < 0.5F)
        return cell > 0 ? -1 : 0;
    return within > 0.5F && cell + 1 < cells ? 1 : 0;
}

// The cells (row * columns + column) that answer for a truth: the one that holds its centre, and
// the nearer neighbour across and down. Returns how many.
SHARED int truth_cells(CentredBox truth, int level, int columns, int rows,
                       int cells[MAX_TRUTH_CELLS])
{
    const float x = truth.x / (float)head_stride(level), y = truth.y / (float)head_stride(level);
    const int column = (int)smaller(larger(x, 0), (float)(columns - 1));
    const int row = (int)smaller(larger(y, 0), (float)(rows - 1));
    const int across = nearer_neighbour(x, column, columns), down = nearer_neighbour(y, row, rows);
    int count = 0;
    cells[count++] = row * columns + column;
    if (across)
        cells[count++] = cells[0] + across;
    if (down)
        cells[count++] = cells[0] + down * columns;
    return count;
}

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

// The CIoU of one anchor's box with a truth; `slopes` receives its gradient in the four fields.
SHARED float match_ciou(const float fields[4], int column, int row, int level, Anchor anchor,
                        CentredBox truth, float slopes[4])
{
    float squashed[4];
    for (int i = 0; i < 4; i++)
        squashed[i] = sigmoid(fields[i]);
    const CentredBox box = head_box(squashed, column, row, level, anchor);
    CentredBox slope;
    const float ciou = complete_iou(box, truth, &slope);
    const float reach = 2 * (float)head_stride(level);
    slopes[FIELD_X] = slope.x * reach * squashed[FIELD_X] * (1 - squashed[FIELD_X]);
    slopes[FIELD_Y] = slope.y * reach * squashed[FIELD_Y] * (1 - squashed[FIELD_Y]);
    slopes[FIELD_WIDTH] = slope.width * 2 * box.width * (1 - squashed[FIELD_WIDTH]);
    slopes[FIELD_HEIGHT] = slope.height * 2 * box.height * (1 - squashed[FIELD_HEIGHT]);
    return ciou;
}

// Binary cross-entropy; `slope` receives its gradient in the logit.
SHARED float cross_entropy(float logit, float target, float *slope)
{
    const float tail = expf(-fabsf(logit));
    *slope = (logit > 0 ? 1 : tail) / (1 + tail) - target;
    return larger(logit, 0) - logit * target + logf(1 + tail);
}

// The anchor head's loss. A match is a target, a level, an anchor that fits it and one of its
// cells. Summed over the levels, with means taken over the whole batch:
//   box    = box_gain    * mean over matches of (1 - CIoU)
//   class  = class_gain  * mean over matches and classes of the cross-entropy; 0 for one class
//   object = object_gain * level_balance * mean over cells and anchors of the cross-entropy
// An anchor's object target is the best CIoU of its matches, at least 0 and with no gradient; 0
// with no match. One that only an ignored truth would match adds nothing to the sum.
// The gradient is that of batch * (box + object + class).
#pragma once

#include "model/maths/loss.h"

enum { MAX_TRUTH_CELLS = 3 };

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

// The CIoU of one anchor's box with a truth; `slopes` receives its gradient in the four fields.
SHARED float match_ciou(const float fields[4], int column, int row, int level, Anchor anchor,
                        CentredBox truth, float slopes[4])
{
    float squashed[4];
    for (int i = 0; i < 4; i++)
        squashed[i] = sigmoid(fields[i]);
    const CentredBox box = anchor_box(squashed, column, row, level, anchor);
    CentredBox slope;
    const float ciou = complete_iou(box, truth, &slope);
    const float reach = 2 * (float)head_stride(level);
    slopes[FIELD_X] = slope.x * reach * squashed[FIELD_X] * (1 - squashed[FIELD_X]);
    slopes[FIELD_Y] = slope.y * reach * squashed[FIELD_Y] * (1 - squashed[FIELD_Y]);
    slopes[FIELD_WIDTH] = slope.width * 2 * box.width * (1 - squashed[FIELD_WIDTH]);
    slopes[FIELD_HEIGHT] = slope.height * 2 * box.height * (1 - squashed[FIELD_HEIGHT]);
    return ciou;
}

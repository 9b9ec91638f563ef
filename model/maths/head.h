// What the detection head's channels mean. Lengths are pixels of the network's input.
// The paper's head predicts a box for each of a cell's anchors; the anchor-free head, one a cell.
#pragma once

#include "model/maths/shared.h"

enum { HEAD_LEVELS = 3, HEAD_ANCHORS = 3 };

// A level's channel is anchor * head_fields() + field. The object field scores both whether there
// is a fruit and how well the box fits it.
enum { FIELD_X, FIELD_Y, FIELD_WIDTH, FIELD_HEIGHT, FIELD_OBJECT, FIELD_CLASSES };

// A decoded prediction is this row, with a score for each class at its end.
enum { DECODED_XMIN, DECODED_YMIN, DECODED_XMAX, DECODED_YMAX, DECODED_SCORES };

// No lower score is ever reported, so decoding skips what cannot reach it.
#define SCORE_FLOOR 0.001F
#define SCORE_FLOOR_LOGIT (-6.91F)

typedef struct {
    float width, height;
} Anchor;

typedef struct {
    int classes;
    Anchor anchors[HEAD_LEVELS][HEAD_ANCHORS];
    float box_gain, object_gain, class_gain; // of the loss's terms
    bool anchor_free;
} Head;

typedef struct {
    float x, y, width, height; // x and y are the centre
} CentredBox;

SHARED int head_stride(int level)
{
    return 8 << level;
}

SHARED int head_fields(int classes)
{
    return FIELD_CLASSES + classes;
}

SHARED int head_cell_boxes(bool anchor_free)
{
    return anchor_free ? 1 : HEAD_ANCHORS;
}

// An anchor-free box is this many strides wide where its field is 0, and its field counts up to
// the limit, so that no weights make it infinite.
#define FREE_BOX_STRIDES 4.0F
#define FREE_BOX_LIMIT 6.0F

SHARED CentredBox anchor_free_box(const float fields[4], int column, int row, int level)
{
    const float stride = (float)head_stride(level);
    CentredBox box;
    box.x = (fields[FIELD_X] + 0.5F + (float)column) * stride;
    box.y = (fields[FIELD_Y] + 0.5F + (float)row) * stride;
    box.width = FREE_BOX_STRIDES * stride * expf(smaller(FREE_BOX_LIMIT, fields[FIELD_WIDTH]));
    box.height = FREE_BOX_STRIDES * stride * expf(smaller(FREE_BOX_LIMIT, fields[FIELD_HEIGHT]));
    return box;
}

// `squashed` holds the sigmoids of the four box fields.
SHARED CentredBox anchor_box(const float squashed[4], int column, int row, int level, Anchor anchor)
{
    const float stride = (float)head_stride(level);
    CentredBox box;
    box.x = (2 * squashed[FIELD_X] - 0.5F + (float)column) * stride;
    box.y = (2 * squashed[FIELD_Y] - 0.5F + (float)row) * stride;
    box.width = 4 * squashed[FIELD_WIDTH] * squashed[FIELD_WIDTH] * anchor.width;
    box.height = 4 * squashed[FIELD_HEIGHT] * squashed[FIELD_HEIGHT] * anchor.height;
    return box;
}

SHARED CentredBox head_box(const Head *head, const float fields[4], int column, int row, int level,
                           int anchor)
{
    if (head->anchor_free)
        return anchor_free_box(fields, column, row, level);
    float squashed[4];
    for (int i = 0; i < 4; i++)
        squashed[i] = sigmoid(fields[i]);
    return anchor_box(squashed, column, row, level, head->anchors[level][anchor]);
}

// Writes one prediction's row: all zeros below the score floor, while a NaN shows. A lone class is
// certain.
SHARED void head_decode(const Head *head, const float *fields, int column, int row, int level,
                        int anchor, float *decoded)
{
    const int classes = head->classes;
    if (fields[FIELD_OBJECT] <= SCORE_FLOOR_LOGIT) {
        for (int i = 0; i < DECODED_SCORES + classes; i++)
            decoded[i] = 0;
        return;
    }
    const CentredBox box = head_box(head, fields, column, row, level, anchor);
    decoded[DECODED_XMIN] = box.x - box.width / 2;
    decoded[DECODED_YMIN] = box.y - box.height / 2;
    decoded[DECODED_XMAX] = box.x + box.width / 2;
    decoded[DECODED_YMAX] = box.y + box.height / 2;
    const float object = sigmoid(fields[FIELD_OBJECT]);
    for (int i = 0; i < classes; i++)
        decoded[DECODED_SCORES + i] =
            classes > 1 ? object * sigmoid(fields[FIELD_CLASSES + i]) : object;
}

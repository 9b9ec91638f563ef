// The anchor-free head's loss, with task-aligned assignment (Feng et al., TOOD, 2021).
//
// 1. A truth's candidates are the cells of all levels whose centres lie in its box, which counts as
//    at least ALIGNED_MIN_SIDE each way. A candidate's alignment is sqrt(object score) * IoU^6.
// 2. The truth claims its ALIGNED_CLAIMS best candidates. A claim's quality is its alignment,
//    scaled so that the best one equals the largest IoU among the claims. Claims carry no gradient.
// 3. A cell that several targets claim goes to the one that its box fits best, and so is never
//    pulled between two fruit. A cell that only ignored truths claim adds nothing.
//
// With N the sum of the qualities of all targets' claims in the batch, at least 1:
//   box    = box_gain    / N * sum over assigned cells of quality * (1 - CIoU)
//   class  = class_gain  / N * the same of quality * the classes' cross-entropies; 0 for one class
//   object = object_gain / N * sum over all cells of the cross-entropy to the quality, or to 0
// The gradient is that of batch * (box + object + class).
#pragma once

#include "model/maths/loss.h"

enum { ALIGNED_CLAIMS = 10, NO_CELL = -1 };

#define ALIGNED_MIN_SIDE 16.0F
// Keeps the scaling of qualities clear of subnormal numbers.
#define LEAST_ALIGNMENT 1e-30F

typedef struct {
    int cell; // counted through the levels, or NO_CELL
    float iou, quality;
} Claim;

// Best first. `quality` holds the alignment until claims_finish().
typedef struct {
    Claim at[ALIGNED_CLAIMS];
} Claims;

// The columns or rows from `first` up to, but not including, `end`.
typedef struct {
    int first, end;
} CellSpan;

SHARED CellSpan candidate_span(float centre, float length, int level, int cells)
{
    const float stride = (float)head_stride(level), reach = larger(length, ALIGNED_MIN_SIDE) / 2;
    CellSpan span;
    span.first = (int)larger(ceilf((centre - reach) / stride - 0.5F), 0);
    span.end = (int)smaller(ceilf((centre + reach) / stride - 0.5F), (float)cells);
    return span;
}

SHARED void claims_clear(Claims *claims)
{
    for (int i = 0; i < ALIGNED_CLAIMS; i++) {
        claims->at[i].cell = NO_CELL;
        claims->at[i].iou = claims->at[i].quality = 0;
    }
}

// `fields` are the cell's, up to the object field.
SHARED void claims_offer(Claims *claims, CentredBox truth, const float fields[FIELD_CLASSES],
                         int column, int row, int level, int cell)
{
    const CentredBox box = anchor_free_box(fields, column, row, level);
    const float both = spans_of(box.x, box.width, truth.x, truth.width).shared *
                       spans_of(box.y, box.height, truth.y, truth.height).shared;
    const float iou = both / (box.width * box.height + truth.width * truth.height - both);
    const float cubed = iou * iou * iou;
    Claim claim = {cell, iou, sqrtf(sigmoid(fields[FIELD_OBJECT])) * cubed * cubed};
    if (!(claim.quality > larger(claims->at[ALIGNED_CLAIMS - 1].quality, LEAST_ALIGNMENT)))
        return;
    for (int i = 0; i < ALIGNED_CLAIMS; i++) {
        if (claim.quality > claims->at[i].quality) {
            const Claim displaced = claims->at[i];
            claims->at[i] = claim;
            claim = displaced;
        }
    }
}

// Turns alignments into qualities, and returns their sum.
SHARED float claims_finish(Claims *claims)
{
    float best_iou = 0, sum = 0;
    for (int i = 0; i < ALIGNED_CLAIMS; i++)
        best_iou = larger(best_iou, claims->at[i].iou);
    const float scale = best_iou / larger(claims->at[0].quality, LEAST_ALIGNMENT);
    for (int i = 0; i < ALIGNED_CLAIMS; i++) {
        claims->at[i].quality *= scale;
        sum += claims->at[i].quality;
    }
    return sum;
}

// What a cell is to learn. All zeros is background.
typedef struct {
    float iou, quality; // of the winning claim; 0 if there is none
    int truth;
    bool ignored;
} Assignment;

SHARED void assignment_offer(Assignment *assignment, Claim claim, int truth, float kind)
{
    if (kind == TRUTH_IGNORED) {
        assignment->ignored = true;
    } else if (claim.iou > assignment->iou) {
        assignment->iou = claim.iou;
        assignment->quality = claim.quality;
        assignment->truth = truth;
    }
}

// Adds one cell's box and object loss, each times `weight`, to `terms`. `slopes` receives their
// gradient in the cell's fields.
SHARED void aligned_cell_loss(const Head *head, const float fields[FIELD_CLASSES], int column,
                              int row, int level, Assignment assignment, const TruthRow *truths,
                              float weight, float terms[LOSS_TERMS], float slopes[FIELD_CLASSES])
{
    for (int i = 0; i < FIELD_CLASSES; i++)
        slopes[i] = 0;
    const bool assigned = assignment.iou > 0;
    if (assignment.ignored && !assigned)
        return;
    const float object_weight = weight * head->object_gain;
    float by_logit;
    terms[LOSS_OBJECT] +=
        object_weight * cross_entropy(fields[FIELD_OBJECT], assignment.quality, &by_logit);
    slopes[FIELD_OBJECT] = object_weight * by_logit;
    if (!assigned)
        return;

    const float box_weight = weight * head->box_gain * assignment.quality;
    const CentredBox box = anchor_free_box(fields, column, row, level);
    CentredBox by_box;
    terms[LOSS_BOX] += box_weight * (1 - complete_iou(box, truths[assignment.truth].box, &by_box));
    slopes[FIELD_X] = -box_weight * by_box.x * (float)head_stride(level);
    slopes[FIELD_Y] = -box_weight * by_box.y * (float)head_stride(level);
    slopes[FIELD_WIDTH] = -box_weight * by_box.width * box.width;
    slopes[FIELD_HEIGHT] = -box_weight * by_box.height * box.height;
}

// The same for the field of class `index`; returns the gradient.
SHARED float aligned_class_loss(const Head *head, float logit, int index, Assignment assignment,
                                const TruthRow *truths, float weight, float terms[LOSS_TERMS])
{
    if (head->classes == 1 || assignment.iou == 0)
        return 0;
    const float class_weight = weight * head->class_gain * assignment.quality;
    const float target = (int)truths[assignment.truth].class_index == index ? 1 : 0;
    float slope;
    terms[LOSS_CLASS] += class_weight * cross_entropy(logit, target, &slope);
    return class_weight * slope;
}

// The parts of the reference's losses. Of maths/ they take only the names of rows and terms.
#pragma once

#include "model/check/operations.h"
#include "model/maths/loss.h"

typedef struct {
    double x, y, width, height;
} BoxShape;

// One anchor of one cell.
typedef struct {
    int level, photo, column, row, anchor;
} Place;

typedef struct {
    Place place;
    BoxShape truth;
    int class_index;
    bool ignored;
} Match;

static inline double level_stride(int level)
{
    return 8 << level;
}

static inline const Head *head_of(const ReferenceCall *call)
{
    return &call->reference->graph->head;
}

// `row` is a TruthRow's floats.
static inline Match truth_match(Place place, const double *row)
{
    return (Match){place, {row[0], row[1], row[2], row[3]}, (int)row[4], row[5] == TRUTH_IGNORED};
}

double *fields_at(const ReferenceCall *call, const Operand *levels, Place place);
BoxShape predicted(const ReferenceCall *call, Place place, const double *fields);
double plain_iou(BoxShape a, BoxShape b);

// The value, or while the reference is holding, the one that the same call gave in its first run.
double held_constant(Reference *reference, double value);

// Adds `weight` times a field's cross-entropy to a term, and the gradient of that.
void add_entropy(const ReferenceCall *call, int term, double weight, Place place, int field,
                 double target);

// Adds `weight` times a match's box loss, and its gradient by central differences. Returns CIoU.
double add_box(const ReferenceCall *call, double weight, const Match *match);

void reference_anchor_loss(const ReferenceCall *call);
void reference_aligned_loss(const ReferenceCall *call);

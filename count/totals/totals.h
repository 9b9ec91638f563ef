// The fruit of an orchard's inputs, trees, rows or blocks: how many, of which class and how large.
#pragma once

#include "count/totals/orchard.h"

// What a row of a table stands for. The first three are the Levels.
typedef enum { BY_BLOCK, BY_ROW, BY_TREE, BY_INPUT, BY_CLASS, BY_DIAMETER } TotalsBy;
extern const char *const TOTALS_BY_NAMES[];

// The sum of some inputs.
typedef struct {
    int inputs;
    double frames, fruit;
    double *by_class;  // in the order of Totals.classes
    GArray *diameters; // sorted, in Totals.unit
    Position position; // the mean of those that are known
} Sum;

typedef struct {
    const Orchard *orchard;
    GPtrArray *classes; // of all inputs, as first met
    GHashTable *class_index;
    double scale;     // from pixels to `unit`
    const char *unit; // "mm" or "px"
    Sum all;          // without the trees that were filmed apart
    bool has_harvest; // the plots have their hand counts and predictions
} Totals;

// Every input has its tally. `mm_per_pixel` is 0 if it is unknown, and is refused for frames of
// several sizes. It borrows the orchard.
Totals *totals_new(const Orchard *orchard, double mm_per_pixel, Error *error);
void totals_free(Totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Totals, totals_free)

Sum totals_sum(const Totals *totals, const GPtrArray *inputs);
void sum_clear(Sum *sum);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sum, sum_clear)

// The diameter below which that fraction of the measured fruit lie. NaN if there are none.
double sum_diameter(const Sum *sum, double fraction);

// Equal bins of diameters, from `first` to `first + count * step`.
enum { MOST_BINS = 32 };
typedef struct {
    double first, step;
    int count, fruit[MOST_BINS];
} Histogram;

Histogram sum_histogram(const Sum *sum);

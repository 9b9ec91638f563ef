// What each part of a split holds, by subset and class.
#pragma once

#include "db/splits.h"

#include <stdio.h>

// Labelled photos, and their fruit that are not difficult. A photo counts for each class on it.
typedef struct {
    int photos, fruit;
} Tally;

typedef struct {
    Subset subset;   // SUBSET_NONE for all
    int class_index; // -1 for all
    Tally parts[PART_COUNT];
} SplitRow;

// Of SplitRow: the rows that hold any photo, with the one for everything last. The caller unrefs.
GArray *split_rows(const Split *split);

// Whether the row's cell in a part that is scored is too small, though the part is in use.
bool split_cell_is_small(const GArray *rows, const SplitRow *row, Part part);

void split_rows_print(const GArray *rows, const Dataset *dataset, FILE *to);

// Adds up the labelled photos of folds 1 to `count`.
void fold_tallies(const Split *split, Tally *folds, int count);

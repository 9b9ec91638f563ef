// Tiles that do not touch, and copies altered past knowing, show their source only in their names.
// A family is the photos whose paths, or file names, begin with the same words. It counts as one
// source where the pixels bear that out: for the family itself, or for those named like it.
#pragma once

#include "db/splits.h"

// `overlap` and the result give for each photo the lowest index in its group. The result has the
// groups of `overlap`, joined by their families. The caller frees it.
int *families_join(const Split *split, const bool *is_labelled, const int *overlap);

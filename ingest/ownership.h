// Whose a label file is when its name fits several photos: by the file's own words, and failing
// that by whom it labelled before.
#pragma once

#include "ingest/history.h"

typedef struct {
    Update *update;
    const History *history;
    const Found **kept_from; // by Found: the namesake that kept a file which fits this one too
} Claims;

// For each of the Found in `photos`, whether the source is not its. The caller frees the array.
bool *claims_strike_out(const Claims *claims, const GPtrArray *photos, const LabelSource *source);

// The first photo that is not struck out, if all such are copies of one; else NULL.
const Found *sole_content(const GPtrArray *photos, const bool *struck);

// Remarks on each file that was kept from a photo which ends up without labels.
void claims_name_clashes(const Claims *claims);

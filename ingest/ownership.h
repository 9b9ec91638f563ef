// Whose a label file is when its name fits several photos: by the file's own words, and failing
// that by whom it labelled before.
#pragma once

#include "ingest/history.h"

typedef struct {
    Update *update;
    const History *history;
    const Found **kept_from; // by Found: the namesake that kept a file which fits this one too
} Ownership;

// For each of the Found in `photos`, whether the source is not its. The caller frees the array.
bool *ownership_rule_out(const Ownership *ownership, const GPtrArray *photos,
                         const LabelSource *source);

// The first photo that is not ruled out, if all such are copies of one; else NULL.
const Found *sole_content(const GPtrArray *photos, const bool *ruled_out);

// Remarks on each file that was kept from a photo which ends up without labels.
void ownership_name_clashes(const Ownership *ownership);

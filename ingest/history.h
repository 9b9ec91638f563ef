// Which labels the photos had before this ingest. It tells whose a file is when its name fits
// several photos and its words do not single one out.
#pragma once

#include "ingest/update.h"

typedef struct History History;

// It borrows `update`, whose photos are recognised, and not yet stored.
History *history_new(Update *update);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

// The Found that this source last labelled, or broke. The history owns the list.
const GSList *history_holders(const History *history, const LabelSource *source);

// Whether the source labelled the photo, here or before it moved, and still has the same boxes.
bool history_is_unchanged(const History *history, const Found *photo, const LabelSource *source,
                          const Labels *labels);

// Whether the file that last labelled the photo is still there.
bool history_has_own_file(const History *history, const Found *photo);

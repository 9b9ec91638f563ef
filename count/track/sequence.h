// The frames of one input, in order. It decides what becomes of a frame that does not overlap the
// one before it.
#pragma once

#include "count/track/tracker.h"

typedef struct Sequence Sequence;

// It borrows the census.
Sequence *sequence_new(TrackerSettings settings, Census *census);
void sequence_free(Sequence *sequence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sequence, sequence_free)

// As tracker_add(). Returns false where the sequence breaks: fruit from before this frame may then
// be counted again.
bool sequence_add(Sequence *sequence, TrackedFrame *frame, int *ids);

// Enters the fruit that are still being followed.
void sequence_finish(Sequence *sequence);

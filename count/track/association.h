// Which of a frame's sightings are of which tracks. Private to the tracker.
#pragma once

#include "count/track/track.h"

typedef struct {
    Track *track; // NULL for a new fruit
    Track *twin;  // another track that turns out to be the same fruit, or NULL
} Assignment;

// `tracks` were predicted into this frame, with `travel`. The fruit that are found correct
// it, and the drift of their neighbours. Returns one for each sighting; the caller frees them.
Assignment *associate(const GPtrArray *tracks, const Sighting *sightings, int count,
                      const Pyramid *frame, Travel *travel);

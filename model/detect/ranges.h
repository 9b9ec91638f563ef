// Measures the ranges that int8 needs, by running a network in floats on real photos.
#pragma once

#include "model/contents.h"
#include "model/session.h"

// Looks at up to 64 views, spread over the photos that can be read, and fails if none can. `count`
// is at least 1, and the weights are for detection on a CPU. The result has graph_range_count()
// entries, for g_free.
ChannelRange *ranges_measure(Weights *weights, const NetworkSpec *spec, PhotoScale scale,
                             const char *const *paths, int count, Error *error);

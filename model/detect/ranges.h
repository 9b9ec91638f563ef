// Measures the ranges that int8 needs, by running a network in floats on real photos.
#pragma once

#include "model/contents.h"
#include "model/detect/source.h"
#include "model/session.h"

// Looks at up to 64 views, spread over the photos that can be read, and fails if none can, or once
// seconds_now() is past `deadline`. There is at least one photo, and the weights are for detection
// on a CPU. The result has graph_range_count() entries, for g_free.
ChannelRange *ranges_measure(Weights *weights, const NetworkSpec *spec, PhotoScale scale,
                             PhotoSource source, double deadline, Error *error);

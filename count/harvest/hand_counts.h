// The table of hand counts.
#pragma once

#include "count/totals/orchard.h"

// Sets `hand_count` of the trees, or the whole rows, that the table names, and returns those Plots
// in the orchard's order. A line that fits no filmed plot, or several, is refused.
GPtrArray *hand_counts_read(const char *path, Orchard *orchard, Error *error);

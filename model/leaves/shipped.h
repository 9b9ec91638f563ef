// The leaf network's weights, which are built into the program.
#pragma once

#include "base/error.h"
#include "model/graph/quantise.h"

// A flat buffer for leaf_network(), which the caller frees.
float *shipped_leaf_values(Error *error);

// Its ranges for int8, which the caller frees.
ChannelRange *shipped_leaf_ranges(Error *error);

// Changes with the weights and ranges. It is interned.
const char *shipped_leaf_name(void);

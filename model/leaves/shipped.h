// The leaf network's weights, which are built into the program.
#pragma once

#include "base/error.h"

// A flat buffer for leaf_network(), which the caller frees.
float *shipped_leaf_values(Error *error);

// Changes with the weights. It is interned.
const char *shipped_leaf_name(void);

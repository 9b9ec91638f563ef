// Where inputs were filmed, from people's tags.
#pragma once

#include "base/error.h"

// `path` is a table with a row for each Input, or a dataset whose photos have the tags. Those are
// block, row and tree, and in a table also trees, latitude and longitude. An input with no tags is
// refused.
bool tags_apply(const char *path, GPtrArray *inputs, Error *error);

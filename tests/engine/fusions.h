// The two extremes of what a back end may accept from the fusion pass.
#pragma once

#include "model/graph/passes.h"

static inline bool fuse_all(const Graph *graph G_GNUC_UNUSED, const Node *node G_GNUC_UNUSED)
{
    return true;
}

static inline bool fuse_none(const Graph *graph G_GNUC_UNUSED, const Node *node G_GNUC_UNUSED)
{
    return false;
}

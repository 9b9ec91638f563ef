// Which nodes write and read each tensor.
#pragma once

#include "model/graph/graph.h"

enum { NO_NODE = -1 };

typedef struct {
    int writer, last_reader; // nodes, or NO_NODE
    int reads;
} Uses;

// An entry for each tensor, for g_free.
Uses *graph_uses(const Graph *graph);

// Whether only one node needs the tensor, so that a pass may do away with it.
bool tensor_is_private(const Graph *graph, const Uses *uses, int tensor);

// Random weights and inputs for a graph, the same whatever its activation type.
#pragma once

#include "model/graph/graph.h"

// A flat buffer, for g_free, in which no parameter is trivial and signals keep their size.
float *sample_values(const Graph *graph);

// The elements of an input tensor in one run, for g_free.
double *sample_input(const Graph *graph, int tensor, int run);

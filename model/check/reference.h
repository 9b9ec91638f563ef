// Every operation of node.h written plainly, in double, as an interpreter over a graph. Back ends
// are checked against it, and it against finite differences. It shares no maths with them.
#pragma once

#include "model/graph/graph.h"

typedef struct {
    const Graph *graph;
    double *values, *gradients; // flat buffers
    double **tensors;           // each has memory of its own, laid out as tensor.h says
    // The quantities that the loss's gradient treats as constants. A run records them, unless
    // `holding` is set: it then reuses them, so that finite differences see the same function.
    GArray *held;
    bool holding;
    guint next_held;
} Reference;

// It borrows the graph and copies `values`.
Reference *reference_new(const Graph *graph, const float *values);
void reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)

// Runs every node once. Tensors and weights of a 16-bit type are rounded to it, and likewise
// in int8. In a detection graph whose norms were not folded, they use their running statistics.
void reference_run(Reference *reference);

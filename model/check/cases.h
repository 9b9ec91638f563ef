// Small graphs of odd sizes that between them hold every operation and every epilogue.
#pragma once

#include "model/graph/graph.h"
#include "model/nets/architecture.h"

typedef struct {
    const char *name;
    // Adds the nodes to an empty graph. A gradient to start from is an input like any other.
    void (*describe)(Graph *graph);
    bool training;
    // The largest relative error of a result, in fp32 and in a 16-bit type.
    double tolerance, half_tolerance;
    void (*adjust)(const Graph *graph, float *values); // changes the random weights; may be NULL
} Case;

static inline double case_tolerance(const Case *check, TensorType type)
{
    return type == TYPE_F32 ? check->tolerance : check->half_tolerance;
}

extern const Case check_cases[];
extern const int check_case_count;

// The whole networks, on tiny photos.
extern const Case network_cases[];
extern const int network_case_count;
// What their `describe` does, for other sizes.
void describe_network(Graph *graph, const Architecture *architecture, int batch, int height,
                      int width);

// The small case of that name, which must exist.
const Case *check_case(const char *name);

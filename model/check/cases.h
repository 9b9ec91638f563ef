// Small graphs of odd sizes that between them hold every operation and every epilogue.
#pragma once

#include "model/graph/graph.h"

typedef struct {
    const char *name;
    // Adds the nodes to an empty graph. A gradient to start from is an input like any other.
    void (*describe)(Graph *graph);
    bool training;
    // The largest relative error of a result, in fp32 and in a 16-bit type.
    double tolerance, half_tolerance;
} Case;

extern const Case check_cases[];
extern const int check_case_count;

// The case of that name, which must exist.
const Case *check_case(const char *name);

// AG-YOLO (Lin et al., 2024): Next-ViT, FPN + PAN, GCFM and a head on each of three levels.
#pragma once

#include "model/graph/layers.h"
#include "model/nets/architecture.h"

typedef struct {
    const Architecture *architecture;
    Head head;
} NetworkSpec;

typedef struct {
    int batch, height, width; // the sides are multiples of SIDE_MULTIPLE
    int truth_rows;           // for each photo; 0 makes a detection graph
} NetworkShape;

// A finished graph, not yet folded or prepared, and the tensors that its user needs.
typedef struct {
    Graph *graph; // owned
    int photos;
    int features[HEAD_LEVELS]; // the backbone's outputs
    int necks[HEAD_LEVELS];    // the neck's
    int levels[HEAD_LEVELS];   // the head's outputs
    int truths, loss;          // training only
    int decoded;               // detection only
} Network;

Network agyolo(const NetworkSpec *spec, NetworkShape shape, TensorType activation_type);

// The smallest detection graph: for a caller that needs only the parameters.
Graph *agyolo_params(const NetworkSpec *spec);

// A new flat buffer of first values, for g_free. The head starts by expecting few objects.
float *agyolo_initial_values(const NetworkSpec *spec, uint64_t seed);

// Whether the parameter of this name has a row for each of the head's channels.
bool is_head_param(const char *name);

// The anchors that YOLO networks customarily start from, at 640 px.
extern const Anchor standard_anchors[HEAD_LEVELS][HEAD_ANCHORS];

// The leaf network. From a crop it maps the whole of the boxed fruit, hidden parts too, by what is
// seen at each place.
#pragma once

#include "model/graph/graph.h"

typedef enum { SEEN_FRUIT, SEEN_FOLIAGE, SEEN_OTHER_FRUIT, SEEN_KINDS } Seen;

typedef struct {
    Graph *graph;       // owned; finished but not prepared
    int pixels, guides; // the input tensors, which take a Crop's two parts
    int logits;         // the output: of the part of each cell that is of each Seen kind
} LeafNetwork;

LeafNetwork leaf_network(int batch, TensorType activation_type, bool training);

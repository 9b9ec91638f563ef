// int8 as two passes over a detection graph that graph_prepare() has been through: one to measure
// its activations on real photos, and one to hold them in bytes.
#pragma once

#include "model/graph/graph.h"

// Weights have 8 bits on a CPU with VNNI, and otherwise 7.
enum { FEWEST_WEIGHT_BITS = 7, WEIGHT_BIT_CHOICES = 2 };

// What one channel has been seen to hold. It includes zero.
typedef struct {
    float low, high;
} ChannelRange;

// A network's ranges are one array. For each convolution, in the order of the weights, it has the
// channels of the input and then those of the output, whose ranges cover the addend too.
size_t graph_range_count(const Graph *graph);

// Adds the OP_RANGE nodes.
void graph_watch_ranges(Graph *graph);

// Widens the network's `ranges`, which start as zeros, by what an OP_RANGE node gave.
void ranges_widen(ChannelRange *ranges, const Graph *graph, const Node *watcher, const float *seen);

// Gives TYPE_Q8 to the inputs of the convolutions that gain by it, and to what lies between them.
void graph_quantise(Graph *graph, const ChannelRange *ranges, int weight_bits);

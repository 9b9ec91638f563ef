// The words that a network is written in. Each adds nodes to the graph and returns the tensor
// that it makes. node.h has the formulas. `name` prefixes the layer's parameters.
#pragma once

#include "model/graph/graph.h"

typedef struct {
    int out;
    int kernel, stride, groups; // 0 means 1; the padding is (kernel - 1) / 2
    bool bias;
    bool linear;      // stored as a matrix, as PyTorch's Linear is
    Init weight_init; // zeros unless set; a bias starts as zeros
} ConvSpec;

// The batch of photos that the host fills: u8 [batch, height, width, 4].
int layer_photos(Graph *graph, int batch, int height, int width);

// `x` may be the photos.
int layer_conv(Graph *graph, int x, const char *name, ConvSpec spec);
int layer_batch_norm(Graph *graph, int x, const char *name, float epsilon, float momentum);
int layer_activate(Graph *graph, int x, Activation activation);

// trunk + branch. In training, each photo loses the branch with probability `drop_rate`.
int layer_residual(Graph *graph, int trunk, int branch, float drop_rate);

int layer_concat(Graph *graph, const int *parts, int count);

// The mean of each `side` x `side` square, which must tile the picture.
int layer_average_squares(Graph *graph, int x, int side);
// The mean of each run of `length` pixels in row order, as [batch, 1, runs, channels].
int layer_average_runs(Graph *graph, int x, int length);
int layer_upsample(Graph *graph, int x, int factor);
int layer_max_pool(Graph *graph, int x, int kernel);

int layer_attention(Graph *graph, int queries, int keys, int values);
int layer_context(Graph *graph, int x, int position_logits);
int layer_gate(Graph *graph, int x, int context, int local_logits, int global_logits);

// Both need graph->head. They return an output tensor.
int layer_decode(Graph *graph, const int levels[HEAD_LEVELS]);
// `truths` receives the input tensor, with `truth_rows` rows a photo.
int layer_loss(Graph *graph, const int levels[HEAD_LEVELS], int truth_rows, int *truths);

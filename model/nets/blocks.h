// The blocks that the neck and CSPDarknet are made of.
#pragma once

#include "model/graph/layers.h"

// A convolution whose weights start as PyTorch's do.
int plain_conv(Graph *graph, int x, const char *name, ConvSpec spec);

// Convolution, batch norm, SiLU.
int cbs(Graph *graph, int x, const char *name, int channels, int kernel, int stride);

// A cross-stage block: half of the channels take a detour of `depth` 1 x 1 and 3 x 3 pairs, each
// with a shortcut around it if `residual`.
int c3(Graph *graph, int x, const char *name, int channels, int depth, bool residual);

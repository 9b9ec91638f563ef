// CSPDarknet, the backbone of the paper's baseline.
#pragma once

#include "model/graph/layers.h"

// `channels` is the first layer's width, which each stage doubles. `features` receives the outputs
// at strides 8, 16 and 32.
void cspdarknet(Graph *graph, int channels, int photos, int features[HEAD_LEVELS]);

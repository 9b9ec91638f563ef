// The Next-ViT backbone (Li et al., 2022). Its parameters have the names that timm gives them.
#pragma once

#include "model/graph/layers.h"
#include "model/nets/architecture.h"

// `features` receives the outputs of the last three stages, at strides 8, 16 and 32.
void nextvit(Graph *graph, const Architecture *architecture, int photos, int features[HEAD_LEVELS]);

// Whether the parameter of this name belongs to the backbone.
bool is_nextvit_param(const char *name);

// The passes that turn a finished description into what a back end compiles.
#pragma once

#include "model/graph/graph.h"
#include "model/maths/fold.h"

// Whether a back end runs this node, with the epilogue that the fusion pass proposes for it.
typedef bool (*AcceptsFusion)(const Graph *graph, const Node *node);

// Removes every norm of a detection graph by folding it into the convolutions around it.
// `values`, a flat buffer, is rewritten to match; NULL changes the nodes alone. The folded values
// suit every graph of the network.
void graph_fold_norms(Graph *graph, float *values);
// The same for the nodes alone. Returns the FoldSteps that rewrite a flat buffer, in their order.
GArray *graph_remove_norms(Graph *graph);

// Runs the passes below. The graph is differentiated if any tensor has its `gradient` set, as
// layer_loss() does. A detection graph must have had its norms folded.
void graph_prepare(Graph *graph, AcceptsFusion accepts);

// Merges OP_ELEMENTWISE nodes into the nodes before them. With `keep_differentiable`, only where
// the gradient does not need the value that would vanish.
void graph_fuse(Graph *graph, AcceptsFusion accepts, bool keep_differentiable);

// Appends the backward nodes, starting from the tensors whose `gradient` is set. Parameters get
// gradients only in a training graph.
void graph_differentiate(Graph *graph);

// Gives each tensor its offset in one arena, reusing memory by lifetime.
enum { ARENA_ALIGNMENT = 256 };
void graph_plan_memory(Graph *graph);

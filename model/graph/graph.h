// A network for one batch size and picture size: tensors, parameters, and nodes in running order.
// Each tensor is written once. Everything refers to everything else by index.
#pragma once

#include "model/graph/node.h"
#include "model/graph/params.h"
#include "model/maths/head.h"

#include <glib.h>

typedef struct {
    GArray *tensors, *params, *nodes; // of Tensor, Param and Node
    GArray *drop_rates;               // of float, by drop site
    GArray *quantisations;            // of Quantisation, for the channels of TYPE_Q8 tensors
    TensorType activation_type;
    int weight_bits; // with the sign, in convolutions of TYPE_Q8; 0 if there are none
    bool training;
    bool one_thread;    // its plan is to keep to the thread that runs it: see Backend.replica()
    bool worth_tuning;  // its plan will run long enough to repay a minute's search for speed
    Head head;          // for OP_DECODE and OP_LOSS
    int drop;           // the input tensor of drop factors, or NO_TENSOR
    Layout layout;      // set by graph_finish()
    size_t arena_bytes; // set by graph_prepare()
} Graph;

Graph *graph_new(TensorType activation_type, bool training);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

// These pointers last until the next tensor, parameter or node is added.
static inline Tensor *graph_tensor(const Graph *graph, int index)
{
    return &g_array_index(graph->tensors, Tensor, index);
}

static inline Param *graph_param(const Graph *graph, int index)
{
    return &g_array_index(graph->params, Param, index);
}

static inline Node *graph_node(const Graph *graph, int index)
{
    return &g_array_index(graph->nodes, Node, index);
}

static inline int channels_of(const Graph *graph, int tensor)
{
    return graph_tensor(graph, tensor)->channels;
}

static inline const Quantisation *graph_quantisations(const Graph *graph, int tensor)
{
    return &g_array_index(graph->quantisations, Quantisation,
                          graph_tensor(graph, tensor)->first_level);
}

static inline int graph_node_count(const Graph *graph)
{
    return (int)graph->nodes->len;
}

// NULL if there is none of this name.
const Param *graph_find_param(const Graph *graph, const char *name);

// A new activation tensor, padded.
int graph_add_activation(Graph *graph, int batch, int height, int width, int channels);
// A new activation tensor of another's shape.
int graph_add_like(Graph *graph, int tensor);
// A new tensor of a fixed type, not padded.
int graph_add_plain(Graph *graph, TensorType type, TensorRole role, int batch, int height,
                    int width, int channels);
// Appends the node and returns its out[0].
int graph_add_node(Graph *graph, Node node);

// Ends the description: lays the parameters out.
void graph_finish(Graph *graph);

// A new flat buffer of first values, for g_free.
float *graph_initial_values(const Graph *graph, uint64_t seed);

// Multiply-adds of the node's convolution or matrix products; 0 for other nodes.
double node_multiply_adds(const Graph *graph, const Node *node);

// A convolution node, or one of its two gradients, as a cuDNN operation graph.
#pragma once

#include "cuda/descriptors.h"
#include "cuda/kernels/kernels.h"
#include "model/graph/graph.h"

// What cuDNN does of the epilogue.
typedef enum {
    WAY_BARE,  // nothing: a kernel of ours follows if there is one
    WAY_ONTO,  // it adds its result to what is there, for a lone addend in place
    WAY_FUSED, // all of it
    WAYS,
} Way;

// A graph's tensors. X, WEIGHT and Y stand for their gradients too. Only DROP is always fp32.
typedef enum { SLOT_X, SLOT_WEIGHT, SLOT_Y, SLOT_BIAS, SLOT_DROP, SLOT_ADDEND, SLOTS } Slot;

enum { SLOT_ALIGNMENT = 16 }; // bytes

Convolution convolution_of(const Graph *graph, const Node *node);

// Tells convolutions apart, and suits a file name. For g_free.
char *convolution_name(const Convolution *conv);

bool convolution_has_epilogue(const Convolution *conv);
bool convolution_suits(const Convolution *conv, Way way);

// The slot that is written.
Slot convolution_result(const Convolution *conv);
bool convolution_uses(const Convolution *conv, Way way, Slot slot);
size_t convolution_elements(const Convolution *conv, Slot slot);
TensorType convolution_slot_type(const Convolution *conv, Slot slot);
size_t convolution_bytes(const Convolution *conv, Slot slot);

// `handle` is NULL when planning for a card that is only described.
Descriptor convolution_graph(Descriptors *set, cudnnHandle_t handle, const Convolution *conv,
                             Way way);

// Binds device memory to the graph's tensors.
Descriptor convolution_pack(Descriptors *set, const Convolution *conv, Way way,
                            void *const memory[SLOTS], void *workspace);

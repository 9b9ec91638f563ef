// The launchers of our own kernels. Every sum is taken in a fixed order, so runs are repeatable.
#pragma once

#include "model/graph/node.h"
#include "model/graph/params.h"
#include "model/maths/head.h"
#include "model/maths/update.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

// A tensor in device memory. An absent one is all zeros.
typedef struct {
    void *data;
    TensorType type;
    int batch, height, width, pixels, channels, padded; // `pixels` of one photo
} View;

// A node with its tensors and parameters looked up; absent ones are NULL.
typedef struct {
    Node node;
    TensorType type; // of activations
    View in[NODE_INPUTS], out[NODE_OUTPUTS];
    const float *drop; // this site's factor for each photo
    float *weight, *bias, *mean, *variance, *weight_gradient, *bias_gradient;
    // Gradients of tensors are this many times too large, and those of parameters are not.
    const float *loss_scale;
    float *scratch;
    size_t scratch_floats;
    Head head;
} Task;

// It keeps its first failure, after which nothing more is launched.
typedef struct {
    cudaStream_t stream;
    cudaError_t status;
    bool measuring;  // launch nothing, and only count scratch memory
    size_t reserved; // floats of scratch that the current task has taken
} Queue;

typedef void Launcher(Queue *queue, const Task *task);

// As node.h says. The map also adds the task's bias, if any, to finish a bare convolution.
Launcher launch_patches, launch_map, launch_map_grad, launch_concat, launch_slice;
Launcher launch_norm, launch_norm_grad;
Launcher launch_pool, launch_spread, launch_max_pool, launch_max_pool_grad;
Launcher launch_attention, launch_attention_grad;
Launcher launch_context, launch_context_grad, launch_gate, launch_gate_grad;
Launcher launch_decode, launch_loss;

// Divides out[0] by the loss scale.
Launcher launch_unscale;
// Adds in[0], divided by the loss scale, to as many floats of `weight_gradient`.
Launcher launch_gather;

// What the optimiser keeps on the device besides the flat buffers.
enum { UPDATE_BLOCKS = 1024 };
typedef struct {
    float loss_scale, unit_scale; // for graphs with a loss, and for those without
    int good_steps;               // since the loss scale last changed
    int skipped_steps;
    float sum_of_squares, partial_sums[UPDATE_BLOCKS];
} UpdateState;

typedef struct {
    Layout layout;
    TensorType type;
    float *values, *average, *momentum, *variance, *gradients;
    void *packed; // the values as `type`, for cuDNN; NULL for fp32
    UpdateState *state;
    Matrix *matrices;    // from Muon's first step
    float *muon_scratch; // three times PARAM_WEIGHT
} Buffers;

// As backend.h says, and it keeps `packed` and the loss scale up to date.
void launch_update(Queue *queue, const Buffers *buffers, const UpdateStep *step);
// The part of that which replaces each matrix's gradient with its direction.
void launch_muon_directions(Queue *queue, const Buffers *buffers, const UpdateStep *step);
// Converts the values into `packed`.
void launch_pack(Queue *queue, const Buffers *buffers);

// Repeatable random elements in (-size, size), to try engines on.
void launch_noise(Queue *queue, TensorType type, void *elements, size_t count, unsigned seed,
                  float size);
// Sets *differs to 1 if two arrays of elements near 1 differ by more than rounding explains.
void launch_compare(Queue *queue, TensorType type, const void *a, const void *b, size_t count,
                    int *differs);

#ifdef __cplusplus
}
#endif

// The launchers of our own kernels. Every sum is taken in a fixed order, so runs are repeatable.
#pragma once

#include "model/graph/node.h"
#include "model/graph/params.h"
#include "model/maths/fold.h"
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
} TensorView;

// A node with its tensors and parameters looked up; absent ones are NULL.
typedef struct {
    Node node;
    TensorType type; // of activations
    TensorView in[NODE_INPUTS], out[NODE_OUTPUTS];
    const float *drop; // this site's factor for each photo
    float *weight, *bias, *mean, *variance, *weight_gradient, *bias_gradient;
    // Gradients of tensors are this many times too large, and those of parameters are not.
    const float *loss_scale;
    float *scratch;
    size_t scratch_floats;
    Head head;
} KernelTask;

// It keeps its first failure, after which nothing more is launched.
typedef struct {
    cudaStream_t stream;
    cudaError_t status;
    bool measuring;  // launch nothing, and only count scratch memory
    size_t reserved; // floats of scratch that the current task has taken
} Queue;

typedef void Launcher(Queue *queue, const KernelTask *task);

// As node.h says. The map also adds the task's bias, if any, to finish a bare convolution.
Launcher launch_patches, launch_elementwise, launch_elementwise_grad, launch_concat, launch_slice;
Launcher launch_norm, launch_norm_grad;
Launcher launch_pool, launch_upsample, launch_max_pool, launch_max_pool_grad;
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

void launch_fold(Queue *queue, float *values, const FoldStep *step);

// Cuts each photo's predictions into runs. The rows of a run with a score that is not below
// `lowest` go to the start of the same run in `rows`, and their number to `counts`.
enum { CANDIDATE_RUN = 256 };
void launch_candidates(Queue *queue, const TensorView *decoded, float lowest, float *rows,
                       int *counts);

// A convolution or one of its gradients: all that the choice of an engine depends on. Channels
// include their padding.
typedef struct {
    Op op;
    TensorType type;
    int batch, height, width, channels; // of x
    int out_height, out_width, out_channels;
    int kernel, stride, padding, groups;
    Activation activation;
    bool bias, drop, addend;
    bool in_place; // the result replaces the addend
} Convolution;

// Repeatable random elements in (-size, size), to try engines on.
void launch_noise(Queue *queue, TensorType type, void *elements, size_t count, unsigned seed,
                  float size);

enum { CHECKED_SAMPLES = 256, CHECK_SLICES = 128 };

// The fields before `sums` start as zeros.
typedef struct {
    size_t disputed; // 1 + an element where the result and its rival differ
    int is_wrong;
    float sums[CHECK_SLICES][CHECKED_SAMPLES];
} TrialVerdict;

// An engine's result, whose elements are near 1, and what it was computed from.
typedef struct {
    Convolution conv;
    const void *x, *weight, *y, *addend;
    const float *bias, *drop;
    const void *result, *rival; // the rival is another engine's, or NULL
    size_t count;
    TrialVerdict *verdict;
} ResultCheck;

// The result is wrong if an element is not finite, or if a plain sum differs from it by more than
// rounding explains, at a sampled element or the disputed one.
void launch_result_check(Queue *queue, const ResultCheck *check);

#ifdef __cplusplus
}
#endif

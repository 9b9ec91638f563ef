// Tensors, described without their data.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// TYPE_U8 is a photo's bytes, and TYPE_Q8 an activation in int8: bytes with Quantisation.
typedef enum { TYPE_F32, TYPE_BF16, TYPE_F16, TYPE_U8, TYPE_Q8 } TensorType;

// In one channel of TYPE_Q8, a byte means step * (byte - zero), and a value is stored as the
// nearest byte. A padding channel may hold any byte, since its step is 0.
typedef struct {
    float step, zero;
} Quantisation;

typedef enum {
    ROLE_INNER,  // its memory is reused once its last reader has run
    ROLE_INPUT,  // the host fills it before a run
    ROLE_OUTPUT, // the host may read it after a run
} TensorRole;

enum {
    NO_TENSOR = -1,
    // Activations have a multiple of this many channels in memory. The padding holds zeros.
    CHANNEL_BLOCK = 16,
};

// Dense NHWC: [batch][height][width][padded].
typedef struct {
    int batch, height, width, channels;
    int padded; // channels in memory
    TensorType type;
    TensorRole role;
    bool wants_gradient; // graph_prepare() then makes `gradient` an output
    int gradient;        // the tensor that holds the loss's gradient at this one, or NO_TENSOR
    int first_level;     // of TYPE_Q8: its place in the graph's `quantisations`
    size_t offset;       // bytes into the arena, once planned
} Tensor;

static inline size_t round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

static inline int pad_channels(int channels)
{
    return (channels + CHANNEL_BLOCK - 1) / CHANNEL_BLOCK * CHANNEL_BLOCK;
}

static inline size_t type_bytes(TensorType type)
{
    return type == TYPE_F32 ? 4 : type == TYPE_U8 || type == TYPE_Q8 ? 1 : 2;
}

static inline const char *type_name(TensorType type)
{
    static const char *const names[] = {"fp32", "bf16", "fp16", "bytes", "int8"};
    return names[type];
}

static inline size_t tensor_pixels(const Tensor *tensor)
{
    return (size_t)tensor->batch * (size_t)tensor->height * (size_t)tensor->width;
}

static inline size_t tensor_elements(const Tensor *tensor)
{
    return tensor_pixels(tensor) * (size_t)tensor->padded;
}

static inline size_t tensor_bytes(const Tensor *tensor)
{
    return tensor_elements(tensor) * type_bytes(tensor->type);
}

// What the files of the reference share. Outputs start as zeros, so operations add to them.
#pragma once

#include "model/check/reference.h"

typedef struct {
    double *data; // NULL for an absent tensor
    int batch, height, width, pixels, channels, padded;
} Operand;

// A node with its tensors and parameters looked up; absent ones are NULL.
typedef struct {
    Reference *reference;
    const Node *node;
    Operand in[NODE_INPUTS], out[NODE_OUTPUTS];
    double *weight, *bias, *mean, *variance, *weight_gradient, *bias_gradient;
} ReferenceCall;

// The channels of a photo's pixel, counted in row order.
static inline double *at(Operand tensor, int photo, int pixel)
{
    return tensor.data + ((size_t)photo * tensor.pixels + pixel) * tensor.padded;
}

// Loops over b, p and c: each photo, pixel and channel but the padding.
#define EACH_PIXEL(tensor)                                                                         \
    for (int b = 0; b < (tensor).batch; b++)                                                       \
        for (int p = 0; p < (tensor).pixels; p++)
#define EACH_ELEMENT(tensor)                                                                       \
    EACH_PIXEL (tensor)                                                                            \
        for (int c = 0; c < (tensor).channels; c++)

static inline double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

// windows.c
void reference_patches(const ReferenceCall *call);
void reference_conv(const ReferenceCall *call);
void reference_conv_data_grad(const ReferenceCall *call);
void reference_conv_weight_grad(const ReferenceCall *call);
void reference_pool(const ReferenceCall *call);
void reference_upsample(const ReferenceCall *call);
void reference_max_pool(const ReferenceCall *call);
void reference_max_pool_grad(const ReferenceCall *call);

// channels.c
void reference_epilogue(const ReferenceCall *call);
void reference_elementwise(const ReferenceCall *call);
void reference_elementwise_grad(const ReferenceCall *call);
void reference_norm(const ReferenceCall *call);
void reference_norm_grad(const ReferenceCall *call);
void reference_concat(const ReferenceCall *call);
void reference_slice(const ReferenceCall *call);
void reference_range(const ReferenceCall *call);

// attention.c
void reference_attention(const ReferenceCall *call);
void reference_attention_grad(const ReferenceCall *call);
void reference_context(const ReferenceCall *call);
void reference_context_grad(const ReferenceCall *call);
void reference_gate(const ReferenceCall *call);
void reference_gate_grad(const ReferenceCall *call);

// head.c
void reference_decode(const ReferenceCall *call);
void reference_loss(const ReferenceCall *call);

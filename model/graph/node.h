// The operations of a graph, each with its formula. This is the contract that back ends meet.
// x is in[0] and y is out[0]. Arithmetic is fp32 whatever type the tensors are stored in.
#pragma once

#include "model/graph/tensor.h"

typedef enum {
    // The u8 photos [B, H, W, 4], as pixel_input() scales them, cut into `kernel`-sized patches
    // at `stride`, with `padding` zeros around. y's channel is (ky * kernel + kx) * 3 + colour.
    // It turns a first convolution of 3 channels, which libraries run badly, into a 1 x 1.
    OP_PATCHES,
    // y = x * weight + bias, with `kernel`, `stride`, `padding` and `groups`.
    OP_CONV,
    // y = weight * (x - mean) / sqrt(variance + epsilon) + bias, by the batch's statistics.
    // out[1] is f32 [1, 1, 2, C]: the mean, then 1 / sqrt(variance + epsilon). The parameters
    // `mean` and `variance` move towards the batch's (unbiased) by `momentum`.
    // Only training graphs have it: it folds away for detection.
    OP_BATCH_NORM,
    // y = x: a node that is only its epilogue.
    OP_ELEMENTWISE,
    // y = the channels of in[0], then in[1], up to in[3]. None of them is padded.
    OP_CONCAT,
    // y = x's channels from `first_channel` on, as many as y has.
    OP_SLICE,
    // y = scale * the sum over each window, with x's pixels read as a picture of
    // (y.height * window_height) by (y.width * window_width).
    OP_POOL,
    // OP_POOL's transpose: each pixel of x, times `scale`, fills a window of y, whose pixels are
    // read as a picture of (x.height * window_height) by (x.width * window_width).
    OP_UPSAMPLE,
    // y = the largest x in the `kernel`-sized window around each pixel, inside the picture.
    OP_MAX_POOL,
    // y = softmax(q k' / sqrt(32)) v for each photo and each head of 32 channels, with pixels as
    // tokens. in = q, k, v; k and v may have fewer pixels than q.
    OP_ATTENTION,
    // y [B, 1, 1, C] = the sum of x's pixels, weighted by the softmax over them of in[1]'s
    // first channel.
    OP_CONTEXT,
    // y = (x + t) * sigmoid(l) + x * sigmoid(g). in = x, t, l, g; t and g are [B, 1, 1, C].
    OP_GATE,
    // in = the head's three levels. y is f32 [B, 1, predictions, DECODED_SCORES + classes], from
    // head_decode(), in the order level, row, column, anchor.
    OP_DECODE,
    // in = the head's three levels, then f32 [B, 1, rows, TRUTH_FLOATS] of TruthRow.
    // out = the gradient at each level, then f32 [1, 1, 1, LOSS_TERMS].
    // See maths/anchor_loss.h and maths/aligned_loss.h.
    OP_LOSS,

    // Only the passes of quantise.h make these two, and only the CPU runs their graphs.
    // y is f32 [1, 1, 2, C]: each channel's lowest value, then its highest, zero included.
    // `first_channel` is their place among the network's ranges.
    OP_RANGE,
    // y = x, where one of them is TYPE_Q8.
    OP_CONVERT,

    // A gradient node has its forward node's settings, and dy in in[IN_DY]. It has the forward
    // operands in their slots unless noted; out[i] is the gradient at operand i. Gradients of
    // parameters are added to the gradient buffer.
    OP_CONV_DATA_GRAD,   // no operands
    OP_CONV_WEIGHT_GRAD, // no outputs; the weight's gradient only
    // Through the activation, whose input it recomputes, and the norm. in[1] is the forward out[1].
    OP_BATCH_NORM_GRAD,
    // out[0] = dy * drop * activation'(x), and the sum of that over pixels goes to the gradient of
    // `bias`, if set. x is absent with no activation, and out[0] where it would equal dy.
    OP_ELEMENTWISE_GRAD,
    OP_MAX_POOL_GRAD, // to the first largest x, in row order
    OP_ATTENTION_GRAD,
    OP_CONTEXT_GRAD,
    OP_GATE_GRAD,
    OP_COUNT,
} Op;

typedef enum { ACTIVATION_NONE, ACTIVATION_RELU, ACTIVATION_SILU } Activation;

// Bytes. OP_PATCHES may write TYPE_Q8, whose levels then make it the photo's own bytes. OP_CONCAT,
// OP_POOL, OP_UPSAMPLE and OP_MAX_POOL may read and write it, each channel keeping its levels.
//
// An OP_CONV whose x is TYPE_Q8 rounds its weights: each, times its input's step, to a multiple of
// a unit that makes its row's largest fill the graph's `weight_bits`. Its y may be TYPE_Q8 too, and
// then has the addend's levels; after SiLU the same in every channel, after ReLU the same zero.
#define SMALLEST_WEIGHT_UNIT 1e-20F

enum { ATTENTION_HEAD_CHANNELS = 32 };

enum {
    MAX_OPERANDS = 4,
    IN_DY = MAX_OPERANDS,
    IN_DROP, // f32 [1, 1, sites, B]: row `drop_site` holds a factor for each photo
    IN_ADDEND,
    NODE_INPUTS,
    NODE_OUTPUTS = 4,
};

// The epilogue: out[0] = drop * activation(y) + addend, each part where present. OP_ELEMENTWISE may
// have all of it. Other nodes have only what the back end accepted from the fusion pass, and in a
// gradient node only the addend is epilogue.
//
// out[0] may share its memory with the addend, with OP_ELEMENTWISE's x, and with the dy of
// OP_BATCH_NORM_GRAD and OP_ELEMENTWISE_GRAD. Nothing else overlaps.
typedef struct {
    Op op;
    int in[NODE_INPUTS], out[NODE_OUTPUTS]; // tensors, or NO_TENSOR
    int weight, bias, mean, variance;       // parameters, or NO_PARAM
    int spare_bias; // of a convolution without a bias: the parameter that folding would fill
    Activation activation;
    int drop_site;
    int kernel, stride, padding, groups;
    int window_height, window_width, first_channel;
    float scale, epsilon, momentum;
} Node;

// A node with no tensors or parameters yet.
Node node_new(Op op);

const char *op_name(Op op);

static inline bool is_convolution(Op op)
{
    return op == OP_CONV || op == OP_CONV_DATA_GRAD || op == OP_CONV_WEIGHT_GRAD;
}

// The tensors in the places of a convolution's x and y: in a gradient node, maybe their gradients.
static inline int convolution_x(const Node *node)
{
    return node->op == OP_CONV_DATA_GRAD ? node->out[0] : node->in[0];
}

static inline int convolution_y(const Node *node)
{
    return node->op == OP_CONV ? node->out[0] : node->in[IN_DY];
}

static inline bool node_has_epilogue(const Node *node)
{
    return node->activation != ACTIVATION_NONE || node->in[IN_DROP] != NO_TENSOR ||
           node->in[IN_ADDEND] != NO_TENSOR;
}

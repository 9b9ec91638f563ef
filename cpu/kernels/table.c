// cpu/rules.mk compiles this once for each instruction set, with KERNELS as the table's name.
#include "cpu/kernels/attention.h"
#include "cpu/kernels/context.h"
#include "cpu/kernels/elementwise.h"
#include "cpu/kernels/norm.h"
#include "cpu/kernels/optimise.h"
#include "cpu/kernels/pool.h"
#include "cpu/kernels/quantise.h"
#include "cpu/kernels/rearrange.h"

#ifdef KERNELS_BF16
#include "cpu/kernels/attention_bf16.h"
#endif

#include "cpu/head.h"

extern const Kernels BYTE_KERNELS;

const Kernels KERNELS = {
    .type = KERNELS_TYPE,
    .on_bytes = &BYTE_KERNELS,
    .run =
        {
            [OP_PATCHES] = patches,
            [OP_BATCH_NORM] = norm,
            [OP_ELEMENTWISE] = map,
            [OP_CONCAT] = concat,
            [OP_SLICE] = slice,
            [OP_POOL] = pool,
            [OP_UPSAMPLE] = upsample,
            [OP_MAX_POOL] = max_pool,
            [OP_ATTENTION] = attention,
            [OP_CONTEXT] = context,
            [OP_GATE] = gate,
            [OP_DECODE] = cpu_decode,
            [OP_LOSS] = cpu_loss,
            [OP_RANGE] = range,
            [OP_CONVERT] = convert,
            [OP_BATCH_NORM_GRAD] = norm_gradient,
            [OP_ELEMENTWISE_GRAD] = map_gradient,
            [OP_MAX_POOL_GRAD] = max_pool_gradient,
            [OP_ATTENTION_GRAD] = attention_gradient,
            [OP_CONTEXT_GRAD] = context_gradient,
            [OP_GATE_GRAD] = gate_gradient,
        },
    .to_floats = to_floats,
    .from_floats = from_floats,
    .round_row = round_row,
    .sum_of_squares = sum_of_squares,
    .update = update,
};

// The kernels that work on the bytes of TYPE_Q8 as they are. Built like table.c.
#define KERNELS_BYTES
#include "cpu/kernels/pool.h"
#include "cpu/kernels/rearrange.h"

const Kernels BYTE_KERNELS = {
    .type = KERNELS_TYPE,
    .run =
        {
            [OP_PATCHES] = patches,
            [OP_CONCAT] = concat,
            [OP_SLICE] = slice,
            [OP_POOL] = pool,
            [OP_UPSAMPLE] = upsample,
            [OP_MAX_POOL] = max_pool,
        },
    .to_floats = to_floats,
    .from_floats = from_floats,
};

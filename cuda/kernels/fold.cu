// Folding batch norms into the weights, so that validation needs no copy of them on the host.
#include "cuda/kernels/common.cuh"

// A warp has one output of the convolution.
static __global__ void __launch_bounds__(THREADS) fold(float *values, FoldStep step)
{
    const int out = (blockIdx.x * THREADS + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
    if (out >= step.out)
        return;
    float *row = values + step.weight + (size_t)out * step.row_stride;
    float *bias = values + step.bias + out;
    if (step.norm_is_after) {
        const NormMap map = norm_map(&step, values, out);
        for (int i = lane; i < step.row_stride; i += WARP)
            row[i] *= map.scale;
        if (lane == 0)
            *bias = *bias * map.scale + map.shift;
        return;
    }
    float shift = 0;
    for (int i = lane; i < step.in; i += WARP) {
        const NormMap map = norm_map(&step, values, i);
        shift += row[i] * map.shift;
        row[i] *= map.scale;
    }
    shift = across_warp(shift, Sum());
    if (lane == 0)
        *bias += shift;
}

void launch_fold(Queue *queue, float *values, const FoldStep *step)
{
    launch(queue, fold, divide_up(step->out, THREADS / WARP), THREADS, values, *step);
}

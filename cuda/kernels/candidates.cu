// Picking the few decoded predictions that are worth the host's time.
#include "cuda/kernels/common.cuh"

static_assert(CANDIDATE_RUN == THREADS, "a thread has one prediction of a run");

// The grid is (runs, photos). The rows cross the bus, so neighbouring threads write neighbouring
// floats.
static __global__ void __launch_bounds__(THREADS)
    pick(TensorView decoded, float lowest, float *rows, int *counts)
{
    __shared__ bool is_kept[THREADS];
    __shared__ int kept[THREADS], count;
    const int first = blockIdx.x * THREADS, own = threadIdx.x, floats = decoded.padded;
    const float *run = element<float>(decoded, blockIdx.y, first, 0);
    bool keep = false;
    for (int c = DECODED_SCORES; first + own < decoded.pixels && c < decoded.channels; c++)
        keep |= !(run[(size_t)own * floats + c] < lowest);
    is_kept[own] = keep;
    __syncthreads();
    if (keep || own == THREADS - 1) {
        int before = 0;
        for (int i = 0; i < own; i++)
            before += is_kept[i];
        if (keep)
            kept[before] = own;
        if (own == THREADS - 1)
            counts[blockIdx.y * gridDim.x + blockIdx.x] = count = before + keep;
    }
    __syncthreads();
    float *to = rows + (run - static_cast<const float *>(decoded.data));
    for (int i = own; i < count * floats; i += THREADS)
        to[i] = run[(size_t)kept[i / floats] * floats + i % floats];
}

void launch_candidates(Queue *queue, const TensorView *decoded, float lowest, float *rows,
                       int *counts)
{
    const dim3 grid(divide_up(decoded->pixels, THREADS), decoded->batch);
    launch(queue, pick, grid, THREADS, *decoded, lowest, rows, counts);
}

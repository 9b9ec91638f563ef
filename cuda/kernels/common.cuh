// What all kernels use: launching, vectors of channels, and sums over a warp or a block.
#pragma once

#include "cuda/kernels/kernels.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#define DEVICE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
// A kernel over activations of type T. Its first argument stays in constant memory.
#define KERNEL template <typename T> static __global__ void __launch_bounds__(THREADS)
#define TASK const __grid_constant__ KernelTask task

constexpr int THREADS = 256, WARP = 32, LANES = 8;
constexpr unsigned WHOLE_WARP = 0xffffffff;

SHARED int divide_up(size_t count, int part)
{
    return (int)((count + part - 1) / part);
}

template <typename... Parameters, typename... Arguments>
static void launch(Queue *queue, void (*kernel)(Parameters...), dim3 blocks, int threads,
                   const Arguments &...arguments)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = blocks;
    config.blockDim = dim3(threads);
    config.stream = queue->stream;
    if (!queue->measuring && queue->status == cudaSuccess)
        queue->status = cudaLaunchKernelEx(&config, kernel, arguments...);
}

// The instance of a kernel template for a tensor type.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot have them
#define FOR_TYPE(type, kernel)                                                                     \
    ((type) == TYPE_BF16  ? kernel<__nv_bfloat16>                                                  \
     : (type) == TYPE_F16 ? kernel<__half>                                                         \
                          : kernel<float>)
// NOLINTEND(bugprone-macro-parentheses)

// Launches a kernel whose first argument is the task. Further arguments follow it.
#define LAUNCH(queue, kernel, blocks, task, ...)                                                   \
    launch(queue, FOR_TYPE((task)->type, kernel), blocks, THREADS, *(task), ##__VA_ARGS__)

// How kernels cover a flat array.
#define EACH_INDEX(count, width)                                                                   \
    for (size_t index = ((size_t)blockIdx.x * THREADS + threadIdx.x) * (width); index < (count);   \
         index += (size_t)gridDim.x * THREADS * (width))

static inline int flat_blocks(size_t count)
{
    const int blocks = divide_up(count, THREADS * LANES);
    return blocks < 1 ? 1 : blocks < UPDATE_BLOCKS ? blocks : UPDATE_BLOCKS;
}

// A piece of the task's scratch memory, aligned for vectors.
static inline float *reserve(Queue *queue, const KernelTask *task, size_t floats)
{
    float *piece = queue->measuring ? nullptr : task->scratch + queue->reserved;
    queue->reserved += (size_t)divide_up(floats, LANES) * LANES;
    return piece;
}

// Neighbouring channels of one pixel, which a thread moves in one access.
template <typename T> struct alignas(16) Lanes {
    T at[LANES];
};
using Vector = Lanes<float>;
#define EACH_LANE() UNROLLED for (int i = 0; i < LANES; i++)

template <typename T> DEVICE Vector load(const T *elements)
{
    const Lanes<T> stored = *reinterpret_cast<const Lanes<T> *>(elements);
    Vector vector;
    EACH_LANE ()
        vector.at[i] = (float)stored.at[i];
    return vector;
}

template <typename T> DEVICE void store(T *elements, const Vector &vector)
{
    Lanes<T> stored;
    EACH_LANE ()
        stored.at[i] = (T)vector.at[i];
    *reinterpret_cast<Lanes<T> *>(elements) = stored;
}

template <typename T> DEVICE T *element(const TensorView &view, int photo, int pixel, int channel)
{
    return static_cast<T *>(view.data) + ((size_t)photo * view.pixels + pixel) * view.padded +
           channel;
}

DEVICE float fast_sigmoid(float x)
{
    return __fdividef(1, 1 + __expf(-x));
}

struct Sum {
    __device__ float operator()(float a, float b) const
    {
        return a + b;
    }
};

struct Largest {
    __device__ float operator()(float a, float b) const
    {
        return fmaxf(a, b);
    }
};

// Combines the values of each run of `WIDTH` threads of a warp, and gives all of them the result.
template <int WIDTH = WARP, typename Combine> DEVICE float across_warp(float value, Combine combine)
{
#pragma unroll
    for (int distance = WIDTH / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
}

// The same for a whole block of THREADS.
template <typename Combine> DEVICE float across_block(float value, Combine combine)
{
    __shared__ float of_warp[THREADS / WARP];
    value = across_warp(value, combine);
    __syncthreads(); // an earlier call may still be reading
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < THREADS / WARP; warp++)
        value = combine(value, of_warp[warp]);
    return value;
}

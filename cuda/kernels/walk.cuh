// How kernels cover a tensor. A thread keeps one vector of channels of one photo and strides over
// its pixels, so that what depends on the channel stays in registers and sums need no atomics.
// The grid is (runs of channels, slices of the pixels, photos).
#pragma once

#include "cuda/kernels/common.cuh"

// Vectors side by side in a block: the whole pixel, or an even part of at most a warp.
SHARED int walk_columns(int padded)
{
    return divide_up(padded / LANES, divide_up(padded / LANES, WARP));
}

static inline dim3 walk_grid(const TensorView &view, int most_blocks = 4096)
{
    const int columns = walk_columns(view.padded), across = divide_up(view.padded / LANES, columns);
    const int wanted = divide_up(view.pixels, THREADS / columns * 4);
    const int allowed = divide_up(most_blocks, across * view.batch);
    return dim3(across, wanted < allowed ? wanted : allowed, view.batch);
}

struct Walk {
    int photo, channel, first, end, step;

    // A thread left over gets no pixels, and a channel that is safe to read.
    __device__ explicit Walk(const TensorView &view)
    {
        const int columns = walk_columns(view.padded), rows = THREADS / columns;
        const int row = threadIdx.x / columns;
        const int own = (blockIdx.x * columns + threadIdx.x % columns) * LANES;
        photo = blockIdx.z;
        channel = own < view.padded ? own : 0;
        first = blockIdx.y * rows + row;
        end = own < view.padded && row < rows ? view.pixels : 0;
        step = gridDim.y * rows;
    }

    template <typename T> __device__ Vector get(const TensorView &view, int pixel) const
    {
        return load(element<T>(view, photo, pixel, channel));
    }

    template <typename T>
    __device__ void put(const TensorView &view, int pixel, const Vector &value) const
    {
        store(element<T>(view, photo, pixel, channel), value);
    }
};
#define EACH_STEP(walk) for (int pixel = (walk).first; pixel < (walk).end; pixel += (walk).step)

DEVICE Vector activate(Activation activation, Vector x)
{
    if (activation == ACTIVATION_RELU)
        EACH_LANE ()
            x.at[i] = x.at[i] < 0 ? 0 : x.at[i];
    if (activation == ACTIVATION_SILU)
        EACH_LANE ()
            x.at[i] *= fast_sigmoid(x.at[i]);
    return x;
}

// dy times the activation's slope at x.
DEVICE Vector through_activation(Activation activation, const Vector &x, Vector dy)
{
    if (activation == ACTIVATION_RELU)
        EACH_LANE ()
            dy.at[i] = x.at[i] > 0 ? dy.at[i] : 0;
    if (activation == ACTIVATION_SILU) {
        EACH_LANE () {
            const float squashed = fast_sigmoid(x.at[i]);
            dy.at[i] *= squashed * (1 + x.at[i] * (1 - squashed));
        }
    }
    return dy;
}

DEVICE Vector times(Vector x, float factor)
{
    EACH_LANE ()
        x.at[i] *= factor;
    return x;
}

DEVICE void add(Vector &sum, const Vector &x)
{
    EACH_LANE ()
        sum.at[i] += x.at[i];
}

DEVICE float drop_factor(const KernelTask &task, const Walk &walk)
{
    return task.drop ? task.drop[walk.photo] : 1;
}

// Writes out[0], with the addend if there is one.
template <typename T>
DEVICE void finish(const KernelTask &task, const Walk &walk, int pixel, Vector y)
{
    if (task.in[IN_ADDEND].data)
        add(y, walk.get<T>(task.in[IN_ADDEND], pixel));
    walk.put<T>(task.out[0], pixel, y);
}

// Sums over pixels take two kernels. Each block of the first leaves its sums here, as
// [photo][slice][term][padded]; the second adds those up.
struct Partials {
    float *sums;
    int slices, terms, padded;
};

struct Reduction {
    dim3 grid, over_batch, over_photos; // of the first kernel, and of either kind of second
    Partials partials;

    Reduction(Queue *queue, const KernelTask *task, const TensorView &view, int terms)
        : grid(walk_grid(view, 768)), over_batch(view.padded / LANES),
          over_photos(view.padded / LANES, view.batch),
          partials{reserve(queue, task, (size_t)view.batch * grid.y * terms * view.padded),
                   (int)grid.y, terms, view.padded}
    {
    }
};

// Every thread of the block must call it.
DEVICE void leave_partial(const Partials &partials, int term, const Vector &sum)
{
    __shared__ Vector of_thread[THREADS];
    __syncthreads(); // the last term may still be being read
    of_thread[threadIdx.x] = sum;
    __syncthreads();
    const int columns = walk_columns(partials.padded), column = threadIdx.x / LANES;
    const int channel = blockIdx.x * columns * LANES + threadIdx.x;
    if (column >= columns || channel >= partials.padded)
        return;
    float total = 0;
    for (int row = 0; row < THREADS / columns; row++)
        total += of_thread[row * columns + column].at[threadIdx.x % LANES];
    const size_t slice = (size_t)blockIdx.z * partials.slices + blockIdx.y;
    partials.sums[(slice * partials.terms + term) * partials.padded + channel] = total;
}

// In the second kernel a warp has one channel, and its first thread acts on the totals.
DEVICE int total_channel()
{
    static_assert(THREADS / WARP == LANES, "a block covers one vector of channels");
    return blockIdx.x * LANES + threadIdx.x / WARP;
}

DEVICE bool keeps_total()
{
    return threadIdx.x % WARP == 0;
}

// The total over `photos` photos, from the block's own on. Every thread must call it.
DEVICE float total(const Partials &partials, int term, int photos)
{
    float sum = 0;
    const int first = blockIdx.y * partials.slices, end = first + photos * partials.slices;
#pragma unroll 4
    for (int slice = first + threadIdx.x % WARP; slice < end; slice += WARP)
        sum +=
            partials
                .sums[((size_t)slice * partials.terms + term) * partials.padded + total_channel()];
    return across_warp(sum, Sum());
}

// A second kernel: out[slot], which has one pixel, = scale * each photo's total + the addend.
KERNEL store_totals(TASK, Partials partials, int term, int slot)
{
    float sum = task.node.scale * total(partials, term, 1);
    if (!keeps_total())
        return;
    if (task.in[IN_ADDEND].data)
        sum += (float)*element<T>(task.in[IN_ADDEND], blockIdx.y, 0, total_channel());
    *element<T>(task.out[slot], blockIdx.y, 0, total_channel()) = (T)sum;
}

// What decoding and the losses share. A thread takes one prediction, and in a loss looks through
// its photo's truths for those that it answers for, so that nothing is written twice.
#pragma once

#include "cuda/kernels/common.cuh"
#include "model/maths/loss.h"

SHARED int level_predictions(const KernelTask &task, int level)
{
    return task.in[level].pixels * head_cell_boxes(task.head.anchor_free);
}

SHARED int photo_predictions(const KernelTask &task)
{
    return level_predictions(task, 0) + level_predictions(task, 1) + level_predictions(task, 2);
}

static inline dim3 prediction_grid(const KernelTask *task)
{
    return dim3(divide_up(photo_predictions(*task), THREADS), task->in[0].batch);
}

// The thread's prediction. It exists if `index` is below photo_predictions().
struct Place {
    int photo, index, level, cell, column, row, anchor, first_channel;

    __device__ explicit Place(const KernelTask &task)
        : photo(blockIdx.y), index(blockIdx.x * THREADS + threadIdx.x), level(0)
    {
        int within = index;
        while (level + 1 < HEAD_LEVELS && within >= level_predictions(task, level))
            within -= level_predictions(task, level++);
        const int boxes = head_cell_boxes(task.head.anchor_free);
        cell = within / boxes;
        column = cell % task.in[level].width;
        row = cell / task.in[level].width;
        anchor = within % boxes;
        first_channel = anchor * head_fields(task.head.classes);
    }
};

DEVICE const TruthRow *truths_of(const KernelTask &task, int photo)
{
    return reinterpret_cast<const TruthRow *>(element<float>(task.in[HEAD_LEVELS], photo, 0, 0));
}

// The number of a photo's truths, for a whole block.
DEVICE int count_truths(const KernelTask &task, int photo)
{
    const TruthRow *truths = truths_of(task, photo);
    int end = task.in[HEAD_LEVELS].pixels;
    for (int t = threadIdx.x; t < end; t += THREADS)
        if (truths[t].kind == TRUTH_END)
            end = t;
    return (int)-across_block(-(float)end, Largest());
}

// Each block of prediction_grid() leaves its LOSS_TERMS sums in `partials`.
DEVICE void store_partials(const float terms[LOSS_TERMS], float *partials)
{
#pragma unroll
    for (int term = 0; term < LOSS_TERMS; term++) {
        const float sum = across_block(terms[term], Sum());
        if (threadIdx.x == 0)
            partials[(blockIdx.y * gridDim.x + blockIdx.x) * LOSS_TERMS + term] = sum;
    }
}

void launch_anchor_loss(Queue *queue, const KernelTask *task, float *partials);
void launch_aligned_loss(Queue *queue, const KernelTask *task, float *partials);

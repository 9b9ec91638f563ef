// Decoding, and what the losses of both heads end with.
#include "cuda/kernels/head.cuh"

// `widened` has room for every prediction's fields in fp32.
KERNEL decode(TASK, float *widened)
{
    const Place place(task);
    if (place.index >= photo_predictions(task))
        return;
    const int count = head_fields(task.head.classes);
    const T *stored =
        element<T>(task.in[place.level], place.photo, place.cell, place.first_channel);
    float *fields = widened + ((size_t)place.photo * photo_predictions(task) + place.index) * count;
    for (int i = 0; i < count; i++)
        fields[i] = (float)stored[i];
    head_decode(&task.head, fields, place.column, place.row, place.level, place.anchor,
                element<float>(task.out[0], place.photo, place.index, 0));
}

void launch_decode(Queue *queue, const KernelTask *task)
{
    const size_t predictions = (size_t)task->in[0].batch * photo_predictions(*task);
    float *widened = reserve(queue, task, predictions * head_fields(task->head.classes));
    LAUNCH(queue, decode, prediction_grid(task), task, widened);
}

// A block adds up one term.
static __global__ void loss_totals(TASK, const float *partials, int count)
{
    float sum = 0;
    for (int i = threadIdx.x; i < count; i += THREADS)
        sum += partials[i * LOSS_TERMS + blockIdx.x];
    sum = across_block(sum, Sum());
    if (threadIdx.x == 0)
        *element<float>(task.out[HEAD_LEVELS], 0, 0, blockIdx.x) = sum;
}

void launch_loss(Queue *queue, const KernelTask *task)
{
    const dim3 grid = prediction_grid(task);
    const int blocks = (int)(grid.x * grid.y);
    float *partials = reserve(queue, task, (size_t)blocks * LOSS_TERMS);
    (task->head.anchor_free ? launch_aligned_loss : launch_anchor_loss)(queue, task, partials);
    launch(queue, loss_totals, LOSS_TERMS, THREADS, *task, partials, blocks);
}

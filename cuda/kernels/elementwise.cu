// Kernels that move elements or change each alone.
#include "cuda/kernels/walk.cuh"
#include "model/maths/pixel.h"

KERNEL patches(TASK)
{
    const TensorView &x = task.in[0], &y = task.out[0];
    const Node &node = task.node;
    const Walk walk(y);
    int down[LANES], across[LANES];
    EACH_LANE () {
        const int tap = (walk.channel + i) / INPUT_COLOURS;
        down[i] = tap / node.kernel - node.padding;
        across[i] = tap % node.kernel - node.padding;
    }
    EACH_STEP (walk) {
        const int top = pixel / y.width * node.stride, left = pixel % y.width * node.stride;
        Vector patch = {};
        EACH_LANE () {
            const int row = top + down[i], column = left + across[i];
            if (walk.channel + i < y.channels && row >= 0 && row < x.height && column >= 0 &&
                column < x.width)
                patch.at[i] =
                    pixel_input(element<unsigned char>(x, walk.photo, row * x.width + column, 0),
                                (walk.channel + i) % INPUT_COLOURS);
        }
        walk.put<T>(y, pixel, patch);
    }
}

void launch_patches(Queue *queue, const KernelTask *task)
{
    LAUNCH(queue, patches, walk_grid(task->out[0]), task);
}

KERNEL map(TASK)
{
    const Walk walk(task.out[0]);
    const Vector bias = task.bias ? load(task.bias + walk.channel) : Vector{};
    const float drop = drop_factor(task, walk);
    EACH_STEP (walk) {
        Vector x = walk.get<T>(task.in[0], pixel);
        add(x, bias);
        finish<T>(task, walk, pixel, times(activate(task.node.activation, x), drop));
    }
}

void launch_elementwise(Queue *queue, const KernelTask *task)
{
    LAUNCH(queue, map, walk_grid(task->out[0]), task);
}

KERNEL map_grad(TASK, Partials partials)
{
    const Walk walk(task.in[IN_DY]);
    const float drop = drop_factor(task, walk);
    Vector sum = {};
    EACH_STEP (walk) {
        Vector gradient = walk.get<T>(task.in[IN_DY], pixel);
        if (task.in[0].data)
            gradient =
                through_activation(task.node.activation, walk.get<T>(task.in[0], pixel), gradient);
        gradient = times(gradient, drop);
        add(sum, gradient);
        if (task.out[0].data)
            walk.put<T>(task.out[0], pixel, gradient);
    }
    if (task.bias_gradient)
        leave_partial(partials, 0, sum);
}

static __global__ void add_bias_gradient(TASK, Partials partials)
{
    const float sum = total(partials, 0, task.in[IN_DY].batch);
    if (keeps_total())
        task.bias_gradient[total_channel()] += sum / *task.loss_scale;
}

void launch_elementwise_grad(Queue *queue, const KernelTask *task)
{
    const Reduction reduction(queue, task, task->in[IN_DY], 1);
    const bool has_bias = task->node.bias != NO_PARAM;
    LAUNCH(queue, map_grad, has_bias ? reduction.grid : walk_grid(task->in[IN_DY]), task,
           reduction.partials);
    if (has_bias)
        launch(queue, add_bias_gradient, reduction.over_batch, THREADS, *task, reduction.partials);
}

// A concatenation or a slice: the operands' channels in a row, from `first_channel` on.
KERNEL copy_channels(TASK)
{
    const Walk walk(task.out[0]);
    int part = 0, channel = task.node.first_channel + walk.channel;
    while (channel >= task.in[part].padded)
        channel -= task.in[part++].padded;
    EACH_STEP (walk)
        finish<T>(task, walk, pixel, load(element<T>(task.in[part], walk.photo, pixel, channel)));
}

void launch_concat(Queue *queue, const KernelTask *task)
{
    LAUNCH(queue, copy_channels, walk_grid(task->out[0]), task);
}

void launch_slice(Queue *queue, const KernelTask *task)
{
    launch_concat(queue, task);
}

KERNEL unscale(TASK)
{
    const Walk walk(task.out[0]);
    EACH_STEP (walk)
        walk.put<T>(task.out[0], pixel,
                    times(walk.get<T>(task.out[0], pixel), 1 / *task.loss_scale));
}

void launch_unscale(Queue *queue, const KernelTask *task)
{
    LAUNCH(queue, unscale, walk_grid(task->out[0]), task);
}

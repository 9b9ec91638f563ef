// Averages, upsampling and max pooling.
#include "cuda/kernels/walk.cuh"

KERNEL pool_windows(TASK)
{
    const TensorView &y = task.out[0];
    const int height = task.node.window_height, width = task.node.window_width;
    const Walk walk(y);
    EACH_STEP (walk) {
        const int corner = (pixel / y.width * height * y.width + pixel % y.width) * width;
        Vector sum = {};
        for (int row = 0; row < height; row++)
            for (int column = 0; column < width; column++)
                add(sum, walk.get<T>(task.in[0], corner + row * y.width * width + column));
        finish<T>(task, walk, pixel, times(sum, task.node.scale));
    }
}

KERNEL pool_photos(TASK, Partials partials)
{
    const Walk walk(task.in[0]);
    Vector sum = {};
    EACH_STEP (walk)
        add(sum, walk.get<T>(task.in[0], pixel));
    leave_partial(partials, 0, sum);
}

void launch_pool(Queue *queue, const KernelTask *task)
{
    if (task->out[0].pixels > 1) {
        LAUNCH(queue, pool_windows, walk_grid(task->out[0]), task);
        return;
    }
    const Reduction reduction(queue, task, task->in[0], 1);
    LAUNCH(queue, pool_photos, reduction.grid, task, reduction.partials);
    LAUNCH(queue, store_totals, reduction.over_photos, task, reduction.partials, 0, 0);
}

KERNEL upsample(TASK)
{
    const TensorView &x = task.in[0];
    const int height = task.node.window_height, width = task.node.window_width;
    const Walk walk(task.out[0]);
    EACH_STEP (walk) {
        const int row = pixel / (x.width * width), column = pixel % (x.width * width);
        const Vector value = walk.get<T>(x, row / height * x.width + column / width);
        finish<T>(task, walk, pixel, times(value, task.node.scale));
    }
}

void launch_upsample(Queue *queue, const KernelTask *task)
{
    LAUNCH(queue, upsample, walk_grid(task->out[0]), task);
}

// The part of the picture within the kernel's reach of a pixel; the ends are inside it.
struct Window {
    int top, bottom, left, right;

    __device__ Window(const TensorView &x, int pixel, int reach)
        : top(max(pixel / x.width - reach, 0)), bottom(min(pixel / x.width + reach, x.height - 1)),
          left(max(pixel % x.width - reach, 0)), right(min(pixel % x.width + reach, x.width - 1))
    {
    }
};

// Writes the largest values to out[0] or, given `winners`, the pixels that they are at.
KERNEL max_pool(TASK, TensorView winners)
{
    const TensorView &x = task.in[0];
    const Walk walk(x);
    EACH_STEP (walk) {
        const Window window(x, pixel, task.node.padding);
        Vector best, where;
        EACH_LANE () {
            best.at[i] = -INFINITY;
            where.at[i] = (float)pixel;
        }
        for (int row = window.top; row <= window.bottom; row++) {
            for (int column = window.left; column <= window.right; column++) {
                const Vector value = walk.get<T>(x, row * x.width + column);
                EACH_LANE () {
                    const bool wins = value.at[i] > best.at[i];
                    best.at[i] = wins ? value.at[i] : best.at[i];
                    where.at[i] = wins ? (float)(row * x.width + column) : where.at[i];
                }
            }
        }
        if (winners.data)
            walk.put<float>(winners, pixel, where);
        else
            walk.put<T>(task.out[0], pixel, best);
    }
}

void launch_max_pool(Queue *queue, const KernelTask *task)
{
    LAUNCH(queue, max_pool, walk_grid(task->in[0]), task, TensorView{});
}

// Each pixel gathers from the windows that it won.
KERNEL max_pool_grad(TASK, TensorView winners)
{
    const TensorView &dx = task.out[0];
    const Walk walk(dx);
    EACH_STEP (walk) {
        const Window window(dx, pixel, task.node.padding);
        Vector sum = {};
        for (int row = window.top; row <= window.bottom; row++) {
            for (int column = window.left; column <= window.right; column++) {
                const Vector where = walk.get<float>(winners, row * dx.width + column);
                const Vector dy = walk.get<T>(task.in[IN_DY], row * dx.width + column);
                EACH_LANE ()
                    sum.at[i] += where.at[i] == (float)pixel ? dy.at[i] : 0;
            }
        }
        walk.put<T>(dx, pixel, sum);
    }
}

void launch_max_pool_grad(Queue *queue, const KernelTask *task)
{
    TensorView winners = task->in[0];
    winners.type = TYPE_F32;
    winners.data = reserve(queue, task, (size_t)winners.batch * winners.pixels * winners.padded);
    LAUNCH(queue, max_pool, walk_grid(winners), task, winners);
    LAUNCH(queue, max_pool_grad, walk_grid(winners), task, winners);
}

// The global context fusion module: its weighted summary of a photo, and its gates.
#include "cuda/kernels/walk.cuh"

// A block turns one photo's logits into shares.
KERNEL pixel_shares(TASK, float *shares)
{
    const View &logits = task.in[1];
    shares += (size_t)blockIdx.x * logits.pixels;
    float top = -INFINITY, sum = 0;
    for (int pixel = threadIdx.x; pixel < logits.pixels; pixel += THREADS)
        top = fmaxf(top, shares[pixel] = (float)*element<T>(logits, blockIdx.x, pixel, 0));
    top = across_block(top, Largest());
    for (int pixel = threadIdx.x; pixel < logits.pixels; pixel += THREADS)
        sum += shares[pixel] = expf(shares[pixel] - top);
    sum = across_block(sum, Sum());
    for (int pixel = threadIdx.x; pixel < logits.pixels; pixel += THREADS)
        shares[pixel] /= sum;
}

static const float *find_shares(Queue *queue, const Task *task)
{
    float *shares = reserve(queue, task, (size_t)task->in[0].batch * task->in[0].pixels);
    LAUNCH(queue, pixel_shares, task->in[0].batch, task, shares);
    return shares;
}

KERNEL weighted_sums(TASK, const float *shares, Partials partials)
{
    const View &x = task.in[0];
    const Walk walk(x);
    Vector sum = {};
    EACH_STEP (walk)
        add(sum, times(walk.get<T>(x, pixel), shares[(size_t)walk.photo * x.pixels + pixel]));
    leave_partial(partials, 0, sum);
}

void launch_context(Queue *queue, const Task *task)
{
    const float *shares = find_shares(queue, task);
    const Reduction reduction(queue, task, task->in[0], 1);
    LAUNCH(queue, weighted_sums, reduction.grid, task, shares, reduction.partials);
    LAUNCH(queue, store_totals, reduction.over_photos, task, reduction.partials, 0, 0);
}

// A warp takes one pixel: it writes x's gradient there, and that of the pixel's share.
KERNEL context_grad_pixels(TASK, const float *shares, float *by_share)
{
    const View &x = task.in[0];
    const int photo = blockIdx.y, pixel = blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP;
    if (pixel >= x.pixels)
        return;
    const size_t index = (size_t)photo * x.pixels + pixel;
    float product = 0;
    for (int channel = threadIdx.x % WARP * LANES; channel < x.padded; channel += WARP * LANES) {
        const Vector dy = load(element<T>(task.in[IN_DY], photo, 0, channel));
        const Vector value = load(element<T>(x, photo, pixel, channel));
        EACH_LANE ()
            product += dy.at[i] * value.at[i];
        store(element<T>(task.out[0], photo, pixel, channel), times(dy, shares[index]));
    }
    product = across_warp(product, Sum());
    if (threadIdx.x % WARP == 0)
        by_share[index] = product;
}

// A block takes one photo's gradient back through the softmax.
KERNEL context_grad_logits(TASK, const float *shares, const float *by_share)
{
    const View &by_logit = task.out[1];
    shares += (size_t)blockIdx.x * by_logit.pixels;
    by_share += (size_t)blockIdx.x * by_logit.pixels;
    float mean = 0;
    for (int pixel = threadIdx.x; pixel < by_logit.pixels; pixel += THREADS)
        mean += shares[pixel] * by_share[pixel];
    mean = across_block(mean, Sum());
    for (int pixel = threadIdx.x; pixel < by_logit.pixels; pixel += THREADS) {
        for (int channel = 0; channel < by_logit.padded; channel += LANES) {
            const Vector gradient = {{channel == 0 ? shares[pixel] * (by_share[pixel] - mean) : 0}};
            store(element<T>(by_logit, blockIdx.x, pixel, channel), gradient);
        }
    }
}

void launch_context_grad(Queue *queue, const Task *task)
{
    const View &x = task->in[0];
    const float *shares = find_shares(queue, task);
    float *by_share = reserve(queue, task, (size_t)x.batch * x.pixels);
    LAUNCH(queue, context_grad_pixels, dim3(divide_up(x.pixels, THREADS / WARP), x.batch), task,
           shares, by_share);
    LAUNCH(queue, context_grad_logits, x.batch, task, shares, by_share);
}

DEVICE Vector squash(Vector x)
{
    EACH_LANE ()
        x.at[i] = fast_sigmoid(x.at[i]);
    return x;
}

KERNEL gate(TASK)
{
    const Walk walk(task.in[0]);
    const Vector context = walk.get<T>(task.in[1], 0), global = squash(walk.get<T>(task.in[3], 0));
    EACH_STEP (walk) {
        Vector x = walk.get<T>(task.in[0], pixel);
        const Vector local = squash(walk.get<T>(task.in[2], pixel));
        EACH_LANE ()
            x.at[i] = (x.at[i] + context.at[i]) * local.at[i] + x.at[i] * global.at[i];
        walk.put<T>(task.out[0], pixel, x);
    }
}

void launch_gate(Queue *queue, const Task *task)
{
    LAUNCH(queue, gate, walk_grid(task->in[0]), task);
}

KERNEL gate_grad(TASK, Partials partials)
{
    const Walk walk(task.in[0]);
    const Vector context = walk.get<T>(task.in[1], 0), global = squash(walk.get<T>(task.in[3], 0));
    Vector by_context = {}, by_global = {};
    EACH_STEP (walk) {
        const Vector x = walk.get<T>(task.in[0], pixel), dy = walk.get<T>(task.in[IN_DY], pixel);
        const Vector local = squash(walk.get<T>(task.in[2], pixel));
        Vector dx, by_local;
        EACH_LANE () {
            dx.at[i] = dy.at[i] * (local.at[i] + global.at[i]);
            by_local.at[i] = dy.at[i] * (x.at[i] + context.at[i]) * local.at[i] * (1 - local.at[i]);
            by_context.at[i] += dy.at[i] * local.at[i];
            by_global.at[i] += dy.at[i] * x.at[i];
        }
        walk.put<T>(task.out[0], pixel, dx);
        walk.put<T>(task.out[2], pixel, by_local);
    }
    EACH_LANE ()
        by_global.at[i] *= global.at[i] * (1 - global.at[i]);
    leave_partial(partials, 0, by_context);
    leave_partial(partials, 1, by_global);
}

void launch_gate_grad(Queue *queue, const Task *task)
{
    const Reduction reduction(queue, task, task->in[0], 2);
    LAUNCH(queue, gate_grad, reduction.grid, task, reduction.partials);
    LAUNCH(queue, store_totals, reduction.over_photos, task, reduction.partials, 0, 1);
    LAUNCH(queue, store_totals, reduction.over_photos, task, reduction.partials, 1, 3);
}

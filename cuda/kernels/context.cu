// The global context fusion module: its weighted summary of a photo, and its gates.
#include "cuda/kernels/walk.cuh"

// A block turns one photo's logits into probabilities.
KERNEL pixel_probabilities(TASK, float *probabilities)
{
    const TensorView &logits = task.in[1];
    probabilities += (size_t)blockIdx.x * logits.pixels;
    float top = -INFINITY, sum = 0;
    for (int pixel = threadIdx.x; pixel < logits.pixels; pixel += THREADS)
        top = fmaxf(top, probabilities[pixel] = (float)*element<T>(logits, blockIdx.x, pixel, 0));
    top = across_block(top, Largest());
    for (int pixel = threadIdx.x; pixel < logits.pixels; pixel += THREADS)
        sum += probabilities[pixel] = expf(probabilities[pixel] - top);
    sum = across_block(sum, Sum());
    for (int pixel = threadIdx.x; pixel < logits.pixels; pixel += THREADS)
        probabilities[pixel] /= sum;
}

static const float *find_probabilities(Queue *queue, const KernelTask *task)
{
    float *probabilities = reserve(queue, task, (size_t)task->in[0].batch * task->in[0].pixels);
    LAUNCH(queue, pixel_probabilities, task->in[0].batch, task, probabilities);
    return probabilities;
}

KERNEL weighted_sums(TASK, const float *probabilities, Partials partials)
{
    const TensorView &x = task.in[0];
    const Walk walk(x);
    Vector sum = {};
    EACH_STEP (walk)
        add(sum,
            times(walk.get<T>(x, pixel), probabilities[(size_t)walk.photo * x.pixels + pixel]));
    leave_partial(partials, 0, sum);
}

void launch_context(Queue *queue, const KernelTask *task)
{
    const float *probabilities = find_probabilities(queue, task);
    const Reduction reduction(queue, task, task->in[0], 1);
    LAUNCH(queue, weighted_sums, reduction.grid, task, probabilities, reduction.partials);
    LAUNCH(queue, store_totals, reduction.over_photos, task, reduction.partials, 0, 0);
}

// A warp takes one pixel: it writes x's gradient there, and that of the pixel's probability.
KERNEL context_grad_pixels(TASK, const float *probabilities, float *by_probability)
{
    const TensorView &x = task.in[0];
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
        store(element<T>(task.out[0], photo, pixel, channel), times(dy, probabilities[index]));
    }
    product = across_warp(product, Sum());
    if (threadIdx.x % WARP == 0)
        by_probability[index] = product;
}

// A block takes one photo's gradient back through the softmax.
KERNEL context_grad_logits(TASK, const float *probabilities, const float *by_probability)
{
    const TensorView &by_logit = task.out[1];
    probabilities += (size_t)blockIdx.x * by_logit.pixels;
    by_probability += (size_t)blockIdx.x * by_logit.pixels;
    float mean = 0;
    for (int pixel = threadIdx.x; pixel < by_logit.pixels; pixel += THREADS)
        mean += probabilities[pixel] * by_probability[pixel];
    mean = across_block(mean, Sum());
    for (int pixel = threadIdx.x; pixel < by_logit.pixels; pixel += THREADS) {
        for (int channel = 0; channel < by_logit.padded; channel += LANES) {
            const Vector gradient = {
                {channel == 0 ? probabilities[pixel] * (by_probability[pixel] - mean) : 0}};
            store(element<T>(by_logit, blockIdx.x, pixel, channel), gradient);
        }
    }
}

void launch_context_grad(Queue *queue, const KernelTask *task)
{
    const TensorView &x = task->in[0];
    const float *probabilities = find_probabilities(queue, task);
    float *by_probability = reserve(queue, task, (size_t)x.batch * x.pixels);
    LAUNCH(queue, context_grad_pixels, dim3(divide_up(x.pixels, THREADS / WARP), x.batch), task,
           probabilities, by_probability);
    LAUNCH(queue, context_grad_logits, x.batch, task, probabilities, by_probability);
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

void launch_gate(Queue *queue, const KernelTask *task)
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

void launch_gate_grad(Queue *queue, const KernelTask *task)
{
    const Reduction reduction(queue, task, task->in[0], 2);
    LAUNCH(queue, gate_grad, reduction.grid, task, reduction.partials);
    LAUNCH(queue, store_totals, reduction.over_photos, task, reduction.partials, 0, 1);
    LAUNCH(queue, store_totals, reduction.over_photos, task, reduction.partials, 1, 3);
}

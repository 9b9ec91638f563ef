// Batch norm with its activation and addend: one pass for the sums and one to apply them.
#include "cuda/kernels/walk.cuh"

// Sums are of the distance from the first pixel, so that a large mean does not drown the variance.
KERNEL norm_sums(TASK, Partials partials)
{
    const Walk walk(task.in[0]);
    const Vector pivot = load(element<T>(task.in[0], 0, 0, walk.channel));
    Vector sum = {}, squares = {};
#pragma unroll 4
    EACH_STEP (walk) {
        const Vector x = walk.get<T>(task.in[0], pixel);
        EACH_LANE () {
            sum.at[i] += x.at[i] - pivot.at[i];
            squares.at[i] += (x.at[i] - pivot.at[i]) * (x.at[i] - pivot.at[i]);
        }
    }
    leave_partial(partials, 0, sum);
    leave_partial(partials, 1, squares);
}

KERNEL norm_statistics(TASK, Partials partials)
{
    const TensorView &x = task.in[0];
    const float count = (float)x.batch * (float)x.pixels, momentum = task.node.momentum;
    const float shift = total(partials, 0, x.batch) / count;
    const float variance = larger(0, total(partials, 1, x.batch) / count - shift * shift);
    if (!keeps_total())
        return;
    const int c = total_channel();
    const float mean = (float)*element<T>(x, 0, 0, c) + shift;
    *element<float>(task.out[1], 0, 0, c) = mean;
    *element<float>(task.out[1], 0, 1, c) = 1 / sqrtf(variance + task.node.epsilon);
    task.mean[c] += momentum * (mean - task.mean[c]);
    task.variance[c] += momentum * (variance * count / larger(count - 1, 1) - task.variance[c]);
}

// What the norm does to a thread's channels.
struct Affine {
    Vector mean, inverse, scale, bias;

    __device__ Affine(const KernelTask &task, const TensorView &statistics, int channel)
        : mean(load(element<float>(statistics, 0, 0, channel))),
          inverse(load(element<float>(statistics, 0, 1, channel))),
          scale(load(task.weight + channel)), bias(load(task.bias + channel))
    {
        EACH_LANE ()
            scale.at[i] *= inverse.at[i];
    }

    __device__ Vector of(Vector x) const
    {
        EACH_LANE ()
            x.at[i] = (x.at[i] - mean.at[i]) * scale.at[i] + bias.at[i];
        return x;
    }
};

KERNEL norm_apply(TASK)
{
    const Walk walk(task.in[0]);
    const Affine affine(task, task.out[1], walk.channel);
    const float drop = drop_factor(task, walk);
    EACH_STEP (walk) {
        const Vector y = affine.of(walk.get<T>(task.in[0], pixel));
        finish<T>(task, walk, pixel, times(activate(task.node.activation, y), drop));
    }
}

void launch_norm(Queue *queue, const KernelTask *task)
{
    const Reduction reduction(queue, task, task->in[0], 2);
    LAUNCH(queue, norm_sums, reduction.grid, task, reduction.partials);
    LAUNCH(queue, norm_statistics, reduction.over_batch, task, reduction.partials);
    LAUNCH(queue, norm_apply, walk_grid(task->in[0]), task);
}

KERNEL norm_grad_sums(TASK, Partials partials)
{
    const Walk walk(task.in[0]);
    const Affine affine(task, task.in[1], walk.channel);
    Vector sum = {}, moment = {};
#pragma unroll 2
    EACH_STEP (walk) {
        const Vector x = walk.get<T>(task.in[0], pixel), dy = walk.get<T>(task.in[IN_DY], pixel);
        const Vector gradient = through_activation(task.node.activation, affine.of(x), dy);
        add(sum, gradient);
        EACH_LANE ()
            moment.at[i] += gradient.at[i] * (x.at[i] - affine.mean.at[i]);
    }
    leave_partial(partials, 0, sum);
    leave_partial(partials, 1, moment);
}

// `trend` receives two rows: the gradient's mean, and its slope in x. Neither reaches x.
static __global__ void norm_grad_totals(TASK, Partials partials, float *trend)
{
    const TensorView &x = task.in[0];
    const int c = total_channel();
    const float count = (float)x.batch * (float)x.pixels,
                inverse = *element<float>(task.in[1], 0, 1, c);
    const float by_bias = total(partials, 0, x.batch),
                by_weight = total(partials, 1, x.batch) * inverse;
    if (!keeps_total())
        return;
    task.bias_gradient[c] += by_bias / *task.loss_scale;
    task.weight_gradient[c] += by_weight / *task.loss_scale;
    trend[c] = by_bias / count;
    trend[x.padded + c] = by_weight * inverse / count;
}

KERNEL norm_grad_apply(TASK, const float *trend)
{
    const Walk walk(task.in[0]);
    const Affine affine(task, task.in[1], walk.channel);
    const Vector level = load(trend + walk.channel);
    const Vector slope = load(trend + task.in[0].padded + walk.channel);
    EACH_STEP (walk) {
        const Vector x = walk.get<T>(task.in[0], pixel), dy = walk.get<T>(task.in[IN_DY], pixel);
        Vector dx = through_activation(task.node.activation, affine.of(x), dy);
        EACH_LANE ()
            dx.at[i] = affine.scale.at[i] *
                       (dx.at[i] - level.at[i] - slope.at[i] * (x.at[i] - affine.mean.at[i]));
        finish<T>(task, walk, pixel, dx);
    }
}

void launch_norm_grad(Queue *queue, const KernelTask *task)
{
    const Reduction reduction(queue, task, task->in[0], 2);
    float *trend = reserve(queue, task, 2 * (size_t)task->in[0].padded);
    LAUNCH(queue, norm_grad_sums, reduction.grid, task, reduction.partials);
    launch(queue, norm_grad_totals, reduction.over_batch, THREADS, *task, reduction.partials,
           trend);
    LAUNCH(queue, norm_grad_apply, walk_grid(task->in[0]), task, trend);
}

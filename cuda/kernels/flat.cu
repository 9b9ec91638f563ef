// Kernels over flat arrays: the optimiser and the weights' 16-bit copy.
#include "cuda/kernels/common.cuh"

static __global__ void square_gradients(Buffers buffers)
{
    float sum = 0;
    EACH_INDEX (buffers.layout.end[PARAM_BIAS], LANES) {
        const Vector gradient = load(buffers.gradients + index);
        EACH_LANE ()
            sum += gradient.at[i] * gradient.at[i];
    }
    sum = across_block(sum, Sum());
    if (threadIdx.x == 0)
        buffers.state->partial_sums[blockIdx.x] = sum;
}

// In fp16 the loss scale halves when the gradients overflow, and doubles after a calm stretch.
static __global__ void judge_gradients(Buffers buffers, int partial_count)
{
    constexpr int CALM_STEPS = 500;
    constexpr float LARGEST_SCALE = 65536;
    UpdateState *state = buffers.state;
    float sum = 0;
    for (int i = threadIdx.x; i < partial_count; i += THREADS)
        sum += state->partial_sums[i];
    sum = across_block(sum, Sum());
    if (threadIdx.x != 0)
        return;
    state->sum_of_squares = sum;
    state->skipped_steps += !isfinite(sum);
    if (buffers.type != TYPE_F16 || (isfinite(sum) && ++state->good_steps < CALM_STEPS))
        return;
    state->good_steps = 0;
    state->loss_scale = isfinite(sum) ? smaller(state->loss_scale * 2, LARGEST_SCALE)
                                      : larger(state->loss_scale / 2, 1);
}

// Steps one vector of trained values. Every kind of parameter ends at a whole vector.
DEVICE Vector stepped(const Buffers &buffers, const UpdateStep &step, size_t index, Vector value,
                      float clip)
{
    const float rate = index < buffers.layout.end[PARAM_GAIN] ? step.rate : step.bias_rate;
    const float decay = index < buffers.layout.end[PARAM_WEIGHT] ? step.weight_decay : 0;
    const Vector gradient = load(buffers.gradients + index);
    if (step.optimiser == OPTIMISER_MUON && index < buffers.layout.end[PARAM_WEIGHT]) {
        EACH_LANE ()
            value.at[i] = update_muon(rate, decay, value.at[i], gradient.at[i]);
        return value;
    }
    Vector momentum = load(buffers.momentum + index);
    if (step.optimiser != OPTIMISER_NESTEROV) {
        Vector variance = load(buffers.variance + index);
        EACH_LANE ()
            value.at[i] = update_adamw(&step, rate, decay, value.at[i], clip * gradient.at[i],
                                       &momentum.at[i], &variance.at[i]);
        store(buffers.variance + index, variance);
    } else {
        EACH_LANE ()
            value.at[i] = update_nesterov(&step, rate, decay, value.at[i], clip * gradient.at[i],
                                          &momentum.at[i]);
    }
    store(buffers.momentum + index, momentum);
    return value;
}

KERNEL update(Buffers buffers, UpdateStep step)
{
    const float sum_of_squares = buffers.state->sum_of_squares;
    const float clip = gradient_clip(&step, sum_of_squares);
    EACH_INDEX (buffers.layout.end[PARAM_STATISTIC], LANES) {
        if (isfinite(sum_of_squares)) {
            Vector value = load(buffers.values + index), average = load(buffers.average + index);
            if (index < buffers.layout.end[PARAM_BIAS])
                value = stepped(buffers, step, index, value, clip);
            EACH_LANE ()
                average.at[i] = update_average(&step, average.at[i], value.at[i]);
            store(buffers.values + index, value);
            store(buffers.average + index, average);
            if (buffers.packed)
                store(static_cast<T *>(buffers.packed) + index, value);
        }
        store(buffers.gradients + index, Vector{});
    }
}

void launch_update(Queue *queue, const Buffers *buffers, const UpdateStep *step)
{
    const int blocks = flat_blocks(layout_floats(&buffers->layout));
    launch(queue, square_gradients, blocks, THREADS, *buffers);
    launch(queue, judge_gradients, 1, THREADS, *buffers, blocks);
    if (step->optimiser == OPTIMISER_MUON)
        launch_muon_directions(queue, buffers, step);
    launch(queue, FOR_TYPE(buffers->type, update), blocks, THREADS, *buffers, *step);
}

KERNEL pack(Buffers buffers)
{
    EACH_INDEX (buffers.layout.end[PARAM_STATISTIC], LANES)
        store(static_cast<T *>(buffers.packed) + index, load(buffers.values + index));
}

void launch_pack(Queue *queue, const Buffers *buffers)
{
    launch(queue, FOR_TYPE(buffers->type, pack), flat_blocks(layout_floats(&buffers->layout)),
           THREADS, *buffers);
}

KERNEL gather(TASK)
{
    const float unscale = 1 / *task.loss_scale;
    EACH_INDEX ((size_t)task.in[0].pixels *task.in[0].padded, LANES) {
        const Vector fraction = load(static_cast<const T *>(task.in[0].data) + index);
        Vector sum = load(task.weight_gradient + index);
        EACH_LANE ()
            sum.at[i] += fraction.at[i] * unscale;
        store(task.weight_gradient + index, sum);
    }
}

void launch_gather(Queue *queue, const KernelTask *task)
{
    LAUNCH(queue, gather, flat_blocks((size_t)task->in[0].pixels * task->in[0].padded), task);
}

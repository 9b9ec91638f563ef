// The two operations that are particular to GCFM.
#pragma once

#include "cpu/kernels/softmax.h"

// One photo's softmax over positions, in the thread's scratch.
static float *position_weights(const Task *task, size_t photo, int pixels)
{
    const size_t step = task_input(task, 1)->padded;
    const Element *logits = (const Element *)task->in[1] + photo * pixels * step;
    float *weights = own_scratch(task);
    for (int pixel = 0; pixel < pixels; pixel++)
        weights[pixel] = load(logits + pixel * step)[0];
    const float factor = softmax_unscaled(weights, pixels, 1);
#pragma omp simd
    for (int pixel = 0; pixel < pixels; pixel++)
        weights[pixel] *= factor;
    return weights;
}

static void context(const Task *task)
{
    const Tensor *shape = task_input(task, 0);
    const int pixels = shape->height * shape->width;
    const size_t channels = shape->padded;
#pragma omp parallel for num_threads(task->threads)
    for (int photo = 0; photo < shape->batch; photo++) {
        float *weights = position_weights(task, photo, pixels);
        float *sums = memset(weights + pad_channels(pixels), 0, channels * sizeof(float));
        const Element *x = (const Element *)task->in[0] + (size_t)photo * pixels * channels;
        for (int pixel = 0; pixel < pixels; pixel++)
            for (size_t c = 0; c < channels; c += LANES, x += LANES)
                add_floats(sums + c, weights[pixel] * load(x));
        for (size_t c = 0; c < channels; c += LANES)
            store((Element *)task->out[0] + photo * channels + c, load_floats(sums + c));
    }
}

static void context_gradient(const Task *task)
{
    const Tensor *shape = task_input(task, 0);
    const int pixels = shape->height * shape->width;
    const size_t channels = shape->padded, step = task_input(task, 1)->padded;
#pragma omp parallel for num_threads(task->threads)
    for (int photo = 0; photo < shape->batch; photo++) {
        float *weights = position_weights(task, photo, pixels);
        float *agreement = weights + pad_channels(pixels), expected = 0;
        const size_t first = (size_t)photo * pixels;
        const Element *x = (const Element *)task->in[0] + first * channels;
        const Element *dy = (const Element *)task->in[IN_DY] + photo * channels;
        Element *dx = (Element *)task->out[0] + first * channels;
        for (int pixel = 0; pixel < pixels; pixel++) {
            Vec product = {0};
            for (size_t c = 0; c < channels; c += LANES, x += LANES, dx += LANES) {
                product += load(x) * load(dy + c);
                store(dx, weights[pixel] * load(dy + c));
            }
            agreement[pixel] = lane_sum(product);
            expected += weights[pixel] * agreement[pixel];
        }
        Element *logits = (Element *)task->out[1] + first * step;
        memset(logits, 0, pixels * step * sizeof(Element));
        for (int pixel = 0; pixel < pixels; pixel++)
            store(logits + pixel * step, (Vec){weights[pixel] * (agreement[pixel] - expected)});
    }
}

// One photo's t and sigmoid(g), one after the other in the thread's scratch.
static float *gate_globals(const Task *task, size_t photo, size_t channels)
{
    float *globals = own_scratch(task);
    for (size_t c = 0; c < channels; c += LANES) {
        const size_t at = photo * channels + c;
        store_floats(globals + c, load((const Element *)task->in[1] + at));
        store_floats(globals + channels + c, sigmoid_vec(load((const Element *)task->in[3] + at)));
    }
    return globals;
}

static void gate(const Task *task)
{
    const Tensor *shape = task_input(task, 0);
    const size_t channels = shape->padded, line = shape->width * channels;
#pragma omp parallel for num_threads(task->threads) firstprivate(channels, line)
    for (int row = 0; row < shape->batch * shape->height; row++) {
        const float *t = gate_globals(task, row / shape->height, channels), *g = t + channels;
        const Element *x = task->in[0], *l = task->in[2];
        Element *y = task->out[0];
        for (size_t at = row * line; at < (row + 1) * line;) {
            for (size_t c = 0; c < channels; c += LANES, at += LANES) {
                const Vec input = load(x + at), local = sigmoid_vec(load(l + at));
                store(y + at, (input + load_floats(t + c)) * local + input * load_floats(g + c));
            }
        }
    }
}

static void gate_gradient(const Task *task)
{
    const Tensor *shape = task_input(task, 0);
    const size_t channels = shape->padded, size = shape->height * shape->width * channels;
#pragma omp parallel for num_threads(task->threads) firstprivate(channels, size)
    for (int photo = 0; photo < shape->batch; photo++) {
        float *t = gate_globals(task, photo, channels), *g = t + channels;
        float *dt = memset(g + channels, 0, 2 * channels * sizeof(float)), *dg = dt + channels;
        const Element *x = task->in[0], *l = task->in[2], *dy = task->in[IN_DY];
        Element *dx = task->out[0], *dl = task->out[2];
        for (size_t at = photo * size; at < (photo + 1) * size;) {
            for (size_t c = 0; c < channels; c += LANES, at += LANES) {
                const Vec input = load(x + at), local = sigmoid_vec(load(l + at));
                const Vec gradient = load(dy + at);
                store(dx + at, gradient * (local + load_floats(g + c)));
                store(dl + at, gradient * local * (1 - local) * (input + load_floats(t + c)));
                add_floats(dt + c, gradient * local);
                add_floats(dg + c, gradient * input);
            }
        }
        for (size_t c = 0; c < channels; c += LANES) {
            const Vec global = load_floats(g + c);
            store((Element *)task->out[1] + photo * channels + c, load_floats(dt + c));
            store((Element *)task->out[3] + photo * channels + c,
                  load_floats(dg + c) * global * (1 - global));
        }
    }
}

// Kernels that move values with little or no arithmetic.
#pragma once

#include "cpu/kernels/vec.h"
#include "model/maths/pixel.h"

#include <libyuv/convert_from_argb.h>

static void to_floats(const void *activations, size_t first, size_t count, float *floats)
{
    for (size_t i = 0; i < count; i += LANES)
        store_floats(floats + i, load((const Element *)activations + first + i));
}

static void from_floats(const float *floats, void *activations, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store((Element *)activations + first + i, load_floats(floats + i));
}

// One row of a photo as network input, with the node's padding at each end. With no `pixels` it is
// all padding.
#ifdef KERNELS_BYTES
static void input_row(const Task *task, const uint8_t *pixels, float *spare G_GNUC_UNUSED,
                      Element *row)
{
    const int width = task_input(task, 0)->width, padding = task->node->padding;
    const Quantisation *quantisations = graph_quantisations(task->graph, task->node->out[0]);
    Element blank[INPUT_COLOURS];
    for (int colour = 0; colour < INPUT_COLOURS; colour++)
        blank[colour] = (Element)nearest(splat(quantisations[colour].zero))[0];
    for (int x = 0; x < (pixels ? padding : width + padding); x++) {
        memcpy(row + x * INPUT_COLOURS, blank, sizeof blank);
        memcpy(row + (width + 2 * padding - 1 - x) * INPUT_COLOURS, blank, sizeof blank);
    }
    if (pixels)
        ARGBToRAW(pixels, 0, row + padding * INPUT_COLOURS, 0, width, 1);
}
#else
static void input_row(const Task *task, const uint8_t *restrict pixels, float *restrict spare,
                      Element *row)
{
    const int width = task_input(task, 0)->width, padding = task->node->padding;
    const size_t count = pad_channels((width + 2 * padding) * INPUT_COLOURS);
    memset(spare, 0, count * sizeof(float));
    float *inside = spare + padding * INPUT_COLOURS;
#pragma omp simd
    for (ptrdiff_t x = 0; x < (pixels ? width : 0); x++) {
        inside[x * INPUT_COLOURS + 0] = pixel_input(pixels + x * INPUT_PIXEL_BYTES, 0);
        inside[x * INPUT_COLOURS + 1] = pixel_input(pixels + x * INPUT_PIXEL_BYTES, 1);
        inside[x * INPUT_COLOURS + 2] = pixel_input(pixels + x * INPUT_PIXEL_BYTES, 2);
    }
    from_floats(spare, row, 0, count);
}
#endif

// Lays out the patches of one line from its `kernel` rows. Runs are copied as whole vectors, in
// rising order, so each covers the last one's excess.
INLINE void cut_line(const Element *rows, size_t row_step, int kernel, int stride, Tensor out,
                     Element *line)
{
    const int run = kernel * INPUT_COLOURS;
    for (int x = 0; x < out.width; x++) {
        Element *patch = line + (size_t)x * out.padded;
        const Element *from = rows + x * stride * INPUT_COLOURS;
#pragma GCC unroll 3
        for (int ky = 0; ky < kernel; ky++, from += row_step, patch += run)
            for (int i = 0; i < run; i += LANES)
                memcpy(patch + i, from + i, LANES * sizeof(Element));
        memset(patch, 0, CHANNEL_BLOCK * sizeof(Element));
    }
}

static void patches(const Task *task)
{
    const Tensor *in = task_input(task, 0), *out = task_output(task, 0);
    const int kernel = task->node->kernel, stride = task->node->stride;
    const int padding = task->node->padding;
    const size_t row_floats = (size_t)(in->width + 2 * padding) * INPUT_COLOURS + CHANNEL_BLOCK;
    const size_t line_floats = (size_t)out->width * out->padded;
#pragma omp parallel num_threads(task->threads)
    {
        Element *rows = (Element *)own_scratch(task);
        float *spare = own_scratch(task) + kernel * row_floats;
        Element *line = (Element *)(spare + row_floats);
        const Range lines = own_range((size_t)out->batch * out->height);
        for (size_t index = lines.first; index < lines.end; index++) {
            for (int ky = 0; ky < kernel; ky++) {
                const int y = (int)(index % out->height) * stride - padding + ky;
                const uint8_t *pixels = NULL;
                if (y >= 0 && y < in->height)
                    pixels = (const uint8_t *)task->in[0] +
                             (index / out->height * in->height + y) * in->width * INPUT_PIXEL_BYTES;
                input_row(task, pixels, spare, rows + ky * row_floats);
            }
            if (kernel == 3) // the usual one, unrolled
                cut_line(rows, row_floats, 3, stride, *out, line);
            else
                cut_line(rows, row_floats, kernel, stride, *out, line);
            memcpy((Element *)task->out[0] + index * line_floats, line,
                   line_floats * sizeof(Element));
        }
    }
}

static void concat(const Task *task)
{
    size_t widths[MAX_OPERANDS] = {0};
    for (int i = 0; i < MAX_OPERANDS && task->in[i]; i++)
        widths[i] = task_input(task, i)->padded;
    const Tensor *out = task_output(task, 0);
#pragma omp parallel num_threads(task->threads)
    {
        const Range pixels = own_range(tensor_pixels(out));
        Element *y = (Element *)task->out[0] + pixels.first * out->padded;
        for (size_t pixel = pixels.first; pixel < pixels.end; pixel++) {
            for (int i = 0; i < MAX_OPERANDS; i++) {
                const Element *x = task->in[i];
                for (size_t c = 0; c < widths[i]; c += LANES, y += LANES)
                    memcpy(y, x + pixel * widths[i] + c, LANES * sizeof(Element));
            }
        }
    }
}

static void slice(const Task *task)
{
    const Tensor *out = task_output(task, 0);
    const size_t channels = out->padded, in_channels = task_input(task, 0)->padded;
    const Element *x = (const Element *)task->in[0] + task->node->first_channel;
    const Result y = result_of(task);
#pragma omp parallel for num_threads(task->threads) firstprivate(x, y, channels, in_channels)
    for (size_t pixel = 0; pixel < tensor_pixels(out); pixel++)
        for (size_t c = 0; c < channels; c += LANES)
            put(y, pixel * channels + c, load(x + pixel * in_channels + c));
}

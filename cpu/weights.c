// The flat buffers and the optimiser step.
#include "cpu/muon.h"

#include <string.h>

// The update takes this many floats through all its passes while they are in the cache.
enum { UPDATE_BLOCK = 2048 };

Weights *cpu_weights_new(Device *device, const Layout *layout, bool training, Error *error)
{
    const int count = training ? BUFFER_COUNT : 1;
    const size_t floats = layout_floats(layout);
    Pages memory;
    if (!pages_new(&memory, count * floats * sizeof(float), error))
        return NULL;
    CpuWeights *weights = g_new(CpuWeights, 1);
    *weights = (CpuWeights){.base = {device, *layout}, .memory = memory, .version = 1};
    for (int i = 0; i < count; i++)
        weights->buffers[i] = (float *)memory.start + i * floats;
    return &weights->base;
}

void cpu_weights_free(Weights *weights)
{
    pages_free(&((CpuWeights *)weights)->memory);
    g_free(((CpuWeights *)weights)->muon_scratch);
    g_free(weights);
}

bool cpu_write(Weights *base, WeightBuffer buffer, const float *from, Error *error G_GNUC_UNUSED)
{
    CpuWeights *weights = (CpuWeights *)base;
    memcpy(weights->buffers[buffer], from, layout_floats(&base->layout) * sizeof(float));
    weights->version++;
    return true;
}

bool cpu_read(Weights *base, WeightBuffer buffer, float *to, Error *error G_GNUC_UNUSED)
{
    memcpy(to, ((CpuWeights *)base)->buffers[buffer], layout_floats(&base->layout) * sizeof(float));
    return true;
}

bool cpu_read_record(Weights *weights, UpdateRecord *record, Error *error G_GNUC_UNUSED)
{
    *record = (UpdateRecord){.skipped = ((CpuWeights *)weights)->skipped_updates};
    return true;
}

bool cpu_write_record(Weights *weights, const UpdateRecord *record, Error *error G_GNUC_UNUSED)
{
    ((CpuWeights *)weights)->skipped_updates = record->skipped;
    return true;
}

static float gradient_sum_of_squares(const CpuWeights *weights)
{
    enum { PARTS = 64 }; // fixed, so that the sum is the same on any number of threads
    const CpuDevice *device = (const CpuDevice *)weights->base.device;
    const size_t blocks = weights->base.layout.end[PARAM_BIAS] / CHANNEL_BLOCK;
    double parts[PARTS], total = 0;
#pragma omp parallel for num_threads(device->threads)
    for (size_t i = 0; i < PARTS; i++) {
        const size_t first = blocks * i / PARTS, end = blocks * (i + 1) / PARTS;
        parts[i] = device->kernels->sum_of_squares(weights->buffers[BUFFER_GRADIENTS] +
                                                       first * CHANNEL_BLOCK,
                                                   (end - first) * CHANNEL_BLOCK);
    }
    for (int i = 0; i < PARTS; i++)
        total += parts[i];
    return (float)total;
}

bool cpu_update(Weights *base, const UpdateStep *step, Error *error G_GNUC_UNUSED)
{
    CpuWeights *weights = (CpuWeights *)base;
    const CpuDevice *device = (const CpuDevice *)base->device;
    const float sum_of_squares = gradient_sum_of_squares(weights);
    if (!isfinite(sum_of_squares)) {
        weights->skipped_updates++;
        memset(weights->buffers[BUFFER_GRADIENTS], 0, layout_floats(&base->layout) * sizeof(float));
        return true;
    }
    const float clip = gradient_clip(step, sum_of_squares);
    if (step->optimiser == OPTIMISER_MUON)
        cpu_muon_directions(weights, step, clip);
#pragma omp parallel num_threads(device->threads)
    for (ParamKind kind = 0; kind < PARAM_KINDS; kind++) {
        const size_t start = kind ? base->layout.end[kind - 1] : 0, end = base->layout.end[kind];
#pragma omp for nowait
        for (size_t first = start; first < end; first += UPDATE_BLOCK)
            device->kernels->update(step, kind, clip, weights->buffers, first,
                                    MIN(UPDATE_BLOCK, end - first));
    }
    weights->version++;
    return true;
}

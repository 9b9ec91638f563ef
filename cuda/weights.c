// The flat buffers on the device, and the optimiser's step.
#include "cuda/device.h"

// In fp16, small gradients would vanish unless the loss were scaled up.
#define FIRST_LOSS_SCALE 1024.0F

static float **buffer_of(Buffers *buffers, WeightBuffer buffer)
{
    float **all[BUFFER_COUNT] = {&buffers->values, &buffers->average, &buffers->momentum,
                                 &buffers->variance, &buffers->gradients};
    return all[buffer];
}

static bool allocate(CudaWeights *weights, bool training, Error *error)
{
    const CudaDevice *device = device_of(&weights->base);
    Buffers *buffers = &weights->buffers;
    const size_t floats = layout_floats(&buffers->layout);
    for (WeightBuffer buffer = 0; buffer < (training ? BUFFER_COUNT : 1); buffer++) {
        *buffer_of(buffers, buffer) =
            pool_zeros(&weights->pool, floats * sizeof(float), device->work, error);
        if (!*buffer_of(buffers, buffer))
            return false;
    }
    if (buffers->type != TYPE_F32) {
        buffers->packed =
            pool_zeros(&weights->pool, floats * type_bytes(buffers->type), device->work, error);
        if (!buffers->packed)
            return false;
    }
    const UpdateState state = {.loss_scale = buffers->type == TYPE_F16 ? FIRST_LOSS_SCALE : 1,
                               .unit_scale = 1};
    buffers->state = pool_device(&weights->pool, sizeof state, error);
    return buffers->state && copy_and_wait(device->work, buffers->state, &state, sizeof state,
                                           cudaMemcpyHostToDevice, error);
}

Weights *cuda_weights_new(Device *device, const Layout *layout, bool training, Error *error)
{
    CudaWeights *weights = g_new(CudaWeights, 1);
    *weights =
        (CudaWeights){{device, *layout}, .buffers = {*layout, .type = device->activation_type}};
    if (device_enter(device_of(&weights->base), error) && allocate(weights, training, error))
        return &weights->base;
    cuda_weights_free(&weights->base);
    return NULL;
}

void cuda_weights_free(Weights *base)
{
    device_settle(device_of(base));
    pool_clear(&((CudaWeights *)base)->pool);
    g_free(base);
}

bool cuda_write(Weights *base, WeightBuffer buffer, const float *from, Error *error)
{
    const CudaDevice *device = device_of(base);
    Buffers *buffers = &((CudaWeights *)base)->buffers;
    if (!device_enter(device, error) ||
        !copy_and_wait(device->work, *buffer_of(buffers, buffer), from,
                       layout_floats(&base->layout) * sizeof(float), cudaMemcpyHostToDevice, error))
        return false;
    Queue queue = {.stream = device->work};
    if (buffer == BUFFER_VALUES && buffers->packed)
        launch_pack(&queue, buffers);
    return cuda_ok(queue.status, "converting weights", error);
}

bool cuda_fold(Weights *base, const Weights *trained, const FoldStep *steps, int count,
               Error *error)
{
    const Buffers *buffers = &((CudaWeights *)base)->buffers;
    if (!device_enter(device_of(base), error))
        return false;
    Queue queue = {.stream = device_of(base)->work};
    queue.status = cudaMemcpyAsync(buffers->values, ((const CudaWeights *)trained)->buffers.average,
                                   layout_floats(&base->layout) * sizeof(float),
                                   cudaMemcpyDeviceToDevice, queue.stream);
    for (int i = 0; i < count; i++)
        launch_fold(&queue, buffers->values, &steps[i]);
    if (buffers->packed)
        launch_pack(&queue, buffers);
    return cuda_ok(queue.status, "folding weights", error);
}

bool cuda_read(Weights *base, WeightBuffer buffer, float *to, Error *error)
{
    return device_enter(device_of(base), error) &&
           copy_and_wait(
               device_of(base)->work, to, *buffer_of(&((CudaWeights *)base)->buffers, buffer),
               layout_floats(&base->layout) * sizeof(float), cudaMemcpyDeviceToHost, error);
}

static bool read_state(const Weights *base, UpdateState *state, Error *error)
{
    return device_enter(device_of(base), error) &&
           copy_and_wait(device_of(base)->work, state, ((const CudaWeights *)base)->buffers.state,
                         sizeof *state, cudaMemcpyDeviceToHost, error);
}

bool cuda_read_record(Weights *base, UpdateRecord *record, Error *error)
{
    UpdateState state;
    if (!read_state(base, &state, error))
        return false;
    const bool scales = base->device->activation_type == TYPE_F16;
    *record =
        (UpdateRecord){state.skipped_steps, scales ? (int)state.loss_scale : 0, state.good_steps};
    return true;
}

bool cuda_write_record(Weights *base, const UpdateRecord *record, Error *error)
{
    UpdateState state;
    if (!read_state(base, &state, error))
        return false;
    state.skipped_steps = record->skipped;
    if (base->device->activation_type == TYPE_F16 && record->loss_scale > 0) {
        state.loss_scale = (float)record->loss_scale;
        state.good_steps = record->good_steps;
    }
    return copy_and_wait(device_of(base)->work, ((CudaWeights *)base)->buffers.state, &state,
                         sizeof state, cudaMemcpyHostToDevice, error);
}

static bool prepare_muon(CudaWeights *weights, const UpdateStep *step, Error *error)
{
    Buffers *buffers = &weights->buffers;
    if (buffers->matrices)
        return true;
    const size_t bytes = step->matrix_count * sizeof(Matrix);
    Matrix *matrices = pool_device(&weights->pool, bytes, error);
    if (!matrices || !copy_and_wait(device_of(&weights->base)->work, matrices, step->matrices,
                                    bytes, cudaMemcpyHostToDevice, error))
        return false;
    buffers->muon_scratch =
        pool_device(&weights->pool, 3 * buffers->layout.end[PARAM_WEIGHT] * sizeof(float), error);
    if (buffers->muon_scratch)
        buffers->matrices = matrices;
    return buffers->matrices;
}

bool cuda_update(Weights *base, const UpdateStep *step, Error *error)
{
    if (!device_enter(device_of(base), error) ||
        (step->optimiser == OPTIMISER_MUON && !prepare_muon((CudaWeights *)base, step, error)))
        return false;
    Queue queue = {.stream = device_of(base)->work};
    launch_update(&queue, &((CudaWeights *)base)->buffers, step);
    return cuda_ok(queue.status, "updating weights", error);
}

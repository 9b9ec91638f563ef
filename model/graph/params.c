#include "model/graph/params.h"

#include "model/graph/tensor.h"

#include <float.h>
#include <string.h>

size_t param_floats(const Param *param)
{
    return (size_t)pad_channels(param->out) * param->row_stride;
}

size_t param_stored_floats(const Param *param)
{
    return (size_t)param->out * param->in * param->kernel * param->kernel;
}

size_t param_locate(const Param *param, size_t index)
{
    const unsigned taps = param->kernel * param->kernel, stored_row = taps * param->in;
    const unsigned out = (unsigned)index / stored_row, within = (unsigned)index % stored_row;
    return param->offset + (size_t)out * param->row_stride + within % taps * param->tap_stride +
           within / taps;
}

// Floats that lie together in both orders: a whole row, unless there is a kernel to transpose.
static size_t common_run(const Param *param)
{
    return param->kernel == 1 ? param->in : 1;
}

void param_from_stored(const Param *param, const void *stored, float *values)
{
    const size_t run = common_run(param), count = param_stored_floats(param);
    for (size_t i = 0; i < count; i += run)
        memcpy(values + param_locate(param, i), (const char *)stored + i * sizeof(float),
               run * sizeof(float));
}

void param_to_stored(const Param *param, const float *values, void *stored)
{
    const size_t run = common_run(param), count = param_stored_floats(param);
    for (size_t i = 0; i < count; i += run)
        memcpy((char *)stored + i * sizeof(float), values + param_locate(param, i),
               run * sizeof(float));
}

bool all_finite(const float *values, size_t count)
{
    int finite = 1;
#pragma omp simd reduction(& : finite)
    for (size_t i = 0; i < count; i++)
        finite &= fabsf(values[i]) <= FLT_MAX;
    return finite;
}

Layout params_lay_out(Param *params, int count)
{
    Layout layout;
    size_t next = 0;
    for (ParamKind kind = 0; kind < PARAM_KINDS; kind++) {
        for (Param *param = params; param < params + count; param++) {
            if (param->kind != kind)
                continue;
            param->offset = next;
            next += param_floats(param);
        }
        layout.end[kind] = next;
    }
    return layout;
}

void param_initialise(const Param *param, Random *random, float *values)
{
    const Init init = param->init;
    for (size_t i = 0; i < param_stored_floats(param); i++) {
        const double draw = init.kind == INIT_NORMAL    ? random_normal(random)
                            : init.kind == INIT_UNIFORM ? random_uniform(random, -1, 1)
                                                        : 1;
        values[param_locate(param, i)] = (float)(init.value * draw);
    }
}

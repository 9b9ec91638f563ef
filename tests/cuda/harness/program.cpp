#include "tests/cuda/harness/program.h"

#include "tests/cuda/harness/harness.h"

#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <vector>

// A tensor's elements in N, H, W, C order, whatever its strides.
using Floats = std::vector<float>;
enum { N, C, H, W };

static size_t count_of(const TensorForm &form)
{
    return form.sides[N] * form.sides[C] * form.sides[H] * form.sides[W];
}

// Visits the tensor's stored element for each place in `shape`; a side of 1 is broadcast.
template <typename T, typename Visit>
static void each_as(const TensorForm &form, const TensorForm &shape, void *data, Visit visit)
{
    int64_t step[4], last = 0;
    for (int i = 0; i < 4; i++) {
        REQUIRE(form.sides[i] == shape.sides[i] || form.sides[i] == 1);
        step[i] = form.sides[i] == 1 ? 0 : form.strides[i];
        last += step[i] * (form.sides[i] - 1);
    }
    REQUIRE(is_on_device(data, (last + 1) * sizeof(T)) && (uintptr_t)data % form.alignment == 0);
    size_t index = 0;
    for (int64_t n = 0; n < shape.sides[N]; n++)
        for (int64_t h = 0; h < shape.sides[H]; h++)
            for (int64_t w = 0; w < shape.sides[W]; w++)
                for (int64_t c = 0; c < shape.sides[C]; c++)
                    visit(static_cast<T *>(
                              data)[n * step[N] + h * step[H] + w * step[W] + c * step[C]],
                          index++);
}

template <typename Visit>
static void each(const TensorForm &form, const TensorForm &shape, const Bindings &bindings,
                 Visit visit)
{
    REQUIRE(!form.is_virtual && bindings.count(form.id));
    if (form.type == CUDNN_DATA_BFLOAT16)
        each_as<__nv_bfloat16>(form, shape, bindings.at(form.id), visit);
    else if (form.type == CUDNN_DATA_HALF)
        each_as<__half>(form, shape, bindings.at(form.id), visit);
    else
        each_as<float>(form, shape, bindings.at(form.id), visit);
}

static Floats read(const TensorForm &form, const TensorForm &shape, const Bindings &bindings)
{
    Floats floats(count_of(shape));
    each(form, shape, bindings, [&](auto &element, size_t index) { floats[index] = element; });
    return floats;
}

// The products of one pixel of y with the pixel of x under one tap.
__attribute__((no_sanitize("address", "undefined"))) static void
multiply_pixels(const Program &program, float *x, float *weights, float *y)
{
    const int64_t *filter = program.of[Program::W].sides, in = filter[C];
    const int64_t group_out = filter[N] / (program.of[Program::X].sides[C] / in);
    for (int64_t k = 0; k < filter[N]; k++) {
        float *row = weights + k * filter[H] * filter[W] * in, *group = x + k / group_out * in;
        float *to = program.written == Program::X ? group : row, sum = 0;
        const float *from = program.written == Program::X ? row : group, factor = y[k];
        if (program.written == Program::Y) {
#pragma omp simd reduction(+ : sum)
            for (int64_t c = 0; c < in; c++)
                sum += row[c] * group[c];
            y[k] += sum;
        } else {
#pragma omp simd
            for (int64_t c = 0; c < in; c++)
                to[c] += factor * from[c];
        }
    }
}

static Floats convolve(const Program &program, const Bindings &bindings)
{
    Floats of[3];
    for (int role = 0; role < 3; role++)
        of[role] = role != program.written || program.beta == 1
                       ? read(program.of[role], program.of[role], bindings)
                       : Floats(count_of(program.of[role]));
    const int64_t *x = program.of[Program::X].sides, *y = program.of[Program::Y].sides;
    const int64_t *filter = program.of[Program::W].sides;
    for (int64_t pixel = 0; pixel < y[N] * y[H] * y[W]; pixel++) {
        for (int64_t tap = 0; tap < filter[H] * filter[W]; tap++) {
            const int64_t h =
                pixel / y[W] % y[H] * program.stride[0] - program.padding[0] + tap / filter[W];
            const int64_t w =
                pixel % y[W] * program.stride[1] - program.padding[1] + tap % filter[W];
            if (h >= 0 && h < x[H] && w >= 0 && w < x[W])
                multiply_pixels(
                    program, &of[Program::X][((pixel / y[W] / y[H] * x[H] + h) * x[W] + w) * x[C]],
                    &of[Program::W][tap * filter[C]], &of[Program::Y][pixel * y[C]]);
        }
    }
    return std::move(of[program.written]);
}

static float apply(cudnnPointwiseMode_t mode, float x, float b)
{
    switch (mode) {
    case CUDNN_POINTWISE_ADD:
        return x + b;
    case CUDNN_POINTWISE_MUL:
        return x * b;
    case CUDNN_POINTWISE_RELU_FWD:
        return std::fmax(x, 0.0F);
    case CUDNN_POINTWISE_SWISH_FWD:
        return x / (1 + std::exp(-x));
    default:
        harness_misuse("the stand-in knows the pointwise mode");
    }
}

void program_run(const Program &program, const Bindings &bindings, Flaw flaw)
{
    Floats result = convolve(program, bindings);
    const TensorForm *form = &program.of[program.written];
    size_t bound = 3;
    for (const Pointwise *step = program.steps; step < program.steps + program.step_count; step++) {
        REQUIRE(form->is_virtual && step->x.id == form->id);
        const Floats b = step->b.id ? read(step->b, step->y, bindings) : Floats(result.size());
        for (size_t i = 0; i < result.size(); i++)
            result[i] = apply(step->mode, result[i], b[i]);
        form = &step->y;
        bound += step->b.id != 0;
    }
    REQUIRE(bindings.size() == bound);
    each(*form, *form, bindings, [&](auto &element, size_t index) {
        const bool the_one = index == result.size() / 2;
        if (flaw == Flaw::MANY_WRONG && index % 16 == 5)
            element = 0.0F;
        else if (flaw == Flaw::ONE_WRONG && the_one)
            element = result[index] + 100;
        else if (flaw != Flaw::ONE_UNWRITTEN || !the_one)
            element = result[index];
    });
}

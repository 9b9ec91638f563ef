#include "cpu/muon.h"

#include "cpu/subnormals.h"

static void start(const Matrix *matrix, float clip, float *x, float *momentum)
{
    const int count = matrix->rows * matrix->columns;
    float sum_of_squares = 0;
#pragma omp simd reduction(+ : sum_of_squares)
    for (int i = 0; i < count; i++) {
        x[i] = muon_look_ahead(clip * x[i], &momentum[i]);
        sum_of_squares += x[i] * x[i];
    }
    const float factor = muon_normaliser(sum_of_squares);
#pragma omp simd
    for (int i = 0; i < count; i++)
        x[i] *= factor;
}

// `scratch` holds two of the smaller square.
static void refine(const Matrix *matrix, const float *x, float factor, float *next, float *scratch)
{
    const int rows = matrix->rows, columns = matrix->columns, side = MIN(rows, columns);
    const bool wide = rows <= columns;
    float *gram = scratch, *polynomial = scratch + (size_t)side * side;
    dnnl_sgemm(wide ? 'N' : 'T', wide ? 'T' : 'N', side, side, MAX(rows, columns), 1, x, columns, x,
               columns, 0, gram, side);
    dnnl_sgemm('N', 'N', side, side, side, 1, gram, side, gram, side, 0, polynomial, side);
    for (int row = 0, at = 0; row < side; row++, at += side)
#pragma omp simd
        for (int i = 0; i < side; i++)
            polynomial[at + i] = muon_polynomial(gram[at + i], polynomial[at + i], i == row);
    dnnl_sgemm('N', 'N', rows, columns, side, factor, wide ? polynomial : x, wide ? side : columns,
               wide ? x : polynomial, columns, 0, next, columns);
}

void cpu_muon_directions(CpuWeights *weights, const UpdateStep *step, float clip)
{
    const int threads = ((const CpuDevice *)weights->base.device)->threads;
    size_t largest = 0;
    for (int i = 0; i < step->matrix_count; i++)
        largest = MAX(largest, (size_t)step->matrices[i].rows * step->matrices[i].columns);
    if (!weights->muon_scratch)
        weights->muon_scratch = g_new(float, 3 * largest * threads);
#pragma omp parallel num_threads(threads)
    {
        const unsigned mode = subnormals_flush();
        float *other = weights->muon_scratch + 3 * largest * omp_get_thread_num();
#pragma omp for schedule(dynamic) nowait
        for (int i = step->matrix_count - 1; i >= 0; i--) {
            const Matrix *matrix = &step->matrices[i];
            float *x = weights->buffers[BUFFER_GRADIENTS] + matrix->offset;
            start(matrix, clip, x, weights->buffers[BUFFER_MOMENTUM] + matrix->offset);
            for (int left = MUON_ROUNDS; left > 0; left -= 2) {
                refine(matrix, x, 1, other, other + largest);
                refine(matrix, other, left == 2 ? matrix->gain : 1, x, other + largest);
            }
        }
        subnormals_restore(mode);
    }
}

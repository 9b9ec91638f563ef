// Muon's directions, as model/maths/muon.h says. The matrices are many, small and of all shapes, so
// each launch takes one product of every one of them.
#include "cuda/kernels/common.cuh"

constexpr int SQUARE = 32, ROWS_AT_ONCE = THREADS / SQUARE, OWN_ROWS = SQUARE / ROWS_AT_ONCE;
constexpr int BLOCKS_A_MATRIX = 16;

struct Strided {
    float *first;
    int rows, columns, down, across;

    __device__ float &at(int row, int column) const
    {
        return first[(size_t)row * down + (size_t)column * across];
    }

    __device__ float or_zero(int row, int column) const
    {
        return row < rows && column < columns ? at(row, column) : 0;
    }

    __device__ Strided turned() const
    {
        return {first, columns, rows, across, down};
    }
};

// The matrix's place in `buffer`, transposed if it is tall.
DEVICE Strided wide_in(float *buffer, const Matrix &matrix)
{
    float *first = buffer + matrix.offset;
    const Strided plain = {first, matrix.rows, matrix.columns, matrix.columns, 1};
    return matrix.rows <= matrix.columns ? plain : plain.turned();
}

DEVICE Strided square_in(float *buffer, const Matrix &matrix)
{
    const int side = matrix.rows < matrix.columns ? matrix.rows : matrix.columns;
    return {buffer + matrix.offset, side, side, side, 1};
}

// Calls finish(row, column, sum) for each element of a * b that falls to this thread.
template <typename Finish> DEVICE void multiply(const Strided &a, const Strided &b, Finish finish)
{
    __shared__ float left[SQUARE][SQUARE], right[SQUARE][SQUARE];
    const int x = threadIdx.x % SQUARE, y = threadIdx.x / SQUARE;
    const int across = divide_up(b.columns, SQUARE), tiles = divide_up(a.rows, SQUARE) * across;
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const int top = tile / across * SQUARE, column = tile % across * SQUARE + x;
        float sums[OWN_ROWS] = {};
        for (int first = 0; first < a.columns; first += SQUARE) {
            __syncthreads();
            for (int row = y; row < SQUARE; row += ROWS_AT_ONCE) {
                left[row][x] = a.or_zero(top + row, first + x);
                right[row][x] = b.or_zero(first + row, column);
            }
            __syncthreads();
#pragma unroll
            for (int k = 0; k < SQUARE; k++)
#pragma unroll
                for (int i = 0; i < OWN_ROWS; i++)
                    sums[i] += left[y + i * ROWS_AT_ONCE][k] * right[k][x];
        }
#pragma unroll
        for (int i = 0; i < OWN_ROWS; i++)
            if (top + y + i * ROWS_AT_ONCE < a.rows && column < b.columns)
                finish(top + y + i * ROWS_AT_ONCE, column, sums[i]);
    }
}

// After gradients that are not finite the momentum stays, and the directions go unused.
static __global__ void start_directions(Buffers buffers, UpdateStep step)
{
    const float all_squares = buffers.state->sum_of_squares;
    if (!isfinite(all_squares))
        return;
    const Matrix matrix = buffers.matrices[blockIdx.x];
    const float clip = gradient_clip(&step, all_squares);
    float *x = buffers.gradients + matrix.offset, squares = 0;
    for (int i = threadIdx.x; i < matrix.rows * matrix.columns; i += THREADS) {
        x[i] = muon_look_ahead(clip * x[i], &buffers.momentum[matrix.offset + i]);
        squares += x[i] * x[i];
    }
    const float factor = muon_normaliser(across_block(squares, Sum()));
    for (int i = threadIdx.x; i < matrix.rows * matrix.columns; i += THREADS)
        x[i] *= factor;
}

static __global__ void gram_matrices(const Matrix *matrices, float *from, float *to)
{
    const Strided x = wide_in(from, matrices[blockIdx.y]);
    const Strided gram = square_in(to, matrices[blockIdx.y]);
    multiply(x, x.turned(), [&](int row, int column, float sum) { gram.at(row, column) = sum; });
}

static __global__ void polynomials(const Matrix *matrices, float *from, float *to)
{
    const Strided gram = square_in(from, matrices[blockIdx.y]);
    const Strided polynomial = square_in(to, matrices[blockIdx.y]);
    multiply(gram, gram, [&](int row, int column, float sum) {
        polynomial.at(row, column) = muon_polynomial(gram.at(row, column), sum, row == column);
    });
}

static __global__ void refine(const Matrix *matrices, float *polynomial, float *from, float *to,
                              bool last)
{
    const Matrix matrix = matrices[blockIdx.y];
    const Strided next = wide_in(to, matrix);
    const float factor = last ? matrix.gain : 1;
    multiply(square_in(polynomial, matrix), wide_in(from, matrix),
             [&](int row, int column, float sum) { next.at(row, column) = factor * sum; });
}

void launch_muon_directions(Queue *queue, const Buffers *buffers, const UpdateStep *step)
{
    const size_t floats = buffers->layout.end[PARAM_WEIGHT];
    float *x[] = {buffers->gradients, buffers->muon_scratch};
    float *gram = buffers->muon_scratch + floats, *polynomial = gram + floats;
    const Matrix *matrices = buffers->matrices;
    const dim3 blocks(BLOCKS_A_MATRIX, step->matrix_count);
    launch(queue, start_directions, step->matrix_count, THREADS, *buffers, *step);
    for (int round = 0; round < MUON_ROUNDS; round++) {
        launch(queue, gram_matrices, blocks, THREADS, matrices, x[round % 2], gram);
        launch(queue, polynomials, blocks, THREADS, matrices, gram, polynomial);
        launch(queue, refine, blocks, THREADS, matrices, polynomial, x[round % 2], x[1 - round % 2],
               round == MUON_ROUNDS - 1);
    }
}

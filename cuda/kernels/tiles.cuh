// The matrix products of attention. A block works on one head of one photo. Each warp keeps 16 of
// the block's own tokens in registers, while the other tokens pass through shared memory in tiles.
// tensor_core.cuh says which elements of a matrix a thread holds.
#pragma once

#include "cuda/kernels/tensor_core.cuh"

// 80 divides the counts of queries and keys at 640 px.
constexpr int HEAD = ATTENTION_HEAD_CHANNELS, CHUNK = 16, TILE = 80, CHUNKS = TILE / CHUNK;
constexpr int TILE_THREADS = CHUNKS * WARP;

template <typename T> struct alignas(2 * sizeof(T)) Pair {
    T low, high;
};

// A thread's part of a 16 x 16 left factor, of a 16 x 16 result and of a 16 x HEAD result.
template <typename T> struct Factor {
    Pair<T> at[4];
};
struct Chunk {
    float at[2][4];
};
struct Sums {
    float at[HEAD / 8][4];
};

// Loops over a thread's elements of a Chunk. at[n][e] is in its row e / 2.
#define EACH_SCORE() UNROLLED for (int n = 0; n < 2; n++) UNROLLED for (int e = 0; e < 4; e++)

DEVICE int thread_row()
{
    return threadIdx.x % WARP / 4;
}

DEVICE int thread_column()
{
    return threadIdx.x % 4 * 2;
}

// The other token of a chunk's at[n][e], counted within the tile.
DEVICE int tile_token(int chunk, int n, int e)
{
    return chunk * CHUNK + n * 8 + thread_column() + e % 2;
}

// The token of the thread's first or second row.
DEVICE int own_token(int row)
{
    return blockIdx.x * TILE + threadIdx.x / WARP * CHUNK + thread_row() + row * 8;
}

template <typename T> DEVICE T *head_element(const TensorView &view, int token, int channel)
{
    return element<T>(view, blockIdx.z, token, blockIdx.y * HEAD + channel);
}

// sums += a * b', where `b` is 8 rows of 16 elements, `stride` apart.
template <typename T>
DEVICE void multiply(float sums[4], const Factor<T> &a, const T *b, int stride)
{
    const T *own = b + thread_row() * stride + thread_column();
    const Pair<T> pairs[2] = {*reinterpret_cast<const Pair<T> *>(own),
                              *reinterpret_cast<const Pair<T> *>(own + 8)};
    unsigned left[4], right[2];
    memcpy(left, a.at, sizeof left);
    memcpy(right, pairs, sizeof right);
    tensor_core(T(), sums, left, right);
}

// Tensor cores have no exact fp32.
DEVICE void multiply(float sums[4], const Factor<float> &a, const float *b, int stride)
{
    __shared__ Factor<float> of_thread[TILE_THREADS];
    __syncwarp();
    of_thread[threadIdx.x] = a;
    __syncwarp();
#pragma unroll 1
    for (int k = 0; k < CHUNK; k += 2) {
#pragma unroll
        for (int e = 0; e < 4; e++) {
            const Pair<float> left =
                of_thread[threadIdx.x / 4 * 4 + k % 8 / 2].at[k / 8 * 2 + e / 2];
            const float *right = b + (thread_column() + e % 2) * stride + k;
            sums[e] += left.low * right[0] + left.high * right[1];
        }
    }
}

// The warp's own tokens; zeros past the last.
template <typename T> struct Own {
    Factor<T> parts[HEAD / CHUNK];

    __device__ explicit Own(const TensorView &view)
    {
#pragma unroll
        for (int part = 0; part < HEAD / CHUNK; part++) {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const int token = own_token(i % 2),
                          channel = part * CHUNK + i / 2 * 8 + thread_column();
                parts[part].at[i] =
                    token < view.pixels
                        ? *reinterpret_cast<Pair<T> *>(head_element<T>(view, token, channel))
                        : Pair<T>{(T)0.0F, (T)0.0F};
            }
        }
    }
};

// A tile by token, and by channel. The spare elements keep a warp's reads in different banks.
template <typename T> constexpr int SPARE = sizeof(T) == 2 ? 8 : 0;
template <typename T> struct alignas(16) Tile {
    T at[TILE][HEAD + SPARE<T>];
};
template <typename T> struct alignas(16) TurnedTile {
    T at[HEAD][TILE + SPARE<T>];
};

// Fills either form or both with the tokens from `first` on; zeros past the last.
template <typename T>
DEVICE void fill(Tile<T> *tile, TurnedTile<T> *turned, const TensorView &view, int first)
{
#pragma unroll
    for (int round = 0; round < TILE * HEAD / LANES / TILE_THREADS; round++) {
        const int index = round * TILE_THREADS + threadIdx.x;
        const int token = index % TILE, channel = index / TILE * LANES;
        Lanes<T> lanes;
        EACH_LANE ()
            lanes.at[i] = (T)0.0F;
        if (first + token < view.pixels)
            lanes = *reinterpret_cast<Lanes<T> *>(head_element<T>(view, first + token, channel));
        if (tile)
            *reinterpret_cast<Lanes<T> *>(&tile->at[token][channel]) = lanes;
        if (turned)
            EACH_LANE ()
                turned->at[channel + i][token] = lanes.at[i];
    }
}

// The product of each own token with each token of a chunk.
template <typename T> DEVICE Chunk products(const Own<T> &own, const Tile<T> &tile, int chunk)
{
    Chunk result = {};
#pragma unroll
    for (int n = 0; n < 2; n++)
#pragma unroll
        for (int part = 0; part < HEAD / CHUNK; part++)
            multiply(result.at[n], own.parts[part], &tile.at[chunk * CHUNK + n * 8][part * CHUNK],
                     HEAD + SPARE<T>);
    return result;
}

// Adds a chunk's tokens, weighted, to each own token's sums.
template <typename T>
DEVICE void add_weighted(Sums &sums, const Chunk &weights, const TurnedTile<T> &tile, int chunk)
{
    Factor<T> factor;
#pragma unroll
    for (int i = 0; i < 4; i++)
        factor.at[i] = {(T)weights.at[i / 2][i % 2 * 2], (T)weights.at[i / 2][i % 2 * 2 + 1]};
#pragma unroll
    for (int n = 0; n < HEAD / 8; n++)
        multiply(sums.at[n], factor, &tile.at[n * 8][chunk * CHUNK], TILE + SPARE<T>);
}

// Writes the thread's part of one of its two rows.
template <typename T>
DEVICE void store_row(const TensorView &view, const Sums &sums, int row, float factor)
{
    if (own_token(row) >= view.pixels)
        return;
#pragma unroll
    for (int n = 0; n < HEAD / 8; n++)
        *reinterpret_cast<Pair<T> *>(
            head_element<T>(view, own_token(row), n * 8 + thread_column())) = {
            (T)(sums.at[n][2 * row] * factor), (T)(sums.at[n][2 * row + 1] * factor)};
}

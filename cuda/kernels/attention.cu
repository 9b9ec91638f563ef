// Attention on tensor cores. The scores never leave the registers: the softmax is kept up to date
// tile by tile, and the gradient works them out again. The grid is (own tokens, heads, photos).
#include "cuda/kernels/tiles.cuh"

#define TILE_KERNEL template <typename T> static __global__ void __launch_bounds__(TILE_THREADS)
#define EACH_ROW() UNROLLED for (int row = 0; row < 2; row++)
#define EACH_CHUNK() UNROLLED for (int chunk = 0; chunk < CHUNKS; chunk++)

// 1 / sqrt(HEAD); and the same for powers of two, which are one instruction.
constexpr float SCALE = 0.17677669529663687F, BINARY_SCALE = SCALE * 1.4426950408889634F;
// Below every score, but finite, so that it can be taken from itself.
constexpr float LOWEST = -1e30F;

// The binary logits of a chunk of keys; minus infinity from the tile's `count`th on.
template <typename T>
DEVICE Chunk logits(const Own<T> &queries, const Tile<T> &keys, int chunk, int count)
{
    Chunk scores = products(queries, keys, chunk);
    EACH_SCORE ()
        scores.at[n][e] =
            tile_token(chunk, n, e) < count ? scores.at[n][e] * BINARY_SCALE : -INFINITY;
    return scores;
}

TILE_KERNEL attention(TASK)
{
    __shared__ Tile<T> keys;
    __shared__ TurnedTile<T> values;
    const Own<T> queries(task.in[0]);
    Sums sums = {};
    float top[2] = {LOWEST, LOWEST}, weight[2] = {};
    for (int first = 0; first < task.in[1].pixels; first += TILE) {
        __syncthreads();
        fill<T>(&keys, nullptr, task.in[1], first);
        fill<T>(nullptr, &values, task.in[2], first);
        __syncthreads();
        Chunk scores[CHUNKS];
        float highest[2] = {top[0], top[1]};
        EACH_CHUNK () {
            scores[chunk] = logits(queries, keys, chunk, task.in[1].pixels - first);
            EACH_SCORE ()
                highest[e / 2] = fmaxf(highest[e / 2], scores[chunk].at[n][e]);
        }
        float fade[2];
        EACH_ROW () {
            highest[row] = across_warp<4>(highest[row], Largest());
            fade[row] = exp2f(top[row] - highest[row]);
            top[row] = highest[row];
            weight[row] *= fade[row];
        }
#pragma unroll
        for (int i = 0; i < HEAD / 2; i++)
            sums.at[i / 4][i % 4] *= fade[i % 4 / 2];
        EACH_CHUNK () {
            EACH_SCORE ()
                weight[e / 2] += scores[chunk].at[n][e] =
                    exp2f(scores[chunk].at[n][e] - top[e / 2]);
            add_weighted(sums, scores[chunk], values, chunk);
        }
    }
    EACH_ROW ()
        store_row<T>(task.out[0], sums, row, 1 / across_warp<4>(weight[row], Sum()));
}

static dim3 tile_grid(const TensorView &own)
{
    return dim3(divide_up(own.pixels, TILE), own.channels / HEAD, own.batch);
}

void launch_attention(Queue *queue, const KernelTask *task)
{
    launch(queue, FOR_TYPE(task->type, attention), tile_grid(task->in[0]), TILE_THREADS, *task);
}

// What the gradient needs of one query's softmax.
struct alignas(8) Softmax {
    float normaliser; // a key's probability is 2 to the power of (its logit - this)
    float mean;       // of the gradients at the probabilities, weighted by them
};

DEVICE size_t softmax_index(const KernelTask &task, int query)
{
    return ((size_t)blockIdx.z * gridDim.y + blockIdx.y) * task.in[0].pixels + query;
}

TILE_KERNEL attention_softmaxes(TASK, Softmax *softmaxes)
{
    __shared__ Tile<T> keys, values;
    const Own<T> queries(task.in[0]), dy(task.in[IN_DY]);
    // Each thread covers only its own columns until the end.
    float top[2] = {LOWEST, LOWEST}, weight[2] = {}, moment[2] = {};
    for (int first = 0; first < task.in[1].pixels; first += TILE) {
        __syncthreads();
        fill<T>(&keys, nullptr, task.in[1], first);
        fill<T>(&values, nullptr, task.in[2], first);
        __syncthreads();
        EACH_CHUNK () {
            const Chunk scores = logits(queries, keys, chunk, task.in[1].pixels - first);
            const Chunk by_probability = products(dy, values, chunk);
            float highest[2] = {top[0], top[1]};
            EACH_SCORE ()
                highest[e / 2] = fmaxf(highest[e / 2], scores.at[n][e]);
            EACH_ROW () {
                const float fade = exp2f(top[row] - highest[row]);
                top[row] = highest[row];
                weight[row] *= fade;
                moment[row] *= fade;
            }
            EACH_SCORE () {
                const float probability = exp2f(scores.at[n][e] - top[e / 2]);
                weight[e / 2] += probability;
                moment[e / 2] += probability * by_probability.at[n][e];
            }
        }
    }
    EACH_ROW () {
        const float highest = across_warp<4>(top[row], Largest()), fade = exp2f(top[row] - highest);
        const float sum = across_warp<4>(weight[row] * fade, Sum());
        const float mean = across_warp<4>(moment[row] * fade, Sum()) / sum;
        if (thread_column() == 0 && own_token(row) < task.in[0].pixels)
            softmaxes[softmax_index(task, own_token(row))] = {highest + log2f(sum), mean};
    }
}

// Past the last query, one that gives every key a probability of zero.
DEVICE Softmax softmax_of(const KernelTask &task, const Softmax *softmaxes, int query)
{
    return query < task.in[0].pixels ? softmaxes[softmax_index(task, query)] : Softmax{INFINITY, 0};
}

TILE_KERNEL attention_grad_queries(TASK, const Softmax *softmaxes)
{
    __shared__ Tile<T> keys, values;
    __shared__ TurnedTile<T> turned_keys;
    const Own<T> queries(task.in[0]), dy(task.in[IN_DY]);
    const Softmax softmax[2] = {softmax_of(task, softmaxes, own_token(0)),
                                softmax_of(task, softmaxes, own_token(1))};
    Sums sums = {};
    for (int first = 0; first < task.in[1].pixels; first += TILE) {
        __syncthreads();
        fill<T>(&keys, &turned_keys, task.in[1], first);
        fill<T>(&values, nullptr, task.in[2], first);
        __syncthreads();
        EACH_CHUNK () {
            const Chunk scores = logits(queries, keys, chunk, task.in[1].pixels - first);
            Chunk gradient = products(dy, values, chunk);
            EACH_SCORE ()
                gradient.at[n][e] = exp2f(scores.at[n][e] - softmax[e / 2].normaliser) *
                                    (gradient.at[n][e] - softmax[e / 2].mean);
            add_weighted(sums, gradient, turned_keys, chunk);
        }
    }
    EACH_ROW ()
        store_row<T>(task.out[0], sums, row, SCALE);
}

// Here the keys and values are the block's own, and the queries pass by.
TILE_KERNEL attention_grad_keys(TASK, const Softmax *softmaxes)
{
    __shared__ Tile<T> queries, dy;
    __shared__ TurnedTile<T> turned_queries, turned_dy;
    __shared__ Softmax of_query[TILE];
    const Own<T> keys(task.in[1]), values(task.in[2]);
    Sums by_key = {}, by_value = {};
    for (int first = 0; first < task.in[0].pixels; first += TILE) {
        __syncthreads();
        fill<T>(&queries, &turned_queries, task.in[0], first);
        fill<T>(&dy, &turned_dy, task.in[IN_DY], first);
        if (threadIdx.x < TILE)
            of_query[threadIdx.x] = softmax_of(task, softmaxes, first + threadIdx.x);
        __syncthreads();
        EACH_CHUNK () {
            Chunk probabilities = products(keys, queries, chunk),
                  gradient = products(values, dy, chunk);
            EACH_SCORE () {
                const Softmax softmax = of_query[tile_token(chunk, n, e)];
                probabilities.at[n][e] =
                    exp2f(probabilities.at[n][e] * BINARY_SCALE - softmax.normaliser);
                gradient.at[n][e] = probabilities.at[n][e] * (gradient.at[n][e] - softmax.mean);
            }
            add_weighted(by_value, probabilities, turned_dy, chunk);
            add_weighted(by_key, gradient, turned_queries, chunk);
        }
    }
    EACH_ROW () {
        store_row<T>(task.out[1], by_key, row, SCALE);
        store_row<T>(task.out[2], by_value, row, 1);
    }
}

void launch_attention_grad(Queue *queue, const KernelTask *task)
{
    const TensorView &queries = task->in[0], &keys = task->in[1];
    const size_t count = (size_t)queries.batch * (queries.channels / HEAD) * queries.pixels;
    auto *softmaxes = reinterpret_cast<Softmax *>(reserve(queue, task, 2 * count));
    launch(queue, FOR_TYPE(task->type, attention_softmaxes), tile_grid(queries), TILE_THREADS,
           *task, softmaxes);
    launch(queue, FOR_TYPE(task->type, attention_grad_queries), tile_grid(queries), TILE_THREADS,
           *task, softmaxes);
    launch(queue, FOR_TYPE(task->type, attention_grad_keys), tile_grid(keys), TILE_THREADS, *task,
           softmaxes);
}

#include "cpu/shards.h"

typedef struct {
    Call call;
    dnnl_stream_t stream;
    float *gradient;
} Shard;

struct Shards {
    int count, threads;
    size_t floats; // in a gradient
    Shard each[];
};

int shards_count(const Task *task)
{
    if (task->node->op != OP_CONV_WEIGHT_GRAD)
        return 1;
    int count = task->threads;
    while (task_input(task, 0)->batch % count != 0)
        count--;
    return 2 * count >= task->threads ? count : 1;
}

dnnl_status_t shards_new(Shards **made, const Task *task, const Call *call, dnnl_engine_t engine,
                         char *scratch, size_t bytes, size_t scratchpad)
{
    const Description *x = dnnl_primitive_desc_query_md(call->description, dnnl_query_src_md, 0);
    const Description *dy =
        dnnl_primitive_desc_query_md(call->description, dnnl_query_diff_dst_md, 0);
    const Description *gradient =
        dnnl_primitive_desc_query_md(call->description, dnnl_query_diff_weights_md, 0);
    const int count = shards_count(task);
    Shards *shards = *made = g_malloc0(sizeof *shards + count * sizeof(Shard));
    *shards = (Shards){count, task->threads, dnnl_memory_desc_get_size(gradient) / sizeof(float)};
    dnnl_status_t status = dnnl_success;
    for (int i = 0; status == dnnl_success && i < count; i++) {
        char *own = scratch + i * bytes;
        const Argument arguments[] = {
            {DNNL_ARG_SRC, x, (const char *)task->in[0] + i * dnnl_memory_desc_get_size(x)},
            {DNNL_ARG_DIFF_DST, dy,
             (const char *)task->in[IN_DY] + i * dnnl_memory_desc_get_size(dy)},
            {DNNL_ARG_DIFF_WEIGHTS, gradient, own},
            {DNNL_ARG_SCRATCHPAD, call_scratchpad(call), own + scratchpad}};
        Shard *shard = &shards->each[i];
        *shard = (Shard){*call, .gradient = (float *)own};
        status = dnnl_stream_create(&shard->stream, engine, dnnl_stream_in_order);
        if (status == dnnl_success)
            status = call_bind(&shard->call, engine, arguments, G_N_ELEMENTS(arguments));
    }
    return status;
}

void shards_free(Shards *shards)
{
    for (int i = 0; i < shards->count; i++) {
        call_clear(&shards->each[i].call, true);
        dnnl_stream_destroy(shards->each[i].stream);
    }
    g_free(shards);
}

static void add_onto(float *sum, const float *more, Range range)
{
#pragma omp simd
    for (size_t i = range.first; i < range.end; i++)
        sum[i] += more[i];
}

dnnl_status_t shards_run(const Shards *shards)
{
    const Shard *each = shards->each;
    if (shards->count == 1)
        return call_run(&each->call, each->stream);
    dnnl_status_t failure = dnnl_success;
#pragma omp parallel num_threads(shards->threads)
    {
#pragma omp for
        for (int i = 0; i < shards->count; i++) {
            const dnnl_status_t status = call_run(&each[i].call, each[i].stream);
            if (status != dnnl_success) {
#pragma omp atomic write
                failure = status;
            }
        }
        for (int i = 1; i < shards->count; i++)
            add_onto(each->gradient, each[i].gradient, own_range(shards->floats));
    }
    return failure;
}

// A graph compiled for the CPU: each node with its addresses, in memory that is allocated once.
#include "cpu/conv.h"
#include "cpu/head.h"
#include "model/maths/loss.h"
#include "model/maths/pixel.h"

typedef struct {
    Task task;
    Conv *conv; // NULL where one of our kernels runs the node
    size_t kept_offset;
} Step;

typedef struct {
    Plan base;
    Pages arena, packed_weights, scratch;
    Step *steps;
    dnnl_stream_t stream;
    unsigned packed_version;
} CpuPlan;

// The scratch that each thread of the node's kernel needs.
static size_t scratch_floats(const Task *task)
{
    const Node *node = task->node;
    const Tensor *x = task_input(task, node->in[0] != NO_TENSOR ? 0 : IN_DY);
    const size_t channels = x->padded, pixels = pad_channels(x->height * x->width);
    switch (node->op) {
    case OP_PATCHES: {
        const size_t row = (x->width + 2 * node->padding) * INPUT_COLOURS + 2 * CHANNEL_BLOCK;
        const Tensor *y = task_output(task, 0);
        return (node->kernel + 1) * row + (size_t)y->width * y->padded + CHANNEL_BLOCK;
    }
    case OP_ATTENTION:
    case OP_ATTENTION_GRAD: {
        const size_t keys = pad_channels(task_input(task, 1)->height * task_input(task, 1)->width);
        return 4 * keys * ATTENTION_HEAD_CHANNELS +
               2 * ATTENTION_TILE * (keys + ATTENTION_HEAD_CHANNELS);
    }
    case OP_CONTEXT:
    case OP_CONTEXT_GRAD:
        return 2 * pixels + channels;
    case OP_MAX_POOL_GRAD:
        return pixels * CHANNEL_BLOCK;
    case OP_DECODE:
        return x->width * channels;
    case OP_LOSS:
        return cpu_loss_scratch(task);
    default:
        return 4 * channels;
    }
}

static float *param_in(const CpuPlan *plan, WeightBuffer buffer, int param)
{
    float *floats = ((CpuWeights *)plan->base.weights)->buffers[buffer];
    return floats && param != NO_PARAM ? floats + graph_param(plan->base.graph, param)->offset
                                       : NULL;
}

static void *tensor_in(const CpuPlan *plan, int tensor)
{
    return tensor == NO_TENSOR ? NULL
                               : plan->arena.start + graph_tensor(plan->base.graph, tensor)->offset;
}

static Task task_of(const CpuPlan *plan, const Node *node)
{
    const CpuDevice *device = (const CpuDevice *)plan->base.weights->device;
    const Graph *graph = plan->base.graph;
    const bool on_bytes = node->op != OP_CONV && node->op != OP_CONVERT &&
                          node->out[0] != NO_TENSOR &&
                          graph_tensor(graph, node->out[0])->type == TYPE_Q8;
    Task task = {
        .graph = graph,
        .node = node,
        .kernels = on_bytes ? device->kernels->on_bytes : device->kernels,
        .weight = param_in(plan, BUFFER_VALUES, node->weight),
        .bias = param_in(plan, BUFFER_VALUES, node->bias),
        .mean = param_in(plan, BUFFER_VALUES, node->mean),
        .variance = param_in(plan, BUFFER_VALUES, node->variance),
        .weight_gradient = param_in(plan, BUFFER_GRADIENTS, node->weight),
        .bias_gradient = param_in(plan, BUFFER_GRADIENTS, node->bias),
        .threads = graph->one_thread ? 1 : device->threads,
    };
    for (int i = 0; i < NODE_INPUTS; i++)
        task.in[i] = tensor_in(plan, node->in[i]);
    for (int i = 0; i < NODE_OUTPUTS; i++)
        task.out[i] = tensor_in(plan, node->out[i]);
    // Whole cache lines, and one between threads, since the prefetcher reads ahead.
    task.scratch_floats = (scratch_floats(&task) / CHANNEL_BLOCK + 2) * CHANNEL_BLOCK;
    return task;
}

static bool bind_steps(CpuPlan *plan, char *packed_weights, size_t scratch, Error *error)
{
    if (!pages_new(&plan->scratch, scratch, error))
        return false;
    for (int n = 0; n < graph_node_count(plan->base.graph); n++) {
        Step *step = &plan->steps[n];
        step->task.scratch = (float *)plan->scratch.start;
        if (step->conv &&
            !conv_bind(step->conv, packed_weights + step->kept_offset, plan->scratch.start, error))
            return false;
    }
    return true;
}

static bool build_steps(CpuPlan *plan, Error *error)
{
    const Graph *graph = plan->base.graph;
    const CpuDevice *device = (const CpuDevice *)plan->base.weights->device;
    size_t kept = 0, scratch = 0;
    for (int n = 0; n < graph_node_count(graph); n++) {
        Step *step = &plan->steps[n];
        step->task = task_of(plan, graph_node(graph, n));
        ConvNeeds needs = {0, (step->task.threads + 1) * step->task.scratch_floats * sizeof(float)};
        if (is_convolution(step->task.node->op) &&
            !(step->conv = conv_new(device, &step->task, &needs, error)))
            return false;
        step->kept_offset = kept;
        kept += needs.kept;
        scratch = MAX(scratch, needs.scratch);
    }
    return pages_new(&plan->packed_weights, kept, error) &&
           bind_steps(plan, plan->packed_weights.start, scratch, error);
}

// With its arena, and no steps yet.
static CpuPlan *plan_new(Weights *weights, const Graph *graph, Error *error)
{
    CpuPlan *plan = g_new(CpuPlan, 1);
    *plan = (CpuPlan){.base = {weights, graph}, .steps = g_new0(Step, graph->nodes->len)};
    dnnl_engine_t engine = ((const CpuDevice *)weights->device)->engine;
    if (dnnl_stream_create(&plan->stream, engine, dnnl_stream_in_order) != dnnl_success)
        error_set(error, ERROR_FAILURE, "oneDNN cannot start on this CPU");
    else if (pages_new(&plan->arena, graph->arena_bytes, error))
        return plan;
    cpu_plan_free(&plan->base);
    return NULL;
}

Plan *cpu_compile(Weights *weights, const Graph *graph, Error *error)
{
    // The system would grant more than it has, and kill the process on first use.
    if (graph->arena_bytes > weights->device->memory_bytes) {
        error_set(error, ERROR_MEMORY,
                  "the network needs %zu MB and %zu MB is free for it; try a "
                  "smaller --size",
                  graph->arena_bytes >> 20, weights->device->memory_bytes >> 20);
        return NULL;
    }
    CpuPlan *plan = plan_new(weights, graph, error);
    if (!plan)
        return NULL;
    // oneDNN shapes its work for the threads that it is told of now.
    const int threads = omp_get_max_threads();
    omp_set_num_threads(graph->one_thread ? 1 : threads);
    const bool built = build_steps(plan, error);
    omp_set_num_threads(threads);
    if (built)
        return &plan->base;
    cpu_plan_free(&plan->base);
    return NULL;
}

static bool pack_if_stale(const CpuPlan *plan, const Step *step, Error *error)
{
    return !step->conv || plan->packed_version == ((CpuWeights *)plan->base.weights)->version ||
           conv_pack(step->conv, plan->stream, error);
}

Plan *cpu_replica(Plan *base, Error *error)
{
    CpuPlan *plan = (CpuPlan *)base;
    const int count = graph_node_count(base->graph);
    for (int n = 0; n < count; n++)
        if (!pack_if_stale(plan, &plan->steps[n], error))
            return NULL;
    plan->packed_version = ((CpuWeights *)base->weights)->version;
    CpuPlan *replica = plan_new(base->weights, base->graph, error);
    if (!replica)
        return NULL;
    replica->packed_version = plan->packed_version;
    for (int n = 0; n < count; n++) {
        const Step *own = &plan->steps[n];
        Step *step = &replica->steps[n];
        *step = (Step){task_of(replica, own->task.node), .kept_offset = own->kept_offset};
        step->conv = own->conv ? conv_replica(own->conv, &step->task) : NULL;
    }
    if (bind_steps(replica, plan->packed_weights.start, plan->scratch.bytes, error))
        return &replica->base;
    cpu_plan_free(&replica->base);
    return NULL;
}

void cpu_plan_free(Plan *base)
{
    CpuPlan *plan = (CpuPlan *)base;
    for (int n = 0; n < graph_node_count(base->graph); n++)
        g_clear_pointer(&plan->steps[n].conv, conv_free);
    dnnl_stream_destroy(plan->stream);
    pages_free(&plan->arena);
    pages_free(&plan->packed_weights);
    pages_free(&plan->scratch);
    g_free(plan->steps);
    g_free(plan);
}

void *cpu_stage(Plan *plan, int tensor, Error *error G_GNUC_UNUSED)
{
    return tensor_in((CpuPlan *)plan, tensor);
}

const void *cpu_fetch(Plan *plan, int tensor, Error *error)
{
    return cpu_stage(plan, tensor, error);
}

bool cpu_profile(Plan *base, double *seconds, Error *error)
{
    CpuPlan *plan = (CpuPlan *)base;
    for (int n = 0; n < graph_node_count(base->graph); n++) {
        const Step *step = &plan->steps[n];
        const double start = seconds ? omp_get_wtime() : 0;
        if (!step->conv)
            step->task.kernels->run[step->task.node->op](&step->task);
        else if (!pack_if_stale(plan, step, error) || !conv_run(step->conv, plan->stream, error))
            return false;
        if (seconds)
            seconds[n] += omp_get_wtime() - start;
    }
    plan->packed_version = ((CpuWeights *)base->weights)->version;
    return true;
}

bool cpu_run(Plan *plan, Error *error)
{
    const volatile sig_atomic_t *interrupt = plan->weights->device->interrupt;
    return interrupt && *interrupt ? fail(error, "interrupted") : cpu_profile(plan, NULL, error);
}

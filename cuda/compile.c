// Turns a graph into steps, with all the memory that they will need.
#include "cuda/plan.h"
#include "cuda/tuning.h"

static Launcher *const launchers[OP_COUNT] = {
    [OP_PATCHES] = launch_patches,
    [OP_BATCH_NORM] = launch_norm,
    [OP_ELEMENTWISE] = launch_elementwise,
    [OP_CONCAT] = launch_concat,
    [OP_SLICE] = launch_slice,
    [OP_POOL] = launch_pool,
    [OP_UPSAMPLE] = launch_upsample,
    [OP_MAX_POOL] = launch_max_pool,
    [OP_ATTENTION] = launch_attention,
    [OP_CONTEXT] = launch_context,
    [OP_GATE] = launch_gate,
    [OP_DECODE] = launch_decode,
    [OP_LOSS] = launch_loss,
    [OP_BATCH_NORM_GRAD] = launch_norm_grad,
    [OP_ELEMENTWISE_GRAD] = launch_elementwise_grad,
    [OP_MAX_POOL_GRAD] = launch_max_pool_grad,
    [OP_ATTENTION_GRAD] = launch_attention_grad,
    [OP_CONTEXT_GRAD] = launch_context_grad,
    [OP_GATE_GRAD] = launch_gate_grad,
};

static const Buffers *buffers_of(const CudaPlan *plan)
{
    return &((CudaWeights *)plan->base.weights)->buffers;
}

// The first node of that operation, or the count of nodes.
static int first_node(const Graph *graph, Op op)
{
    int n = 0;
    while (n < graph_node_count(graph) && graph_node(graph, n)->op != op)
        n++;
    return n;
}

static bool add_port(CudaPlan *plan, int index, Error *error)
{
    const Tensor *tensor = graph_tensor(plan->base.graph, index);
    Port port = {index, .pinned = pool_pinned(&plan->pool, tensor_bytes(tensor), error)};
    if (port.pinned && tensor->role == ROLE_INPUT)
        port.landing = pool_device(&plan->pool, tensor_bytes(tensor), error);
    g_array_append_val(plan->ports, port);
    return tensor->role == ROLE_INPUT ? port.landing : port.pinned;
}

static bool allocate(CudaPlan *plan, Error *error)
{
    const Graph *graph = plan->base.graph;
    plan->arena = pool_device(&plan->pool, graph->arena_bytes, error);
    if (!plan->arena)
        return false;
    for (int t = 0; t < (int)graph->tensors->len; t++)
        if (graph_tensor(graph, t)->role != ROLE_INNER && !add_port(plan, t, error))
            return false;
    if (graph->drop != NO_TENSOR) {
        plan->drop =
            pool_device(&plan->pool, graph->drop_rates->len * drop_row_bytes(graph), error);
        if (!plan->drop)
            return false;
    }
    if (first_node(graph, OP_CONV_WEIGHT_GRAD) < graph_node_count(graph)) {
        plan->fresh = pool_zeros(
            &plan->pool, graph->layout.end[PARAM_WEIGHT] * type_bytes(graph->activation_type),
            device_of(plan->base.weights)->work, error);
        if (!plan->fresh)
            return false;
    }
    cudaEvent_t *events[] = {&plan->uploaded, &plan->landed, &plan->finished};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (!cuda_ok(cudaEventCreateWithFlags(events[i], cudaEventDisableTiming), "making a plan",
                     error))
            return false;
    return true;
}

TensorView plan_view(const CudaPlan *plan, int index)
{
    if (index == NO_TENSOR)
        return (TensorView){0};
    const Tensor *t = graph_tensor(plan->base.graph, index);
    return (TensorView){.data = plan->arena + t->offset,
                        .type = t->type,
                        .batch = t->batch,
                        .height = t->height,
                        .width = t->width,
                        .pixels = t->height * t->width,
                        .channels = t->channels,
                        .padded = t->padded};
}

// A parameter in a flat buffer of that type; NULL if either is absent.
static void *parameter(const CudaPlan *plan, void *buffer, TensorType type, int index)
{
    if (!buffer || index == NO_PARAM)
        return NULL;
    return (char *)buffer + graph_param(plan->base.graph, index)->offset * type_bytes(type);
}

static float *drop_row(const CudaPlan *plan, const Node *node)
{
    if (node->in[IN_DROP] == NO_TENSOR)
        return NULL;
    return (float *)(plan->drop + node->drop_site * drop_row_bytes(plan->base.graph));
}

static KernelTask task_of(const CudaPlan *plan, const Node *node)
{
    const Buffers *buffers = buffers_of(plan);
    KernelTask task = {.node = *node,
                       .type = buffers->type,
                       .drop = drop_row(plan, node),
                       .weight = parameter(plan, buffers->values, TYPE_F32, node->weight),
                       .bias = parameter(plan, buffers->values, TYPE_F32, node->bias),
                       .mean = parameter(plan, buffers->values, TYPE_F32, node->mean),
                       .variance = parameter(plan, buffers->values, TYPE_F32, node->variance),
                       .weight_gradient =
                           parameter(plan, buffers->gradients, TYPE_F32, node->weight),
                       .bias_gradient = parameter(plan, buffers->gradients, TYPE_F32, node->bias),
                       .loss_scale = plan->loss_scale,
                       .head = plan->base.graph->head};
    for (int i = 0; i < NODE_INPUTS; i++)
        task.in[i] = plan_view(plan, i == IN_DROP ? NO_TENSOR : node->in[i]);
    for (int i = 0; i < NODE_OUTPUTS; i++)
        task.out[i] = plan_view(plan, node->out[i]);
    return task;
}

static Operands operands_of(const CudaPlan *plan, const Node *node)
{
    const Buffers *buffers = buffers_of(plan);
    void *values = buffers->packed ? buffers->packed : buffers->values;
    void *weights = node->op == OP_CONV_WEIGHT_GRAD ? plan->fresh : values;
    return (Operands){{[SLOT_X] = plan_view(plan, convolution_x(node)).data,
                       [SLOT_WEIGHT] = parameter(plan, weights, buffers->type, node->weight),
                       [SLOT_Y] = plan_view(plan, convolution_y(node)).data,
                       [SLOT_BIAS] = parameter(plan, values, buffers->type, node->bias),
                       [SLOT_DROP] = drop_row(plan, node),
                       [SLOT_ADDEND] = plan_view(plan, node->in[IN_ADDEND]).data},
                      .bias = parameter(plan, buffers->values, TYPE_F32, node->bias)};
}

static void announce_timing(const Graph *graph, const CudaDevice *device)
{
    const Tensor *photos = graph_tensor(graph, 0);
    progress_note(device->base.progress,
                  "Timing the GPU's engines for %d x %d px in batches of %d; the winners are kept "
                  "for next time.",
                  photos->width, photos->height, photos->batch);
}

static bool is_timed(const CudaPlan *plan)
{
    return plan->base.graph->worth_tuning && !device_of(plan->base.weights)->off[FEATURE_TIMING];
}

// Gives each convolution an engine that remembered_engine() will find.
static bool choose_engines(const CudaPlan *plan, Error *error)
{
    const Graph *graph = plan->base.graph;
    CudaDevice *device = device_of(plan->base.weights);
    const char *task = "Timing engines";
    const bool timed = is_timed(plan);
    bool ok = true, announced = false;
    for (int n = 0; ok && n < graph_node_count(graph); n++) {
        if (!is_convolution(graph_node(graph, n)->op))
            continue;
        const Convolution conv = convolution_of(graph, graph_node(graph, n));
        if (remembered_engine(device, &conv, timed))
            continue;
        if (timed && !announced)
            announce_timing(graph, device);
        announced = timed;
        if (timed)
            progress_advance(device->base.progress, task, (double)n / graph_node_count(graph),
                             NULL);
        ok = choose_engine(device, &conv, timed, error);
    }
    if (announced)
        progress_advance(device->base.progress, task, 1, NULL);
    return ok;
}

// Adds a step for each node, not yet bound to scratch memory, and returns the most that one needs.
static size_t choose_steps(CudaPlan *plan)
{
    size_t scratch_bytes = 0;
    const Graph *graph = plan->base.graph;
    for (int n = 0; n < graph_node_count(graph); n++) {
        const Node *node = graph_node(graph, n);
        Step step = {.launch = launchers[node->op], .task = task_of(plan, node)};
        if (is_convolution(node->op)) {
            const Convolution conv = convolution_of(graph, node);
            step.engine = remembered_engine(device_of(plan->base.weights), &conv, is_timed(plan));
            scratch_bytes = MAX(scratch_bytes, convolution_scratch_bytes(&conv, step.engine));
        } else {
            Queue measure = {.measuring = true};
            step.launch(&measure, &step.task);
            step.task.scratch_floats = measure.reserved;
            scratch_bytes = MAX(scratch_bytes, measure.reserved * sizeof(float));
        }
        g_array_append_val(plan->steps, step);
    }
    return scratch_bytes;
}

static bool bind_steps(CudaPlan *plan, void *scratch, Error *error)
{
    for (int n = 0; n < graph_node_count(plan->base.graph); n++) {
        const Node *node = graph_node(plan->base.graph, n);
        Step *step = &g_array_index(plan->steps, Step, n);
        step->task.scratch = scratch;
        if (!step->engine)
            continue;
        const Convolution conv = convolution_of(plan->base.graph, node);
        *step =
            convolution_step(plan->packs, &conv, step->engine, operands_of(plan, node), scratch);
    }
    return descriptors_ok(plan->packs, error);
}

// What follows the last node: the weights' gradients join the buffer, and gradients that the host
// may read lose the loss scale.
static void add_last_steps(CudaPlan *plan)
{
    const Graph *graph = plan->base.graph;
    const Buffers *buffers = buffers_of(plan);
    if (plan->fresh) {
        const int vectors = (int)(graph->layout.end[PARAM_WEIGHT] / CHANNEL_BLOCK);
        const TensorView fresh = {.data = plan->fresh,
                                  .type = buffers->type,
                                  .batch = 1,
                                  .height = 1,
                                  .width = vectors,
                                  .pixels = vectors,
                                  .channels = CHANNEL_BLOCK,
                                  .padded = CHANNEL_BLOCK};
        const Step gather = {.launch = launch_gather,
                             .task = {.type = buffers->type,
                                      .in = {fresh},
                                      .weight_gradient = buffers->gradients,
                                      .loss_scale = plan->loss_scale}};
        g_array_append_val(plan->steps, gather);
    }
    if (buffers->type != TYPE_F16)
        return;
    for (int n = first_node(graph, OP_LOSS); n < graph_node_count(graph); n++) {
        for (int i = 0; i < NODE_OUTPUTS; i++) {
            const int index = graph_node(graph, n)->out[i];
            const Step unscale = {.launch = launch_unscale,
                                  .task = {.type = TYPE_F16,
                                           .out = {plan_view(plan, index)},
                                           .loss_scale = plan->loss_scale}};
            if (unscale.task.out[0].type == TYPE_F16 &&
                graph_tensor(graph, index)->role == ROLE_OUTPUT)
                g_array_append_val(plan->steps, unscale);
        }
    }
}

// What a plan leaves free, since later it would be too late to shrink the batch: room for what the
// driver loads on the first run and, in training, for validation's weights and smallest plan.
static size_t spare_bytes(const Graph *graph)
{
    const size_t margin = 256 << 20;
    return graph->training ? 3 * margin + 2 * sizeof(float) * layout_floats(&graph->layout)
                           : margin;
}

static bool has_room(size_t bytes, Error *error)
{
    const char *doing = "making a plan";
    size_t free_bytes, total_bytes;
    return cuda_ok(cudaMemGetInfo(&free_bytes, &total_bytes), doing, error) &&
           cuda_ok(free_bytes < bytes ? cudaErrorMemoryAllocation : cudaSuccess, doing, error);
}

// No engine is tried for a plan that cannot fit, and the trials have the arena's room to work in.
static bool build(CudaPlan *plan, Error *error)
{
    const Graph *graph = plan->base.graph;
    if (!has_room(graph->arena_bytes + spare_bytes(graph), error) || !choose_engines(plan, error) ||
        !allocate(plan, error))
        return false;
    void *scratch = pool_device(&plan->pool, choose_steps(plan), error);
    if (!scratch || !bind_steps(plan, scratch, error))
        return false;
    add_last_steps(plan);
    return has_room(spare_bytes(graph), error);
}

Plan *cuda_compile(Weights *weights, const Graph *graph, Error *error)
{
    const UpdateState *state = ((CudaWeights *)weights)->buffers.state;
    const bool has_loss = first_node(graph, OP_LOSS) < graph_node_count(graph);
    CudaPlan *plan = g_new(CudaPlan, 1);
    *plan = (CudaPlan){{weights, graph},
                       .loss_scale = has_loss ? &state->loss_scale : &state->unit_scale,
                       .ports = g_array_new(FALSE, FALSE, sizeof(Port)),
                       .steps = g_array_new(FALSE, FALSE, sizeof(Step)),
                       .packs = descriptors_new()};
    if (device_enter(device_of(weights), error) && build(plan, error))
        return &plan->base;
    cuda_plan_free(&plan->base);
    return NULL;
}

void cuda_plan_free(Plan *base)
{
    CudaPlan *plan = (CudaPlan *)base;
    device_settle(device_of(base->weights));
    if (plan->replay)
        cuda_released(cudaGraphExecDestroy(plan->replay));
    const cudaEvent_t events[] = {plan->uploaded, plan->landed, plan->finished};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (events[i])
            cuda_released(cudaEventDestroy(events[i]));
    descriptors_unref(plan->packs);
    g_array_unref(plan->steps);
    g_array_unref(plan->ports);
    pool_clear(&plan->pool);
    g_free(plan);
}

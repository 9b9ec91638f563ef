// Running a plan. Inputs go from pinned memory to a landing on the transfer stream, while the work
// stream is still on the run before; that stream then moves them into the arena and replays the
// steps as one CUDA graph.
#include "cuda/plan.h"

const Port *plan_port(const CudaPlan *plan, int tensor)
{
    const Port *port = &g_array_index(plan->ports, Port, 0);
    while (port->tensor != tensor)
        g_assert(++port < &g_array_index(plan->ports, Port, plan->ports->len));
    return port;
}

void *cuda_stage(Plan *base, int tensor, Error *error)
{
    CudaPlan *plan = (CudaPlan *)base;
    plan->is_sent = false;
    if (!device_enter(device_of(base->weights), error) ||
        !cuda_ok(cudaEventSynchronize(plan->uploaded), "running the network", error))
        return NULL;
    return plan_port(plan, tensor)->pinned;
}

static cudaError_t upload(const CudaPlan *plan, const Port *port, cudaStream_t stream)
{
    const size_t bytes = tensor_bytes(graph_tensor(plan->base.graph, port->tensor));
    return cudaMemcpyAsync(port->landing, port->pinned, bytes, cudaMemcpyHostToDevice, stream);
}

static cudaError_t move_in(const CudaPlan *plan, const Port *port, cudaStream_t stream)
{
    const Graph *graph = plan->base.graph;
    const Tensor *tensor = graph_tensor(graph, port->tensor);
    if (port->tensor != graph->drop)
        return cudaMemcpyAsync(plan->arena + tensor->offset, port->landing, tensor_bytes(tensor),
                               cudaMemcpyDeviceToDevice, stream);
    const size_t row = tensor->channels * sizeof(float);
    return cudaMemcpy2DAsync(plan->drop, drop_row_bytes(graph), port->landing, row, row,
                             tensor->width, cudaMemcpyDeviceToDevice, stream);
}

typedef cudaError_t Copy(const CudaPlan *plan, const Port *port, cudaStream_t stream);

// Copies every input on the stream, after one event and before another.
static bool copy_inputs(const CudaPlan *plan, Copy *copy, cudaStream_t stream, cudaEvent_t after,
                        cudaEvent_t done, Error *error)
{
    const char *doing = "sending a batch";
    bool ok = cuda_ok(cudaStreamWaitEvent(stream, after, 0), doing, error);
    for (guint i = 0; ok && i < plan->ports->len; i++) {
        const Port *port = &g_array_index(plan->ports, Port, i);
        ok = !port->landing || cuda_ok(copy(plan, port, stream), doing, error);
    }
    return ok && cuda_ok(cudaEventRecord(done, stream), doing, error);
}

bool cuda_send(Plan *base, Error *error)
{
    CudaPlan *plan = (CudaPlan *)base;
    const CudaDevice *device = device_of(base->weights);
    plan->is_sent = device_enter(device, error) &&
                    (plan->is_sent || copy_inputs(plan, upload, device->transfer, plan->landed,
                                                  plan->uploaded, error));
    return plan->is_sent;
}

static bool begin(CudaPlan *plan, Error *error)
{
    if (!cuda_send(&plan->base, error))
        return false;
    plan->is_sent = false;
    return copy_inputs(plan, move_in, device_of(plan->base.weights)->work, plan->uploaded,
                       plan->landed, error);
}

static bool end(CudaPlan *plan, Error *error)
{
    plan->has_run = true;
    return cuda_ok(cudaEventRecord(plan->finished, device_of(plan->base.weights)->work),
                   "running the network", error);
}

bool cuda_run(Plan *base, Error *error)
{
    CudaPlan *plan = (CudaPlan *)base;
    const CudaDevice *device = device_of(base->weights);
    const Step *steps = &g_array_index(plan->steps, Step, 0);
    if (!begin(plan, error))
        return false;
    if (!plan->has_run || device->off[FEATURE_GRAPHS])
        return steps_queue(device, steps, (int)plan->steps->len, error) && end(plan, error);
    if (!plan->replay)
        plan->replay = steps_capture(device, steps, (int)plan->steps->len, error);
    return plan->replay &&
           cuda_ok(cudaGraphLaunch(plan->replay, device->work), "running the network", error) &&
           end(plan, error);
}

// It waits for the plan's run alone, not for what has been queued since.
const void *cuda_fetch(Plan *base, int tensor, Error *error)
{
    const CudaPlan *plan = (CudaPlan *)base;
    const CudaDevice *device = device_of(base->weights);
    const Tensor *output = graph_tensor(base->graph, tensor);
    void *pinned = plan_port(plan, tensor)->pinned;
    const bool ok = device_enter(device, error) &&
                    cuda_ok(cudaStreamWaitEvent(device->transfer, plan->finished, 0),
                            "fetching results", error) &&
                    copy_and_wait(device->transfer, pinned, plan->arena + output->offset,
                                  tensor_bytes(output), cudaMemcpyDeviceToHost, error);
    return ok ? pinned : NULL;
}

bool cuda_profile(Plan *base, double *seconds, Error *error)
{
    CudaPlan *plan = (CudaPlan *)base;
    const CudaDevice *device = device_of(base->weights);
    const Step *steps = &g_array_index(plan->steps, Step, 0);
    const int nodes = graph_node_count(base->graph);
    if (!begin(plan, error))
        return false;
    g_auto(Stopwatch) watch = {0};
    for (int n = 0; n < nodes; n++) {
        double taken;
        if (!stopwatch_start(&watch, device, error) || !steps_queue(device, steps + n, 1, error) ||
            !stopwatch_stop(&watch, device, &taken, error))
            return false;
        seconds[n] += taken;
    }
    return steps_queue(device, steps + nodes, (int)plan->steps->len - nodes, error) &&
           end(plan, error);
}

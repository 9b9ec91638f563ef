// Fetching only the predictions that reach a score. The kernel writes them straight into pinned
// memory, so it takes one wait and no copy of a size that the host would first have to learn.
#include "cuda/plan.h"

static int runs_in_photo(const TensorView *decoded)
{
    return (decoded->pixels + CANDIDATE_RUN - 1) / CANDIDATE_RUN;
}

// Moves each photo's runs together, and returns how many rows that makes.
static int join_runs(const TensorView *decoded, float *rows, const int *run_counts)
{
    int count = 0;
    for (int run = 0; run < runs_in_photo(decoded); run++) {
        memmove(rows + (size_t)count * decoded->padded,
                rows + (size_t)run * CANDIDATE_RUN * decoded->padded,
                run_counts[run] * sizeof(float) * decoded->padded);
        count += run_counts[run];
    }
    return count;
}

const float *cuda_fetch_candidates(Plan *base, int tensor, float lowest, int *counts, Error *error)
{
    CudaPlan *plan = (CudaPlan *)base;
    const CudaDevice *device = device_of(base->weights);
    const TensorView decoded = plan_view(plan, tensor);
    const size_t runs = runs_in_photo(&decoded);
    if (!device_enter(device, error))
        return NULL;
    if (!plan->run_counts)
        plan->run_counts = pool_pinned(&plan->pool, decoded.batch * runs * sizeof(int), error);
    if (!plan->run_counts)
        return NULL;
    float *rows = plan_port(plan, tensor)->pinned;
    Queue queue = {.stream = device->transfer};
    queue.status = cudaStreamWaitEvent(queue.stream, plan->finished, 0);
    launch_candidates(&queue, &decoded, lowest, rows, plan->run_counts);
    if (!cuda_ok(queue.status, "fetching results", error) ||
        !cuda_ok(cudaStreamSynchronize(queue.stream), "running the network", error))
        return NULL;
    for (int photo = 0; photo < decoded.batch; photo++)
        counts[photo] = join_runs(&decoded, rows + (size_t)photo * decoded.pixels * decoded.padded,
                                  plan->run_counts + photo * runs);
    return rows;
}

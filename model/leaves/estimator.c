#include "model/leaves/estimator.h"

#include "model/session.h"

#include <omp.h>
#include <string.h>

// Doubt about each cell, summed, would draw every share toward the middle. This firms the cells up.
static inline float firm(float share)
{
    return share * sqrtf(share);
}

struct LeafEstimator {
    LeafNetwork net;
    Device *device;
    Weights *weights;
    Plan *plan;
};

static bool compile(LeafEstimator *estimator, const float *values, Error *error)
{
    Graph *graph = estimator->net.graph;
    g_autofree float *folded = g_memdup2(values, layout_floats(&graph->layout) * sizeof(float));
    graph_fold_norms(graph, folded);
    graph_prepare(graph, cpu_backend.accepts);
    estimator->device = cpu_backend.open(0, PRECISION_FP32, error);
    if (!estimator->device)
        return false;
    estimator->weights = cpu_backend.weights_new(estimator->device, &graph->layout, false, error);
    if (!estimator->weights || !cpu_backend.write(estimator->weights, BUFFER_VALUES, folded, error))
        return false;
    estimator->plan = cpu_backend.compile(estimator->weights, graph, error);
    return estimator->plan;
}

// The back end and oneDNN both take their number of threads from OpenMP. Returns the old one.
static int use_threads(int threads)
{
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    return before;
}

LeafEstimator *leaf_estimator_new(const float *values, Error *error)
{
    g_autoptr(LeafEstimator) estimator = g_new0(LeafEstimator, 1);
    estimator->net = leaf_network(1, TYPE_F32, false);
    const int threads = use_threads(1);
    const bool compiled = compile(estimator, values, error);
    use_threads(threads);
    return compiled ? g_steal_pointer(&estimator) : NULL;
}

void leaf_estimator_free(LeafEstimator *estimator)
{
    g_clear_pointer(&estimator->plan, cpu_backend.plan_free);
    weights_free(estimator->weights);
    g_clear_pointer(&estimator->device, device_close);
    graph_free(estimator->net.graph);
    g_free(estimator);
}

bool leaf_estimator_map(LeafEstimator *estimator, const Crop *crop, FruitMap *map, Error *error)
{
    Plan *plan = estimator->plan;
    const LeafNetwork *net = &estimator->net;
    memcpy(cpu_backend.stage(plan, net->pixels, error), crop->pixels, sizeof crop->pixels);
    memcpy(cpu_backend.stage(plan, net->guides, error), crop->guide, sizeof crop->guide);
    const int threads = use_threads(1);
    const bool ran = cpu_backend.run(plan, error);
    use_threads(threads);
    if (!ran)
        return false;
    const float *logits = cpu_backend.fetch(plan, net->logits, error);
    for (int cell = 0; cell < MAP_CELLS; cell++, logits += CHANNEL_BLOCK) {
        float *parts = map->cells[cell], fruit = 0, total = 1e-20F;
        for (Seen seen = 0; seen < SEEN_KINDS; seen++) {
            parts[seen] = 1 / (1 + expf(-logits[seen]));
            fruit += parts[seen];
            total += parts[seen] = firm(parts[seen]);
        }
        const float inside = firm(MIN(fruit, 1));
        const float outside = firm(MAX(1 - fruit, 0));
        for (Seen seen = 0; seen < SEEN_KINDS; seen++)
            parts[seen] *= inside / (inside + outside) / total;
    }
    return true;
}

double fruit_map_share(const FruitMap *map, Seen seen)
{
    double part = 0, whole = 1e-20;
    for (int cell = 0; cell < MAP_CELLS; cell++) {
        part += map->cells[cell][seen];
        for (Seen any = 0; any < SEEN_KINDS; any++)
            whole += map->cells[cell][any];
    }
    return part / whole;
}

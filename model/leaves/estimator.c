#include "model/leaves/estimator.h"

#include "model/session.h"

#include <omp.h>
#include <string.h>

// Doubt about each cell, summed, would draw every fraction toward the middle. This firms the cells
// up.
static inline float firm(float fraction)
{
    return fraction * sqrtf(fraction);
}

struct LeafEstimator {
    LeafNetwork net;
    Device *device;
    Weights *weights;
    Plan *plan;
};

typedef struct {
    const float *values;
    const ChannelRange *ranges; // NULL for fp32
    bool watch_ranges;
} EstimatorSpec;

static bool compile(LeafEstimator *estimator, EstimatorSpec spec, Error *error)
{
    Graph *graph = estimator->net.graph;
    g_autofree float *folded =
        g_memdup2(spec.values, layout_floats(&graph->layout) * sizeof(float));
    graph_fold_norms(graph, folded);
    graph_prepare(graph, cpu_backend.accepts);
    estimator->device = cpu_backend.open(0, PRECISION_FP32, error);
    if (!estimator->device)
        return false;
    if (spec.watch_ranges)
        graph_watch_ranges(graph);
    // Every CPU sums weights of these few bits exactly, so a split hardly depends on the machine.
    if (spec.ranges && estimator->device->int8_is_faster)
        graph_quantise(graph, spec.ranges, FEWEST_WEIGHT_BITS);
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

static LeafEstimator *estimator_new(EstimatorSpec spec, Error *error)
{
    g_autoptr(LeafEstimator) estimator = g_new0(LeafEstimator, 1);
    estimator->net = leaf_network(1, TYPE_F32, false);
    const int threads = use_threads(1);
    const bool compiled = compile(estimator, spec, error);
    use_threads(threads);
    return compiled ? g_steal_pointer(&estimator) : NULL;
}

LeafEstimator *leaf_estimator_new(const float *values, Error *error)
{
    return estimator_new((EstimatorSpec){.values = values}, error);
}

LeafEstimator *leaf_estimator_new_int8(const float *values, const ChannelRange *ranges,
                                       Error *error)
{
    return estimator_new((EstimatorSpec){.values = values, .ranges = ranges}, error);
}

void leaf_estimator_free(LeafEstimator *estimator)
{
    g_clear_pointer(&estimator->plan, cpu_backend.plan_free);
    weights_free(estimator->weights);
    g_clear_pointer(&estimator->device, device_close);
    graph_free(estimator->net.graph);
    g_free(estimator);
}

static bool run(LeafEstimator *estimator, const Crop *crop, Error *error)
{
    Plan *plan = estimator->plan;
    const LeafNetwork *net = &estimator->net;
    memcpy(cpu_backend.stage(plan, net->pixels, error), crop->pixels, sizeof crop->pixels);
    memcpy(cpu_backend.stage(plan, net->guides, error), crop->guide, sizeof crop->guide);
    const int threads = use_threads(1);
    const bool ran = cpu_backend.run(plan, error);
    use_threads(threads);
    return ran;
}

ChannelRange *leaf_ranges_measure(const float *values, const Crop *crops, int count, Error *error)
{
    g_autoptr(LeafEstimator) estimator =
        estimator_new((EstimatorSpec){.values = values, .watch_ranges = true}, error);
    if (!estimator)
        return NULL;
    const Graph *graph = estimator->net.graph;
    g_autofree ChannelRange *ranges = g_new0(ChannelRange, graph_range_count(graph));
    for (const Crop *crop = crops; crop < crops + count; crop++) {
        if (!run(estimator, crop, error))
            return NULL;
        for (int n = 0; n < graph_node_count(graph); n++) {
            const Node *node = graph_node(graph, n);
            if (node->op == OP_RANGE)
                ranges_widen(ranges, graph, node,
                             cpu_backend.fetch(estimator->plan, node->out[0], error));
        }
    }
    return g_steal_pointer(&ranges);
}

bool leaf_estimator_map(LeafEstimator *estimator, const Crop *crop, FruitMap *map, Error *error)
{
    if (!run(estimator, crop, error))
        return false;
    const float *logits = cpu_backend.fetch(estimator->plan, estimator->net.logits, error);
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

double fruit_map_fraction(const FruitMap *map, Seen seen)
{
    double part = 0, whole = 1e-20;
    for (int cell = 0; cell < MAP_CELLS; cell++) {
        part += map->cells[cell][seen];
        for (Seen any = 0; any < SEEN_KINDS; any++)
            whole += map->cells[cell][any];
    }
    return part / whole;
}

#include "model/check/cases.h"
#include "model/nets/agyolo.h"

void describe_network(Graph *graph, const Architecture *architecture, int batch, int height,
                      int width)
{
    NetworkSpec spec = {architecture, {2, .box_gain = 0.05F, .object_gain = 1, .class_gain = 0.1F}};
    memcpy(spec.head.anchors, standard_anchors, sizeof standard_anchors);
    const NetworkShape shape = {batch, height, width, .truth_rows = graph->training ? 9 : 0};
    const Network net = agyolo(&spec, shape, graph->activation_type);
    for (int level = 0; level < HEAD_LEVELS; level++)
        graph_tensor(net.graph, net.levels[level])->role = ROLE_OUTPUT;
    // agyolo() makes a graph of its own, which takes the empty one's place.
    const Graph empty = *graph;
    *graph = *net.graph;
    *net.graph = empty;
    graph_free(net.graph);
}

static void network_n(Graph *graph)
{
    describe_network(graph, architecture_named("n"), 3, 64, 96);
}

static void network_s(Graph *graph)
{
    describe_network(graph, architecture_named("s"), graph->training ? 3 : 1, 32, 64);
}

static void network_baseline(Graph *graph)
{
    Architecture baseline = *architecture_named("n");
    architecture_use_darknet(&baseline);
    baseline.no_gcfm = true;
    describe_network(graph, &baseline, 3, 64, 96);
}

// A deep network with random weights is chaotic: it would magnify rounding until it hid any fault.
// Like a trained one, this has modest residual branches, and keeps most activations off their bend.
static void calm(const Graph *graph, float *values)
{
    for (guint i = 0; i < graph->params->len; i++) {
        const Param *param = graph_param(graph, (int)i);
        if (!param->name)
            continue;
        if (g_regex_match_simple("(projection|fc2|proj)\\.weight$", param->name, 0, 0))
            for (size_t e = 0; e < param_floats(param); e++)
                values[param->offset + e] *= 0.2F;
        if (graph->training && g_str_has_suffix(param->name, "norm.bias"))
            for (int c = 0; c < param->out; c++)
                values[param->offset + c] += 2;
    }
}

// In training, rounding flips some ReLUs and maxima, which adds up to 25% of noise to a
// gradient in 16 bits. A fault shows in its scale, which check_device holds closely.
const Case network_cases[] = {
    {"network n, detection", network_n, false, 2e-5, 0.03, calm},
    {"network n, training", network_n, true, 1e-2, 0.35, calm},
    {"network n with CSPDarknet, detection", network_baseline, false, 2e-5, 0.03, calm},
    {"network n with CSPDarknet, training", network_baseline, true, 1e-2, 0.35, calm},
    {"network s, detection", network_s, false, 2e-5, 0.03, calm},
    {"network s, training", network_s, true, 1e-2, 0.35, calm},
};
const int network_case_count = G_N_ELEMENTS(network_cases);

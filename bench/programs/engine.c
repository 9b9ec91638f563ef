// Times a network on random input through the back-end table, and shows where the time goes.
#include "base/order.h"
#include "model/check/trial.h"
#include "model/graph/layers.h"
#include "model/maths/loss.h"
#include "model/score/score.h"
#include "model/session.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

enum { CLASSES = 2, FRUIT = 40 };

static struct {
    char *model, *device;
    int size, batch, repeats;
    gboolean train, fp32, int8, by_op, by_node, untuned, check;
} options = {.size = 640, .batch = 1, .repeats = 5};

static const GOptionEntry entries[] = {
    {"model", 0, 0, G_OPTION_ARG_STRING, &options.model, "n or s (default)", "NAME"},
    {"device", 0, 0, G_OPTION_ARG_STRING, &options.device, "As for cit-train", "NAME"},
    {"size", 0, 0, G_OPTION_ARG_INT, &options.size, "Side of the input", "PX"},
    {"batch", 0, 0, G_OPTION_ARG_INT, &options.batch, "Photos a step", "N"},
    {"repeats", 0, 0, G_OPTION_ARG_INT, &options.repeats, "Timed steps", "N"},
    {"train", 0, 0, G_OPTION_ARG_NONE, &options.train, "Loss, gradients and update too", NULL},
    {"fp32", 0, 0, G_OPTION_ARG_NONE, &options.fp32, "Do not use bf16", NULL},
    {"int8", 0, 0, G_OPTION_ARG_NONE, &options.int8, "Detect in int8, on a CPU", NULL},
    {"by-op", 0, 0, G_OPTION_ARG_NONE, &options.by_op, "Time by operation, on stderr", NULL},
    {"by-node", 0, 0, G_OPTION_ARG_NONE, &options.by_node, "Time by node, on stderr", NULL},
    {"untuned", 0, 0, G_OPTION_ARG_NONE, &options.untuned, "As in a short job on a GPU", NULL},
    {"check", 0, 0, G_OPTION_ARG_NONE, &options.check, "Only compare with the CPU's fp32", NULL},
    {0},
};

// One step as training or detection takes it, with the inputs copied in afresh.
static bool step(const Session *session, const uint8_t *pixels, double *seconds, Error *error)
{
    const Network *net = &session->net;
    Plan *plan = session->plan;
    const Backend *backend = plan->weights->device->backend;
    void *photos = backend->stage(plan, net->photos, error);
    if (!photos)
        return false;
    memcpy(photos, pixels, tensor_bytes(graph_tensor(net->graph, net->photos)));
    if (net->graph->drop != NO_TENSOR) {
        float *drop = backend->stage(plan, net->graph->drop, error);
        for (size_t i = 0; drop && i < tensor_elements(graph_tensor(net->graph, net->graph->drop));
             i++)
            drop[i] = 1;
    }
    if (options.train) {
        TruthRow *truths = backend->stage(plan, net->truths, error);
        Random random = {1};
        for (int i = 0; truths && i < options.batch * FRUIT; i++) {
            const float x = random_uniform(&random, 0, options.size);
            const float y = random_uniform(&random, 0, options.size);
            const float side = random_uniform(&random, 0.03, 0.15) * options.size;
            truths[i] = (TruthRow){{x, y, side, side}, i % CLASSES, TRUTH_TARGET};
        }
    }
    const UpdateStep update = {.rate = 1e-4F, .momentum = 0.9F, .max_gradient_norm = 10};
    if (!(seconds ? backend->profile(plan, seconds, error) : backend->run(plan, error)))
        return false;
    if (options.train)
        return backend->update(plan->weights, &update, error) &&
               backend->fetch(plan, net->loss, error);
    g_autofree int *counts = g_new(int, options.batch);
    return session_candidates(net, plan, DEFAULT_THRESHOLD, counts, error);
}

// Speed does not depend on the ranges, but for their signs.
static void quantise(Graph *graph, int weight_bits)
{
    const size_t count = graph_range_count(graph);
    g_autofree ChannelRange *ranges = g_new(ChannelRange, count);
    for (size_t i = 0; i < count; i++)
        ranges[i] = (ChannelRange){-4, 4};
    graph_quantise(graph, ranges, weight_bits);
}

// Multiply-adds a second: the best run of the kind of convolution that libraries do best.
static bool measure_ceiling(Device *device, double *ceiling, Error *error)
{
    enum { SIDE = 48, CHANNELS = 256, RUNS = 40 };
    g_autoptr(Graph) graph = graph_new(device->activation_type, false);
    const int x = graph_add_activation(graph, options.batch, SIDE, SIDE, CHANNELS);
    const int y = layer_conv(graph, x, "ceiling", (ConvSpec){CHANNELS, .kernel = 3});
    graph_tensor(graph, x)->role = ROLE_INPUT;
    graph_tensor(graph, y)->role = ROLE_OUTPUT;
    graph->worth_tuning = true;
    graph_finish(graph);
    graph_prepare(graph, device->backend->accepts);
    if (options.int8)
        quantise(graph, device->int8_weight_bits);
    g_autoptr(Weights) weights = device->backend->weights_new(device, &graph->layout, false, error);
    Plan *plan = weights ? device->backend->compile(weights, graph, error) : NULL;
    if (!plan)
        return false;
    const int last = graph_node_count(graph) - 1;
    bool ok = true;
    *ceiling = 0;
    for (int run = 0; ok && run < RUNS; run++) {
        double seconds[2] = {0};
        ok = device->backend->profile(plan, seconds, error);
        *ceiling =
            MAX(*ceiling, node_multiply_adds(graph, graph_node(graph, last)) / seconds[last]);
    }
    device->backend->plan_free(plan);
    return ok;
}

static void print_cost(const char *what, double seconds, double multiply_adds, double ceiling)
{
    fprintf(stderr, "%-84s %9.3f ms", what, 1e3 * seconds);
    if (multiply_adds > 0)
        fprintf(stderr, " %7.0f GFLOP/s %4.0f%% of the ceiling", 2e-9 * multiply_adds / seconds,
                100 * multiply_adds / seconds / ceiling);
    fputc('\n', stderr);
}

static bool profile(const Session *session, const uint8_t *pixels, Error *error)
{
    const Graph *graph = session->net.graph;
    g_autofree double *seconds = g_new0(double, graph->nodes->len);
    for (int i = 0; i < options.repeats; i++)
        if (!step(session, pixels, seconds, error))
            return false;
    double ceiling, op_seconds[OP_COUNT] = {0}, op_work[OP_COUNT] = {0}, all = 0, all_work = 0;
    if (!measure_ceiling(session->plan->weights->device, &ceiling, error))
        return false;
    for (int n = 0; n < graph_node_count(graph); n++) {
        const Node *node = graph_node(graph, n);
        op_seconds[node->op] += seconds[n] / options.repeats;
        op_work[node->op] += node_multiply_adds(graph, node);
        const Tensor *t = graph_tensor(graph, node->in[node->in[0] == NO_TENSOR ? IN_DY : 0]);
        g_autofree char *what = g_strdup_printf(
            "%-20s %3dx%-4d %4d %s", op_name(node->op), t->height, t->width, t->channels,
            node->weight == NO_PARAM ? "" : graph_param(graph, node->weight)->name);
        if (options.by_node)
            print_cost(what, seconds[n] / options.repeats, node_multiply_adds(graph, node),
                       ceiling);
    }
    for (Op op = 0; op < OP_COUNT; op++) {
        if (op_seconds[op] > 0)
            print_cost(op_name(op), op_seconds[op], op_work[op], ceiling);
        all += op_seconds[op];
        all_work += op_work[op];
    }
    print_cost("all", all, all_work, ceiling);
    print_cost("all, at the ceiling", all_work / ceiling, all_work, ceiling);
    return true;
}

static bool measure(const Session *session, Error *error)
{
    const Graph *graph = session->net.graph;
    const size_t bytes = tensor_bytes(graph_tensor(graph, session->net.photos));
    g_autofree uint8_t *pixels = g_malloc(bytes);
    Random random = {2};
    for (size_t i = 0; i < bytes; i++)
        pixels[i] = random_below(&random, 256);

    g_autofree double *seconds = g_new(double, options.repeats + 1);
    for (int i = 0; i <= options.repeats; i++) {
        const double start = seconds_now();
        if (!step(session, pixels, NULL, error))
            return false;
        seconds[i] = seconds_now() - start;
    }
    qsort(seconds + 1, options.repeats, sizeof(double),
          doubles_ascending); // the first step warms up
    const double median = seconds[1 + options.repeats / 2];
    double multiply_adds = 0;
    for (int n = 0; n < graph_node_count(graph); n++)
        multiply_adds += node_multiply_adds(graph, graph_node(graph, n));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"device\": \"%s%s\", \"seconds\": %.6f, \"photos_per_second\": %.3f, "
           "\"gflop_per_photo\": %.3f, \"peak_gb\": %.3f}\n",
           device_description(session->plan->weights->device), options.int8 ? " with int8" : "",
           median, options.batch / median, 2e-9 * multiply_adds / options.batch,
           (double)usage.ru_maxrss * 1024e-9);
    return !(options.by_op || options.by_node) || profile(session, pixels, error);
}

static const Architecture *chosen_architecture(void)
{
    return architecture_named(options.model ? options.model : "s");
}

static void describe_chosen(Graph *graph)
{
    describe_network(graph, chosen_architecture(), options.batch, options.size, options.size);
}

// cit-doctor's check of a network, at this size.
static bool check(Device *device, Error *error)
{
    Case sized = *network_cases;
    for (int i = 0; sized.training != (bool)options.train; i++)
        sized = network_cases[i];
    sized.name = "the network";
    sized.describe = describe_chosen;
    g_autoptr(Device) cpu = device_open("cpu", PRECISION_FP32, NULL, error);
    Difference difference;
    if (!cpu || !check_device(&sized, device, cpu, &difference, error))
        return false;
    printf("differs from the CPU's fp32 by %.1e, in the %s\n", difference.error, difference.where);
    return true;
}

static bool bench(Error *error)
{
    NetworkSpec spec = {chosen_architecture(),
                        {CLASSES, .box_gain = 0.05F, .object_gain = 1, .class_gain = 0.0125F}};
    if (!spec.architecture || options.size < 1 || options.size % SIDE_MULTIPLE ||
        options.batch < 1 || options.repeats < 1)
        return fail(error, "wrong options; see --help");
    memcpy(spec.head.anchors, standard_anchors, sizeof standard_anchors);
    g_autoptr(Device) device =
        device_open(options.device, options.fp32 ? PRECISION_FP32 : PRECISION_AUTO, NULL, error);
    if (!device)
        return false;
    if (options.int8 && (options.train || !device->int8_weight_bits))
        return fail(error, "int8 is for detection on a CPU");
    if (options.check)
        return check(device, error);
    g_autofree float *values = agyolo_initial_values(&spec, 0);
    g_autoptr(Graph) params = agyolo_params(&spec);
    g_autoptr(Weights) weights =
        options.train ? device->backend->weights_new(device, &params->layout, true, error)
                      : detection_weights_new(device, &spec, values, error);
    if (!weights ||
        (options.train && !device->backend->write(weights, BUFFER_VALUES, values, error)))
        return false;
    Session session;
    const NetworkShape shape = {options.batch, options.size, options.size,
                                options.train ? FRUIT : 0};
    const Network net = network_prepare(agyolo(&spec, shape, device->activation_type), device);
    if (options.int8)
        quantise(net.graph, device->int8_weight_bits);
    net.graph->worth_tuning = !options.untuned;
    const bool ok = session_start(&session, weights, net, error) && measure(&session, error);
    session_close(&session);
    return ok;
}

int main(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("- time a network");
    g_log_writer_default_set_use_stderr(TRUE);
    g_option_context_add_main_entries(context, entries, NULL);
    Error error = {.message = "wrong options; see --help"};
    if (g_option_context_parse(context, &argc, &argv, NULL) && bench(&error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}

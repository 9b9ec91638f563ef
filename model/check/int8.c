#include "model/check/int8.h"

#include "model/graph/quantise.h"

// Relative errors. One value that rounds to the next byte sends ripples through all that follows.
#define ALLOWED_FROM_REFERENCE 0.02
#define ALLOWED_FROM_FLOATS 0.06

// Sample inputs have few bits, and in their own ranges some would lie just between two bytes.
#define UNTYING_FACTOR 1.0137

static bool within(const Case *check, const char *what, Difference worst, double allowed,
                   Error *error)
{
    return worst.error <= allowed ||
           fail(error, "in \"%s\" %s, the %s is off by %.2g, where %.2g is allowed", check->name,
                what, worst.where, worst.error, allowed);
}

static Trial *single_run(const Case *check, const Device *device)
{
    Trial *trial = trial_new(check, device->activation_type, device->backend->accepts);
    trial->runs = 1;
    return trial;
}

static ChannelRange *checked_ranges(const Case *check, Device *device, Error *error)
{
    g_autoptr(Trial) trial = single_run(check, device);
    const Graph *graph = trial->graph;
    graph_watch_ranges(trial->graph);
    trial->described = (int)graph->tensors->len;
    g_autoptr(Results) found = trial_run_device(trial, device, error);
    g_autoptr(Results) expected = trial_run_reference(trial);
    if (!found || !within(check, "with its ranges", results_difference(expected, found),
                          case_tolerance(check, device->activation_type), error))
        return NULL;

    g_autoptr(Reference) reference = reference_new(graph, trial->values);
    trial_fill_reference(trial, 0, reference);
    reference_run(reference);
    ChannelRange *ranges = g_new0(ChannelRange, graph_range_count(graph));
    for (int n = 0; n < graph_node_count(graph); n++) {
        const Node *node = graph_node(graph, n);
        if (node->op != OP_RANGE)
            continue;
        const size_t count = tensor_elements(graph_tensor(graph, node->out[0]));
        g_autofree float *seen = g_new(float, count);
        for (size_t i = 0; i < count; i++)
            seen[i] = (float)(UNTYING_FACTOR * reference->tensors[node->out[0]][i]);
        ranges_widen(ranges, graph, node, seen);
    }
    return ranges;
}

bool check_int8(const Case *check, Device *device, Difference *difference, Error *error)
{
    g_autofree ChannelRange *ranges = checked_ranges(check, device, error);
    if (!ranges)
        return false;
    g_autoptr(Trial) trial = single_run(check, device);
    g_autoptr(Results) in_floats = trial_run_reference(trial);
    graph_quantise(trial->graph, ranges, device->int8_weight_bits);
    g_autoptr(Results) expected = trial_run_reference(trial);
    g_autoptr(Results) found = trial_run_device(trial, device, error);
    if (!found)
        return false;
    const Difference worst = results_difference(expected, found);
    if (difference)
        *difference = worst;
    return within(check, "in int8", worst, ALLOWED_FROM_REFERENCE, error) &&
           within(check, "in int8 beside floats", results_difference(in_floats, expected),
                  ALLOWED_FROM_FLOATS, error);
}

bool case_has_int8(const Case *check)
{
    return !check->training && g_str_has_suffix(check->name, ", detection");
}

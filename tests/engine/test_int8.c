// int8 against the reference, on each instruction set that this machine can run.
#include "model/check/int8.h"
#include "model/graph/layers.h"
#include "model/session.h"

#include <criterion/criterion.h>

static Error error;

static Device *open_with(const char *kernels, const char *library_limit, Precision precision)
{
    g_setenv("CIT_CPU_KERNELS", kernels, TRUE);
    g_setenv("ONEDNN_MAX_CPU_ISA", library_limit, TRUE);
    Device *device = cpu_backend.open(0, precision, &error);
    if (!device)
        cr_skip_test("%s", error.message);
    return device;
}

static void assert_matches_reference(Device *device)
{
    for (const Case *check = check_cases; check < check_cases + check_case_count; check++)
        if (case_has_int8(check))
            cr_expect(check_int8(check, device, NULL, &error), "%s", error.message);
    for (const Case *check = network_cases; strstr(check->name, "network n"); check++)
        if (case_has_int8(check))
            cr_expect(check_int8(check, device, NULL, &error), "%s", error.message);
    device_close(device);
}

Test(int8, matches_the_reference_with_avx512)
{
    assert_matches_reference(open_with("avx512", "ALL", PRECISION_INT8));
}

Test(int8, matches_the_reference_with_avx2)
{
    assert_matches_reference(open_with("avx2", "AVX2", PRECISION_INT8));
}

Test(int8, matches_the_reference_with_portable_kernels)
{
    assert_matches_reference(open_with("portable", "ALL", PRECISION_INT8));
}

static void one_convolution(Graph *graph)
{
    const int x = graph_add_activation(graph, 1, 4, 4, 64);
    graph_tensor(graph, x)->role = ROLE_INPUT;
    graph_tensor(graph, layer_conv(graph, x, "conv", (ConvSpec){.out = 16}))->role = ROLE_OUTPUT;
}

static void equal_weights(const Graph *graph, float *values)
{
    for (size_t i = 0; i < graph->layout.end[PARAM_WEIGHT]; i++)
        values[i] = 1;
}

// Every weight is the largest, and most inputs are the byte 255.
Test(int8, sums_do_not_saturate_without_vnni)
{
    g_autoptr(Device) device = open_with("avx2", "AVX2", PRECISION_INT8);
    const Case check = {"largest products", one_convolution, .adjust = equal_weights};
    g_autoptr(Trial) trial = trial_new(&check, device->activation_type, cpu_backend.accepts);
    ChannelRange ranges[64 + 16];
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        ranges[i] = (ChannelRange){-1, 0};
    graph_quantise(trial->graph, ranges, device->int8_weight_bits);
    g_autoptr(Results) expected = trial_run_reference(trial);
    g_autoptr(Results) found = trial_run_device(trial, device, &error);
    cr_assert(found, "%s", error.message);
    cr_assert_lt(results_difference(expected, found).error, 1e-3);
}

Test(int8, nearly_all_of_a_network_runs_in_bytes)
{
    g_autoptr(Device) device = device_open("cpu", PRECISION_INT8, NULL, &error);
    for (const char *const *name = (const char *[]){"n", "s", NULL}; *name; name++) {
        const NetworkSpec spec = {architecture_named(*name), {.classes = 2}};
        g_autoptr(Graph) graph =
            network_prepare(agyolo(&spec, (NetworkShape){1, 320, 256, 0}, TYPE_F32), device).graph;
        g_autofree ChannelRange *ranges = g_new0(ChannelRange, graph_range_count(graph));
        graph_quantise(graph, ranges, 8);
        double work[2] = {0};
        for (int n = 0; n < graph_node_count(graph); n++) {
            const Node *node = graph_node(graph, n);
            if (node->op == OP_CONV)
                work[graph_tensor(graph, node->in[0])->type == TYPE_Q8] +=
                    node_multiply_adds(graph, node);
        }
        cr_assert_gt(work[true], 20 * work[false], "%s", *name);
    }
}

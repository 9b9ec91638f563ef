// The whole networks on the CPU against the reference.
#include "model/check/trial.h"

#include <criterion/criterion.h>

// One run is enough here, and `s` is slow in the reference.
static void assert_matches_reference(const Case *check, Precision precision)
{
    Error error;
    g_autoptr(Device) device = device_open("cpu", precision, NULL, &error);
    g_autoptr(Trial) trial = trial_new(check, device->activation_type, cpu_backend.accepts);
    trial->runs = 1;
    g_autoptr(Results) found = trial_run_device(trial, device, &error);
    cr_assert(found, "%s", error.message);
    g_autoptr(Results) expected = trial_run_reference(trial);
    const Difference worst = results_difference(expected, found);
    cr_expect(difference_check(check, device->activation_type, &worst, "reference", &error), "%s",
              error.message);
}

Test(networks, match_the_reference_in_fp32)
{
    for (int i = 0; i < network_case_count; i++)
        assert_matches_reference(&network_cases[i], PRECISION_FP32);
}

Test(networks, n_matches_the_reference_in_the_fastest_precision)
{
    for (const Case *check = network_cases; strstr(check->name, "network n"); check++)
        assert_matches_reference(check, PRECISION_AUTO);
}

Test(networks, gradients_that_are_a_tenth_too_large_fail_in_16_bits)
{
    const Case *check = &network_cases[1];
    cr_assert(check->training);
    Error error;
    g_autoptr(Device) device = device_open("cpu", PRECISION_AUTO, NULL, &error);
    g_autoptr(Trial) trial = trial_new(check, device->activation_type, cpu_backend.accepts);
    g_autoptr(Results) expected = trial_run_device(trial, device, &error);
    trial->graph->head.box_gain *= 1.1F;
    trial->graph->head.object_gain *= 1.1F;
    trial->graph->head.class_gain *= 1.1F;
    g_autoptr(Results) found = trial_run_device(trial, device, &error);
    const Difference worst = results_difference(expected, found);
    cr_assert_not(difference_check(check, TYPE_BF16, &worst, "reference", &error));
    cr_assert(strstr(error.message, "in scale"), "%s", error.message);
}

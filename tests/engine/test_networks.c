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
    cr_expect_leq(worst.error, case_tolerance(check, device->activation_type),
                  "%s: %s is off by %g", check->name, worst.where, worst.error);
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

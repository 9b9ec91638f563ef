// The CUDA back end's host code and kernels, run on the harness against the reference.
#include "model/check/optimiser.h"
#include "model/check/trial.h"
#include "tests/cuda/harness_device.h"

TestSuite(cuda_kernels, .init = harness_enter, .fini = sandbox_leave);

static void assert_matches_reference(int capability, Precision precision, TensorType type)
{
    g_autoptr(Device) device = harness_open(capability, precision);
    cr_assert_eq(device->activation_type, type);
    Error error;
    for (int i = 0; i < check_case_count; i++)
        cr_expect(check_device(&check_cases[i], device, NULL, NULL, &error), "%s", error.message);
    cr_expect(check_optimiser(device, &error), "%s", error.message);
}

Test(cuda_kernels, match_the_reference_in_fp32)
{
    assert_matches_reference(86, PRECISION_FP32, TYPE_F32);
    const Standin *standin = harness_load(NULL);
    cr_assert(standin->fused_runs > 0 && standin->onto_runs > 0);
}

Test(cuda_kernels, match_the_reference_in_bf16)
{
    assert_matches_reference(90, PRECISION_AUTO, TYPE_BF16);
}

Test(cuda_kernels, match_the_reference_in_fp16_on_turing)
{
    assert_matches_reference(75, PRECISION_AUTO, TYPE_F16);
}

static void assert_epilogues_survive(Fault fault)
{
    harness_load(NULL)->fault = fault;
    g_autoptr(Device) device = harness_open(86, PRECISION_FP32);
    Error error;
    cr_assert(check_device(check_case("convolution epilogues"), device, NULL, NULL, &error), "%s",
              error.message);
    cr_assert(
        check_device(check_case("convolution epilogues, detection"), device, NULL, NULL, &error),
        "%s", error.message);
}

Test(cuda_kernels, finish_convolutions_that_cudnn_cannot_fuse)
{
    assert_epilogues_survive(FAULT_NO_FUSION);
    cr_assert_eq(harness_load(NULL)->fused_runs, 0);
}

Test(cuda_kernels, take_over_from_a_fused_engine_that_is_wrong)
{
    assert_epilogues_survive(FAULT_WRONG_FUSION);
    cr_assert_gt(harness_load(NULL)->fused_runs, 0);
}

Test(cuda_kernels, run_the_whole_network_n_as_the_cpu_does)
{
    g_autoptr(Device) device = harness_open(86, PRECISION_FP32);
    Error error;
    g_autoptr(Device) cpu = device_open("cpu", PRECISION_FP32, NULL, &error);
    for (const Case *check = network_cases; strstr(check->name, "network n"); check++)
        cr_expect(check_device(check, device, cpu, NULL, &error), "%s", error.message);
}

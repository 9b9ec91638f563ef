// The CPU back end against the reference, with each set of kernels that this machine can run.
#include "model/check/optimiser.h"
#include "model/check/trial.h"

#include <criterion/criterion.h>
#include <omp.h>

static bool must_run(const char *kernels, Precision precision)
{
    g_autofree char *flags = NULL;
    cr_assert(g_file_get_contents("/proc/cpuinfo", &flags, NULL, NULL));
    if (g_str_equal(kernels, "avx512"))
        return strstr(flags, precision == PRECISION_BF16 ? " avx512_bf16" : " avx512vl");
    return precision == PRECISION_FP32 &&
           (g_str_equal(kernels, "portable") || strstr(flags, " avx2"));
}

static void assert_matches_reference(const char *kernels, Precision precision)
{
    g_setenv("CIT_CPU_KERNELS", kernels, TRUE);
    Error error;
    Device *device = cpu_backend.open(0, precision, &error);
    if (!device) {
        cr_assert(error.kind == ERROR_MACHINE && !must_run(kernels, precision), "%s",
                  error.message);
        cr_skip_test("%s", error.message);
    }
    for (int i = 0; i < check_case_count; i++)
        cr_expect(check_device(&check_cases[i], device, NULL, NULL, &error), "%s", error.message);
    cr_expect(check_optimiser(device, &error), "%s", error.message);
    cpu_backend.close(device);
}

#define KERNEL_TESTS(kernels)                                                                      \
    Test(cpu, kernels##_matches_the_reference_in_fp32)                                             \
    {                                                                                              \
        assert_matches_reference(#kernels, PRECISION_FP32);                                        \
    }                                                                                              \
    Test(cpu, kernels##_matches_the_reference_in_bf16)                                             \
    {                                                                                              \
        assert_matches_reference(#kernels, PRECISION_BF16);                                        \
    }

KERNEL_TESTS(avx512)
KERNEL_TESTS(avx2)
KERNEL_TESTS(portable)

// A batch of 2 is then shared out with a thread to spare, and one of 1 is left to oneDNN's threads.
Test(cpu, three_threads_match_the_reference)
{
    omp_set_num_threads(3);
    assert_matches_reference("portable", PRECISION_FP32);
}

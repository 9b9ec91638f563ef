// --device and cit-doctor, through the commands.
#include "tests/cuda/harness_device.h"

TestSuite(cuda_choice, .init = harness_enter, .fini = sandbox_leave);

Test(cuda_choice, the_doctor_checks_the_cpu_and_says_why_there_is_no_gpu)
{
    const Outcome outcome = shell_ok("CUDA_VISIBLE_DEVICES= ASAN_OPTIONS=protect_shadow_gap=0 "
                                     "cit-doctor --only pooling --verbose");
    assert_contains(outcome.out, "oneDNN");
    assert_contains(outcome.out, "ok      max pooling");
    assert_contains(outcome.out, "cuda: not available: ");
    assert_contains(shell_ok("cit-doctor --device CPU --only optimiser --json").out,
                    "\"optimiser\", \"ok\": true");
    cr_assert_eq(shell("cit-doctor --device cpu --only nothing-of-the-kind").status, 2);
}

Test(cuda_choice, a_program_without_the_back_end_says_so)
{
    const Outcome outcome =
        shell("mkdir bin && cp \"$CIT_BIN/cit\" bin/ && bin/cit doctor --device cuda");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.out, "built without CUDA");
}

Test(cuda_choice, wrong_names_are_wrong_usage)
{
    const char *const names[] = {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda0", "cuda:99999999999",
                                 ""};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Error error;
        cr_assert_null(device_open(names[i], PRECISION_AUTO, NULL, &error), "%s", names[i]);
        cr_assert_eq(error.kind, ERROR_USAGE);
    }
    cr_assert_eq(shell("cit-doctor --device gpu").status, 2);
}

Test(cuda_choice, the_doctor_names_what_a_gpu_gets_wrong)
{
    harness_install();
    assert_contains(shell_ok("bin/cit doctor --device cuda:0 --only grouped").out,
                    "cuda:0: Stand-in, bf16");
    const Outcome wrong =
        shell("STANDIN_FAULT=%d bin/cit doctor --only grouped", FAULT_WRONG_CONVOLUTION);
    cr_assert_eq(wrong.status, 1);
    assert_contains(wrong.out, "FAILED  in \"grouped convolutions\"");
}

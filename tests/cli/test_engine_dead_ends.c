// cit-doctor and --device, used wrongly.
#include "tests/support/sandbox.h"

TestSuite(engine_dead_ends, .init = sandbox_enter, .fini = sandbox_leave);

Test(engine_dead_ends, wrong_usage_is_refused_before_any_check)
{
    const struct {
        const char *options, *words;
    } cases[] = {
        {"--device gpu", "auto, cpu, cuda or cuda:N"},
        {"--only optimizer", "--verbose lists them"},
        {"--only network", "add --networks"},
        {"--only int8 --device cuda", "only the CPU has int8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Outcome outcome = shell("cit-doctor %s", cases[i].options);
        cr_assert_eq(outcome.status, 2, "%s", cases[i].options);
        assert_contains(outcome.err, cases[i].words);
        cr_assert_str_empty(outcome.out);
    }
}

Test(engine_dead_ends, any_name_that_verbose_lists_picks_its_check)
{
    const Outcome outcome =
        shell_ok("cit-doctor --device cpu --verbose --only 'epilogues, detection in int8'");
    assert_contains(outcome.out, "ok      convolution epilogues, detection in int8");
    assert_contains(outcome.out, "passed: 1,");
}

Test(engine_dead_ends, a_program_without_the_gpu_back_end_says_so)
{
    shell_ok("mkdir bin && cp \"$CIT_BIN/cit\" bin/ && cit-synth photos --count 1 --size 64");
    const Outcome doctor = shell("bin/cit doctor --device cuda");
    cr_assert_eq(doctor.status, 1);
    assert_contains(doctor.out, "built without CUDA");
    const Outcome detect = shell("bin/cit detect photos --device cuda");
    cr_assert_eq(detect.status, 1);
    assert_contains(detect.err, "--device cpu");
}

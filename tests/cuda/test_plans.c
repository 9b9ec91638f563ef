// The real cuDNN has a plan for every convolution of every network, on cards that are described.
#include "tests/cuda/harness_device.h"

#include <jansson.h>

TestSuite(cuda_plans, .init = harness_enter, .fini = sandbox_leave);

// cuDNN keeps memory of its own until the program ends. Libraries in the sandbox come first.
static Outcome plan_for(const char *card, const char *type)
{
    g_autofree char *planner = harness_file("planner"), *driver = harness_file("driver");
    return shell("ASAN_OPTIONS=detect_leaks=0 LD_LIBRARY_PATH=\"$PWD\":'%s' '%s' '%s/%s.json' %s",
                 driver, planner, source_path("tests/cuda/cards"), card, type);
}

static void assert_planned(const char *card, const char *type)
{
    const Outcome outcome = plan_for(card, type);
    if (strstr(outcome.err, "too old"))
        cr_skip_test("%s", outcome.err);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    json_auto_t *tally = json_loads(outcome.out, 0, NULL);
    int planned, with_epilogue, built, compiled;
    cr_assert_eq(json_unpack(tally, "{si si si si}", "planned", &planned, "with_epilogue",
                             &with_epilogue, "fused_built", &built, "compiled", &compiled),
                 0);
    cr_assert_gt(planned, 200);
    cr_assert_gt(built, with_epilogue / 2);
    cr_assert_geq(compiled, 2);
}

Test(cuda_plans, exist_for_an_h100)
{
    assert_planned("h100", "bf16");
}

Test(cuda_plans, exist_for_an_rtx_3090)
{
    assert_planned("rtx3090", "bf16");
}

Test(cuda_plans, exist_for_an_rtx_4090)
{
    assert_planned("rtx4090", "bf16");
}

Test(cuda_plans, exist_for_an_rtx_5090)
{
    assert_planned("rtx5090", "bf16");
}

Test(cuda_plans, exist_for_a_t4_in_fp16)
{
    assert_planned("t4", "fp16");
}

// cuDNN itself would end the process, or say only that it has no engine.
Test(cuda_plans, a_library_that_cudnn_needs_and_cannot_load_is_named_with_the_remedy)
{
    shell_ok("touch libcublasLt.so libcublasLt.so.12 libcublasLt.so.13 libcublasLt.so.14");
    const Outcome outcome = plan_for("h100", "bf16");
    cr_assert_eq(outcome.status, 1, "%s", outcome.err);
    assert_contains(outcome.err, "install cuBLAS for CUDA 1");
    const char *const parts[] = {"heuristic", "engines_runtime_compiled", "engines_precompiled",
                                 "graph"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        shell_ok("touch libcudnn_%s.so libcudnn_%s.so.9", parts[i], parts[i]);
        const Outcome without = plan_for("h100", "bf16");
        cr_assert_eq(without.status, 1, "%s", without.err);
        assert_contains(without.err, parts[i]);
        assert_contains(without.err, "install the whole of cuDNN 9");
    }
}

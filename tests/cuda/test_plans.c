// The real cuDNN has a plan for every convolution of every network, on cards that are described.
#include "tests/cuda/harness_device.h"

#include <jansson.h>

TestSuite(cuda_plans, .init = harness_enter, .fini = sandbox_leave);

static void assert_planned(const char *card, const char *type)
{
    g_autofree char *planner = harness_file("planner"), *stub = harness_file("stub");
    // cuDNN keeps memory of its own until the program ends.
    const Outcome outcome =
        shell("ASAN_OPTIONS=detect_leaks=0 LD_LIBRARY_PATH='%s' '%s' '%s/%s.json' %s", stub,
              planner, source_path("tests/cuda/cards"), card, type);
    if (strstr(outcome.err, "too old"))
        cr_skip_test("%s", outcome.err);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    json_auto_t *tally = json_loads(outcome.out, 0, NULL);
    int planned, with_epilogue, built, offered;
    cr_assert_eq(json_unpack(tally, "{si si si si}", "planned", &planned, "with_epilogue",
                             &with_epilogue, "fused_built", &built, "fused_offered", &offered),
                 0);
    cr_assert_gt(planned, 200);
    cr_assert_gt(built, with_epilogue / 2);
    cr_assert_gt(offered, 0);
}

Test(cuda_plans, exist_for_an_h100)
{
    assert_planned("h100", "bf16");
}

Test(cuda_plans, exist_for_an_rtx_3090)
{
    assert_planned("rtx3090", "bf16");
}

Test(cuda_plans, exist_for_a_t4_in_fp16)
{
    assert_planned("t4", "fp16");
}

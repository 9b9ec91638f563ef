// What nvcc reported of each kernel, for each architecture that was built.
#include "tests/cuda/harness_device.h"

TestSuite(cuda_resources, .init = harness_enter, .fini = sandbox_leave);

// Registers: two of attention's blocks still fit a multiprocessor. Shared memory: what every card
// gives a block. Stack: more means that an array or spilt registers have gone to slow memory.
enum { MOST_REGISTERS = 168, MOST_SHARED_BYTES = 48 << 10, MOST_STACK_BYTES = 32 };

// Returns how many figures the pattern finds.
static int assert_at_most(const char *report, const char *pattern, int limit)
{
    g_autofree char *of_kernel =
        g_strconcat("(?s)entry function (?<kernel>\\S+ for \\S+)",
                    "((?!entry function).)*?\\b(?<figure>\\d+) ", pattern, NULL);
    g_autoptr(GRegex) regex = g_regex_new(of_kernel, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int found = 0;
    for (g_regex_match(regex, report, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL), found++) {
        g_autofree char *kernel = g_match_info_fetch_named(match, "kernel");
        g_autofree char *figure = g_match_info_fetch_named(match, "figure");
        cr_expect_leq(g_ascii_strtoll(figure, NULL, 10), limit, "%s: %s %s", kernel, figure,
                      pattern);
    }
    return found;
}

Test(cuda_resources, every_kernel_keeps_within_its_registers_shared_memory_and_stack)
{
    g_free(harness_file("")); // skips the test where nothing was built
    const char *report = shell_ok("cat \"$CIT_DEVICE_CODE\"/*.usage").out;
    const int kernels = assert_at_most(report, "registers", MOST_REGISTERS);
    cr_assert_gt(kernels, 100);
    cr_assert_eq(assert_at_most(report, "bytes stack frame", MOST_STACK_BYTES), kernels);
    cr_assert_gt(assert_at_most(report, "bytes smem", MOST_SHARED_BYTES), 10);
}

// The model that is built into cit.
#include "tests/support/json_output.h"

#include <glib/gstdio.h>

TestSuite(starter, .init = sandbox_enter, .fini = sandbox_leave);

Test(starter, is_under_five_megabytes)
{
    GStatBuf file;
    cr_assert_eq(g_stat(source_path("model/starter/weights.safetensors"), &file), 0);
    cr_assert_lt(file.st_size, 5000000);
}

static double map50_after(const char *options)
{
    shell_ok("cit-train --size 192 --batch 2 --epochs 2 %s", options);
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --split val --json"));
    return number_at(scores, "map50");
}

Test(starter, gives_training_a_head_start_on_other_classes)
{
    shell_ok("cit-synth p --count 20 --size 192 --seed 77 && cit-ingest p");
    cr_assert_gt(map50_after(""), 0.3);
    cr_assert_gt(map50_after("--no-gcfm"), 0.3);
    cr_assert_lt(map50_after("--weights none"), 0.1);
}

Test(starter, is_named_when_it_is_used_and_left_out_of_other_networks)
{
    shell_ok("cit-synth p --count 8 --size 64 && cit-ingest p");
    const Outcome other = shell_ok("cit-train --size 64 --epochs 1 --backbone cspdarknet");
    assert_contains(other.err, "from scratch");
    cr_assert_null(strstr(other.err, "starter"), "%s", other.err);
    assert_contains(shell_ok("cit-train --size 64 --epochs 1").err, "starter model");
    cr_assert_null(strstr(shell_ok("cit-detect p").err, "starter"));
}

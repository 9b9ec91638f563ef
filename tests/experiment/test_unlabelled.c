// Which unlabelled photos a run learns from, and what is said of them.
#include "tests/support/json_output.h"
#include "tests/support/signals.h"

#define TRAIN "cit-train --size 128 --batch 2 --epochs 6 --json"

// Tree b is in train and trees c and d in val and test. Each has two unlabelled photos, and tree e
// has only those. One more is a copy of a test photo under another name.
static void make_dataset(void)
{
    sandbox_enter();
    g_setenv("OMP_NUM_THREADS", "1", TRUE);
    shell_ok("cit-synth s --count 24 --size 192 --seed 5 && mkdir p lists && i=0 && "
             "for name in b_1 b_2 b_3 b_4 b_5 b_6 b_7 b_8 c_1 c_2 c_3 c_4 d_1 d_2 d_3 d_4 "
             "b_u1 b_u2 c_u1 c_u2 d_u1 d_u2 e_u1 e_u2; do "
             "set -- s/*.jpg; mv $1 p/$name.jpg; mv ${1%%.jpg}.xml p/$name.xml; done && "
             "sed -i s/unripe/ripe/ p/*.xml && mkdir later && mv p/*_u?.xml later && { cat "
             "p/d_1.jpg; echo; } > p/f_u1.jpg && "
             "ls p | sed -n 's/\\.xml//p' > all && grep b_ all > lists/train.txt && "
             "grep c_ all > lists/val.txt && grep d_ all > lists/test.txt && "
             "cit-ingest p && cit-split --from lists --group-by '^[^_]+'");
}

TestSuite(unlabelled, .init = make_dataset, .fini = sandbox_leave);

Test(unlabelled, those_in_a_group_with_val_or_test_are_never_used)
{
    const Outcome trained = shell_ok(TRAIN);
    assert_contains(trained.err, "of the 4 unlabelled photos");
    g_autoptr(json_t) run = parsed(trained);
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --json"));
    cr_assert_gt(number_at(run, "pseudo_labelled"), 0);
    cr_assert_eq(number_at(scores, "pseudo_labelled"), number_at(run, "pseudo_labelled"));
    cr_assert_eq(number_at(scores, "photos"), 4);
    cr_assert_eq(number_at(scores, "grouped_with_train"), 0);
    assert_contains(shell_ok("cit-report").out, "Self-trained: ");

    // Labelled later, they are no fair test of these weights.
    shell_ok("mkdir other && cp p/*_u?.jpg later/*.xml other && rm other/f_u1.jpg && "
             "cit-ingest other --db other.db");
    g_autoptr(json_t) elsewhere = parsed(shell_ok(
        "cit-eval --db other.db --split all --weights runs/run-1/last.safetensors --json"));
    cr_assert_eq(number_at(elsewhere, "leaked"), number_at(run, "pseudo_labelled"));
}

Test(unlabelled, the_option_keeps_a_run_to_its_labels)
{
    g_autoptr(json_t) run = parsed(shell_ok(TRAIN " --no-self-training"));
    cr_assert_eq(number_at(run, "pseudo_labelled"), 0);
    cr_assert_null(strstr(shell_ok("cit-report").out, "Self-trained"));
}

Test(unlabelled, a_resumed_run_bars_them_by_its_own_split)
{
    FILE *messages = NULL;
    char rest[4096];
    const GPid child = start_until(TRAIN " >/dev/null", "Model n", &messages);
    cr_assert_eq(end_with(child, SIGINT, messages, rest), 130, "%s", rest);
    shell_ok("cit-split --new --from lists --group-by '^.*'");
    assert_contains(shell_ok("cit-train --resume").err, "the 4 unlabelled photos");
}

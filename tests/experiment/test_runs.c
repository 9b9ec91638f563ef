// cit-runs, a run's folder, its settings, and which run is current.
#include "base/version.h"
#include "tests/support/json_output.h"
#include "tests/support/signals.h"

#define TINY "cit-train --device cpu --size 64 --batch 4 --epochs 1"

static void make_dataset(void)
{
    sandbox_enter();
    g_setenv("OMP_NUM_THREADS", "1", TRUE);
    shell_ok("cit-synth p --count 12 --size 128 && cit-ingest p && cit-split --ratio 1:1:1");
}

TestSuite(runs, .init = make_dataset, .fini = sandbox_leave);

static json_t *line_with(const char *words)
{
    return parsed(shell_ok("cit-runs --json | grep '%s'", words));
}

static void assert_current(const char *name)
{
    g_autoptr(json_t) line = line_with("\"current\": true");
    cr_assert_str_eq(text_at(line, "name"), name);
}

Test(runs, are_listed_chosen_and_removed)
{
    assert_contains(shell_ok("cit-runs").out, "no current run");
    shell_ok(TINY " --weights none && " TINY " --weights runs/run-1/best.safetensors");
    assert_current("run-2");
    g_autoptr(json_t) second = line_with("\"name\": \"run-2\"");
    cr_assert_str_eq(text_at(second, "started_from"), "runs/run-1/best.safetensors");
    cr_assert_geq(number_at(second, "val_map50"), 0);

    shell_ok("cit-runs --use RUN-1");
    assert_contains(shell_ok(TINY " --weights none").err, "run-1 stays the current run, as you");
    assert_contains(shell_ok("cit-eval").out, "Run run-1");
    shell_ok("cit-runs --auto");
    assert_current("run-3");

    assert_contains(shell("rm -r runs/run-3 && cit-detect p").err, "`cit-runs --remove run-3`");
    assert_contains(shell_ok("cit-runs").out, "lost");
    shell_ok("cit-runs --remove run-3 && cit-detect p/scene0001.jpg");
    assert_current("run-2");

    shell_ok("echo mine >runs/run-1/notes && cit-runs --use run-1 && cit-runs --remove run-1");
    cr_assert_str_eq(shell_ok("ls -A runs/run-1").out, "notes\n");
    assert_current("run-2");
}

Test(runs, a_users_files_outlive_resuming_and_removal)
{
#define MINE "best.safetensors.BACKUP job.sh mine settings.yaml.260105 slurm-7_1.out"
    shell_ok(TINY " --weights none --name a --out runs/a/mine && cd runs/a && touch " MINE
                  " last.safetensors.cit-draft.X1Y2Z3");
    shell_ok("cit-train --resume --name a && cit-runs --remove a");
    cr_assert_str_eq(shell_ok("echo $(ls -A runs/a)").out, MINE "\n");
}

Test(runs, one_in_training_is_neither_removed_nor_made_current)
{
    FILE *messages = NULL;
    char rest[4096];
    const GPid child = start_until(TINY "000 --name a", "Model n", &messages);
    const Outcome listed = shell("cit-runs"), removed = shell("cit-runs --remove a");
    cr_assert_eq(end_with(child, SIGTERM, messages, rest), 130, "%s", rest);
    assert_contains(listed.out, "training");
    assert_contains(removed.err, "being trained");
    assert_contains(shell("cit-runs --use a").err, "has not finished");
    assert_contains(shell_ok("cit-runs").out, "stopped");
}

Test(runs, a_worse_one_says_so_and_names_the_way_back)
{
    shell_ok("cit-ingest --rename-class unripe=ripe");
    const Outcome good = shell_ok("cit-train --size 256 --epochs 1 --lr 1e-6 --name good");
    cr_assert_null(strstr(good.err, "worse than the current"), "%s", good.err);
    const Outcome bad = shell_ok(TINY " --weights runs/good/best.safetensors --lr 1 --name bad");
    assert_contains(bad.err, "worse than the weights that it began from");
    assert_contains(bad.err, "worse than the current run, good");
    assert_contains(bad.err, "`cit-runs --use good` goes back");
    assert_current("bad");
    shell_ok("cit-runs --use good");
    assert_contains(shell_ok(TINY " --name next").out, "The current run is still good");
    shell_ok("cit-runs --remove good");
    assert_current("next");
}

Test(runs, the_json_of_a_training_says_whether_it_finished)
{
    g_autoptr(json_t) outcome = parsed(shell_ok(TINY " --json"));
    cr_assert(json_is_true(json_object_get(outcome, "finished")));
    cr_assert_str_eq(text_at(json_object_get(outcome, "against_start"), "name"), "starter");
    cr_assert(json_is_null(json_object_get(outcome, "against_current")));
    cr_assert_null(json_object_get(outcome, ""));
}

Test(runs, the_closing_comparison_keeps_to_the_minutes)
{
    shell_ok(
        "cit-synth q --count 8 --size 128 --seed 9 && cit-ingest q && cit-split --new --counts "
        "4:12:4 && " TINY " --weights none");
    for (int timed = 0; timed < 2; timed++) {
        g_autoptr(json_t) outcome =
            parsed(shell_ok(TINY " --json %s", timed ? "--minutes 0.001" : ""));
        const double photos = number_at(json_object_get(outcome, "against_current"), "photos");
        cr_assert(timed ? photos < 12 : photos == 12, "%g", photos);
    }
}

Test(runs, the_starter_is_scored_compared_and_chosen_by_name)
{
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --run starter --json"));
    cr_assert_str_eq(text_at(scores, "run"), "starter");
    cr_assert_gt(number_at(scores, "map50"), 0.1);
    shell_ok(TINY " --weights none");
    g_autoptr(json_t) table = parsed(shell_ok("cit-report --compare starter run-1 --json"));
    const json_t *row = json_array_get(json_object_get(table, "rows"), 0);
    cr_assert_float_eq(number_at(row, "map50"), number_at(scores, "map50"), 1e-6);

    shell_ok("cit-report --compare starter run-1 | grep -Ex 'starter +built-in .* -'");

    const char *found = shell_ok("cit-detect p/scene0001.jpg --run starter --json --db cit.db").out;
    assert_contains(found, "\"fruit\"");
    cr_assert_str_eq(
        shell_ok("cit-runs --use starter >&2 && cit-detect p/scene0001.jpg --json").out, found);
    assert_current("starter");
    shell_ok("cit-status && cit-report --by class --html r.html");
}

Test(runs, the_folder_explains_itself_and_its_settings_train_it_again)
{
    shell_ok(TINY " --epochs 2 --zoom 0.1 --name a");
    const char *settings = shell_ok("cat runs/a/settings.yaml").out;
    assert_contains(settings, CIT_VERSION);
    assert_contains(settings, "\nlr: 0.001\n");
    assert_contains(settings, "\nzoom: 0.1\n");
    assert_contains(shell_ok("cat runs/a/log.txt").out, "epoch   2");
    cr_assert_str_eq(shell_ok("cut -d, -f1 runs/a/curves.csv | tr -d '\\r'").out, "epoch\n1\n2\n");
    shell_ok("cit-train --settings runs/a/settings.yaml --name b && cmp runs/[ab]/best.*");
    shell_ok("cit-train --settings runs/a/settings.yaml --name a --resume");
    assert_contains(shell("cit-train --resume --name a --zoom 0.2").err, "this zoom");

    write_text("mine.yaml", "\xEF\xBB\xBF# mine\r\nLR: 2E-3\r\n\r\nWeight_Decay: '0,1'\r\n"
                            "optimizer: AdamW\r\nflip: False\r\nminutes: 5\r\n");
    shell_ok(TINY " --settings mine.yaml --name c");
    g_autoptr(json_t) line = line_with("\"name\": \"c\"");
    const json_t *used = json_object_get(line, "settings");
    cr_assert(number_at(used, "lr") == 0.002 && number_at(used, "weight_decay") == 0.1);
    cr_assert_str_eq(text_at(used, "optimiser"), "adamw");
    cr_assert(json_is_false(json_object_get(used, "flip")) && isnan(number_at(used, "minutes")));
}

Test(runs, without_mosaics_not_even_the_first_batch_has_one)
{
    shell_ok(TINY " --mosaic 0 --name a && " TINY " --mosaic 0.001 --name b");
    cr_assert_eq(shell("cmp runs/[ab]/best.*").status, 1);
}

Test(runs, those_of_0_1_0_keep_their_settings_and_scores)
{
    shell_ok("rm -r * && cp -r '%s'/. .", source_path("tests/stored/0.1.0"));
    g_autoptr(json_t) line = line_with("\"name\": \"finished\"");
    const json_t *settings = json_object_get(line, "settings");
    cr_assert_str_eq(text_at(line, "cit"), "0.1.0");
    cr_assert(g_str_has_prefix(text_at(line, "device"), "CPU"));
    cr_assert(number_at(line, "best_epoch") > 0 && number_at(line, "val_map50") > 0);
    cr_assert(number_at(settings, "size") >= 64 && number_at(settings, "batch") > 0);
    cr_assert_eq(number_at(settings, "epochs"), number_at(line, "epochs"));
}

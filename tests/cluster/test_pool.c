// A study in several workers on this machine. `make test-slurm` has the tests that need Slurm.
#include "experiment/cluster/pool.h"
#include "tests/support/json_output.h"
#include "tests/support/signals.h"

#define STUDY "cit-study repeats --size 64 --batch 4 "

static void make_dataset(void)
{
    sandbox_enter();
    g_setenv("OMP_NUM_THREADS", "1", TRUE);
    shell_ok("cit-synth p --count 12 --size 64 && cit-ingest p && cit-split --ratio 1:1:1");
}

TestSuite(pool, .init = make_dataset, .fini = sandbox_leave);

static void assert_same_weights(void)
{
    shell_ok(
        "for run in runs/alone-*; do cmp $run/best.* runs/shared-${run#*-}/best.* || exit; done");
}

Test(pool, workers_give_the_weights_of_one_process_and_do_without_a_missing_device)
{
    // From another folder, with a region to ignore, a difficult fruit and a name that is no UTF-8.
    shell_ok("sed -i '0,/<name>[a-z]*/s//<name>ignore/' p/*[0-6].xml"
             " && sed -i '0,/<difficult>0/s//<difficult>1/' p/*[7-9].xml"
             " && mv p \"$(printf 'p\\351 %%41')\" && cit-ingest p* && mkdir a && cp '%s' a/start",
             source_path("model/starter/weights.safetensors"));
#define FROM_A "cd a && " STUDY "--db ../cit.db --weights start --epochs 2 --csv "
    const Outcome alone = shell_ok(FROM_A "--name alone --device cpu");
    const Outcome shared = shell_ok(FROM_A "--name shared --device cpu,cuda:99,cpu");
    assert_contains(shared.err, "Going on without cuda:99");
    assert_same_weights();
    cr_assert_str_eq(shared.out, alone.out);
    assert_contains(shell(STUDY "--device cuda:98,cuda:99").err, "none of the devices");
}

Test(pool, goes_on_after_ctrl_c_and_after_a_kill)
{
#define SHARED STUDY "--seeds 2 --epochs 20 --name shared --device cpu --jobs 2"
    shell_ok(STUDY "--seeds 2 --epochs 20 --name alone --device cpu");
    FILE *messages = NULL;
    char rest[4096];
    GPid child = start_until(SHARED, "seed1 is training", &messages);
    cr_assert_eq(end_with(child, SIGINT, messages, rest), 130, "%s", rest);
    shell_ok("test -s runs/shared-all-seed1/last.safetensors");
    assert_contains(shell_ok("cit-study --name shared --status").out, "stopped");
    // The workers hold the pipe, so this returns once they have saved too.
    child = start_until(SHARED, "seed1 is training", &messages);
    cr_assert_eq(end_with(child, SIGKILL, messages, rest), 128 + SIGKILL, "%s", rest);
    shell_ok(SHARED);
    assert_same_weights();
}

Test(pool, a_run_that_fails_does_not_stop_the_others)
{
    for (int jobs = 1; jobs <= 2; jobs++) {
        FILE *messages = NULL;
        char rest[4096];
        const GPid child =
            start_until(STUDY "--epochs 5 --name s --device cpu", "run 1 of", &messages);
        end_with(child, SIGKILL, messages, rest);
        write_text("runs/s-all/last.safetensors", "junk");
        const Outcome outcome = shell("cit-study --name s --device cpu --jobs %d", jobs);
        cr_assert_eq(outcome.status, 1);
        assert_contains(outcome.err, "Run s-all failed: runs/s-all/last.safetensors");
        assert_contains(outcome.err, "Finished: 2 of 3");
        g_autoptr(json_t) table =
            parsed(shell_ok("cit-runs --remove s-all >&2 && cit-study --name s --json"));
        cr_assert_eq(number_at(json_array_get(json_object_get(table, "rows"), 0), "runs"), 2);
        shell_ok("cit-runs --remove s");
    }
}

Test(pool, jobs_take_the_devices_in_turn)
{
    g_auto(GStrv) devices = pool_devices("cuda:0, cuda:2", 3);
    cr_assert(g_strv_equal((const char *const *)devices,
                           (const char *[]){"cuda:0", "cuda:2", "cuda:0", NULL}));
}

Test(pool, without_slurm_it_says_so_before_storing_anything)
{
    const Outcome outcome = shell("PATH=$CIT_BIN " STUDY "--slurm -- --gpus=1");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "Slurm is missing here");
    cr_assert_str_empty(shell_ok("cit-runs --json").out);
    assert_contains(shell(STUDY "--slurm -- --array=1-2").err, "makes the job array itself");
    assert_contains(shell(STUDY "-- --gpus=1").err, "go with --slurm");
}

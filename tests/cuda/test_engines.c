// How the CUDA back end chooses, checks and remembers cuDNN's engines, on the harness.
#include "model/check/trial.h"
#include "tests/cuda/harness_device.h"

TestSuite(cuda_engines, .init = harness_enter, .fini = sandbox_leave);

#define EPILOGUES "convolution epilogues"
#define PLAIN "3x3 convolutions"

// What one command does: opens the device, and runs a case. Returns whether it ran; if it did, its
// results must be right. The harness's counts are then those of this command.
static bool run_case(const char *name, bool worth_tuning, Error *error)
{
    Standin *standin = harness_load(NULL);
    *standin = (Standin){standin->memory_bytes, .fault = standin->fault};
    g_autoptr(Device) device = harness_open(86, PRECISION_FP32);
    g_autoptr(Trial) trial = trial_new(check_case(name), TYPE_F32, device->backend->accepts);
    trial->graph->worth_tuning = worth_tuning;
    g_autoptr(Results) found = trial_run_device(trial, device, error);
    if (!found)
        return false;
    g_autoptr(Results) expected = trial_run_reference(trial);
    cr_assert_lt(results_difference(expected, found).error, 1e-4);
    return true;
}

static Standin counts_of(const char *name, bool worth_tuning)
{
    Error error;
    cr_assert(run_case(name, worth_tuning, &error), "%s", error.message);
    return *harness_load(NULL);
}

Test(cuda_engines, are_timed_only_for_a_long_job_which_then_has_the_fastest)
{
    const Standin first = counts_of(PLAIN, false);
    cr_assert(first.bare_runs > 0 && first.first_choice_runs == first.bare_runs);
    cr_assert_gt(counts_of(PLAIN, true).graph_launches, first.graph_launches);
    const Standin remembered = counts_of(PLAIN, true);
    cr_assert(remembered.bare_runs > 0 && remembered.first_choice_runs == 0);
}

Test(cuda_engines, are_chosen_once_and_again_if_the_cache_is_damaged)
{
    const long first = counts_of(EPILOGUES, false).engines_built;
    cr_assert_gt(first, 0);
    cr_assert_eq(counts_of(EPILOGUES, false).engines_built, 0);
    shell_ok("truncate -s 20 cache/cit/*/*");
    cr_assert_eq(counts_of(EPILOGUES, false).engines_built, first);
    shell_ok("rm -r cache && touch cache");
    cr_assert_eq(counts_of(EPILOGUES, false).engines_built, first);
}

Test(cuda_engines, one_that_its_saved_form_spoils_is_not_cached)
{
    harness_load(NULL)->fault = FAULT_WRONG_WHEN_LOADED;
    const long first = counts_of(EPILOGUES, true).engines_built;
    cr_assert_eq(counts_of(EPILOGUES, true).engines_built, first);
}

static void keep_message(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                         const char *message, void *log)
{
    g_string_append(log, message);
}

Test(cuda_engines, a_wrong_first_choice_is_rejected_and_logged)
{
    g_autoptr(GString) log = g_string_new("");
    g_log_set_handler(NULL, G_LOG_LEVEL_DEBUG, keep_message, log);
    const Fault faults[] = {FAULT_WRONG_FIRST, FAULT_FIRST_LEAVES_GAP};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        harness_load(NULL)->fault = faults[i];
        g_string_truncate(log, 0);
        counts_of(PLAIN, false);
        assert_contains(log->str, "bare-2 is rejected: the engine's result differs from a plain");
        shell_ok("rm -r cache");
    }
}

// No sample is likely to hit the one element, so the next engine's difference must lead to it.
Test(cuda_engines, a_plain_kernel_settles_which_of_two_is_wrong)
{
    harness_load(NULL)->fault = FAULT_FIRST_SLIPS;
    counts_of(PLAIN, true);
    cr_assert_eq(counts_of(PLAIN, true).first_choice_runs, 0);
}

Test(cuda_engines, with_none_right_there_is_no_plan)
{
    harness_load(NULL)->fault = FAULT_WRONG_CONVOLUTION;
    Error error;
    cr_assert_not(run_case(PLAIN, false, &error));
    assert_contains(error.message, "differs from a plain kernel's");
}

Test(cuda_engines, one_that_faults_is_left_out_by_later_commands)
{
    harness_load(NULL)->fault = FAULT_FIRST_CRASHES;
    Error error;
    int failures = 0;
    for (; !run_case(PLAIN, false, &error); failures++) {
        assert_contains(error.message, "run the command again");
        cr_assert_lt(failures, 20);
    }
    cr_assert_gt(failures, 0);
    // Each failure marked the one engine of one convolution that was to blame.
    cr_assert_eq(g_ascii_strtoll(shell_ok("ls cache/cit/*/*.faulted | wc -l").out, NULL, 10),
                 failures);
}

// Kills that many commands in their first trial. Returns whether the next leaves that engine out.
static bool is_barred_after(int kills)
{
#define DOCTOR "STANDIN_FAULT=%d G_MESSAGES_DEBUG=all bin/cit doctor --device cuda --only grouped"
    shell_ok("rm -rf cache");
    for (int i = 0; i < kills; i++)
        cr_assert_neq(shell(DOCTOR " || exit 1", FAULT_FIRST_KILLS).status, 0);
    const bool barred = strstr(shell_ok(DOCTOR, FAULT_NONE).err, "faulted before");
    cr_assert_eq(shell("ls cache/cit/*/*.faulted").status == 0, barred);
    return barred;
}

Test(cuda_engines, one_kill_is_not_held_against_an_engine_but_two_in_a_row_are)
{
    harness_install();
    cr_assert_not(is_barred_after(1));
    cr_assert(is_barred_after(2));
}

Test(cuda_engines, timing_fusion_graphs_and_bf16_can_each_be_switched_off)
{
    const Standin usual = counts_of(EPILOGUES, true);
    cr_assert(usual.fused_runs > 0 && usual.graph_launches > 0);
    g_setenv("CIT_CUDA_OFF", "fusion", TRUE);
    const Standin unfused = counts_of(EPILOGUES, true);
    cr_assert_eq(unfused.fused_runs + unfused.onto_runs, 0);
    g_setenv("CIT_CUDA_OFF", "graphs", TRUE);
    cr_assert_eq(counts_of(EPILOGUES, true).graph_launches, 0);
    g_setenv("CIT_CUDA_OFF", "Timing, bf16", TRUE);
    const Standin untimed = counts_of(EPILOGUES, true);
    cr_assert_eq(untimed.first_choice_runs, untimed.bare_runs);
    g_autoptr(Device) device = harness_open(90, PRECISION_AUTO);
    cr_assert_eq(device->activation_type, TYPE_F16);
    g_setenv("CIT_CUDA_OFF", "graph", TRUE);
    Error error;
    cr_assert_null(device->backend->open(0, PRECISION_AUTO, &error));
    assert_contains(error.message, "not 'graph'");
}

Test(cuda_engines, none_is_tried_for_a_plan_that_cannot_fit)
{
    harness_load(NULL)->memory_bytes = 100 << 20; // room for the arena, but none to spare
    Error error;
    cr_assert_not(run_case(PLAIN, true, &error));
    cr_assert_eq(error.kind, ERROR_MEMORY);
    cr_assert_eq(harness_load(NULL)->engines_built, 0);
}

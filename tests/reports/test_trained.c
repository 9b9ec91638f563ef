// Reports of trained runs: one count, and comparisons that know how each run was trained.
#include "db/sql.h"
#include "model/contents.h"
#include "reports/confounds.h"
#include "tests/reports/scored.h"

#define TRAIN "OMP_NUM_THREADS=1 cit-train --batch 4 "

static void make_dataset(void)
{
    sandbox_enter();
    shell_ok("cit-synth p --count 14 --size 128 && sed -i 's/<difficult>1/<difficult>0/' p/*.xml"
             " && cit-ingest p && cit-split --counts 4:4:6");
}

TestSuite(trained, .init = make_dataset, .fini = sandbox_leave);

// Returns the report's count.
static double assert_one_count(const char *options)
{
    g_autoptr(json_t) report = parsed(shell_ok("cit-report --errors --json %s", options));
    const json_t *all = json_array_get(json_object_get(report, "errors"), 0);
    const double boxes = g_ascii_strtod(
        shell_ok("cit-detect --json %s $(cit-list --split test --json | grep -o 'p/[^\"]*jpg')"
                 " | grep -o '\"score\"' | wc -l",
                 options)
            .out,
        NULL);
    cr_assert_eq(number_at(all, "detected"), boxes, "%s", options);
    assert_near(number_at(all, "count_bias"), (boxes - number_at(all, "fruit")) / 6);
    const json_t *row = json_array_get(json_object_get(report, "rows"), 0);
    cr_assert(!boxes || fabs(number_at(row, "precision") - number_at(all, "found") / boxes) < 1e-8);
    return boxes;
}

// The starter has just been given two classes, so it sees each fruit under both.
Test(trained, the_report_counts_what_cit_detect_does)
{
    shell_ok(TRAIN "--size 128 --epochs 2");
    assert_one_count("");
    assert_one_count("--weights runs/run-1/best.safetensors");
    cr_assert_gt(assert_one_count("--conf 0.02"), 0);
    assert_one_count("--conf 0.02"); // from the store
    assert_one_count("--conf 0.02 --precision int8");
    shell_ok("cit-ingest --rename-class unripe=ripe");
    assert_one_count("--conf 0.02");
}

Test(trained, a_comparison_shows_how_its_runs_differ)
{
    shell_ok(TRAIN "--size 64 --epochs 1 --name a && " TRAIN
                   "--size 96 --epochs 2 --weights none --name b");
    g_autoptr(json_t) compared = parsed(shell_ok("cit-report --compare a b --json"));
    const json_t *second = json_array_get(json_object_get(compared, "runs"), 1);
    cr_assert_str_eq(text_at(second, "started_from"), "scratch");
    cr_assert(number_at(second, "size") == 96 && number_at(second, "steps") == 2);
    const json_t *gap = json_array_get(json_object_get(compared, "differences"), 0);
    g_autoptr(json_t) expected = json_pack("[sss]", "start", "size", "steps");
    cr_assert(json_equal(json_object_get(gap, "differ_in"), expected));
    const char *text = shell_ok("cit-report --compare a b").out;
    cr_assert(g_regex_match_simple("\na .* starter +64 +1 +4 +4 +A\nb .* scratch +96 +2 +4 +4 +A\n",
                                   text, 0, 0),
              "%s", text);
    assert_contains(text, "start, size, steps\n");
    cr_assert_str_eq(text_at(second, "network"), "n nextvit+gcfm anchor-free");
}

// Of the tensors in a weights file that training steps.
static double stored_parameters(const char *path)
{
    g_autoptr(Model) model = model_load(path, &(Error){0});
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    double sum = 0;
    for (int i = 0; i < (int)graph->params->len; i++) {
        const Param *param = graph_param(graph, i);
        if (param->name && !strstr(param->name, ".running_"))
            sum += (double)param->out * param->in * param->kernel * param->kernel;
    }
    return sum;
}

Test(trained, the_report_gives_the_models_cost_and_its_methods)
{
    shell_ok(TRAIN "--size 64 --epochs 2 --lr 0.0007 --seed 5 --no-flip --name a && " TRAIN
                   "--size 128 --epochs 1 --weights none --name b");
    g_autoptr(json_t) small = parsed(shell_ok("cit-report --run a --json"));
    g_autoptr(json_t) large = parsed(shell_ok("cit-report --run b --json --speed"));
    cr_assert_eq(number_at(small, "parameters"), stored_parameters("runs/a/best.safetensors"));
    const double file = g_ascii_strtod(shell_ok("stat -c %%s runs/b/best.safetensors").out, NULL);
    cr_assert_float_eq(number_at(large, "weights_bytes") / file, 0.98, 0.02);
    cr_assert_float_eq(number_at(large, "flops") / number_at(small, "flops"), 4, 0.1);
    cr_assert(json_is_null(json_object_get(small, "speed")));
    cr_assert_eq(number_at(json_object_get(large, "speed"), "photos"), 6);
    assert_contains(shell_ok("cit-report --compare a b --latex").out,
                    "GFLOPs & weights (MB) & ms a photo");

    const char *methods = shell_ok("cit-report --run a --methods").out;
    assert_contains(methods, "from cit's starter model");
    assert_contains(
        methods,
        "on 4 labelled photos. Training took 2 steps (2 epochs) at a batch size of 4, with seed 5");
    assert_contains(methods, "a learning rate of 0.0007 ");
    cr_assert_null(strstr(methods, "flips"));
    const char *other = shell_ok("cit-report --run b --methods").out;
    assert_contains(other, "from random weights");
    assert_contains(other, "flips");
}

Test(trained, the_methods_claim_only_what_the_run_did)
{
    shell_ok(TRAIN "--size 128 --crop 64 --epochs 1 --warm-up-steps 0 --final-lr 1 --accumulate 8");
    const char *methods = shell_ok("cit-report --methods").out;
    assert_contains(methods, "the gradients of about 8 photos");
    assert_contains(methods, "crops of 64 px");
    assert_contains(methods, "rate of 0.001 that stayed constant.");
    assert_contains(methods, "no earlier ones were clearly better on 4 validation photos");
}

static void assert_starts_differ(const char *runs, bool differ)
{
    g_autoptr(json_t) compared = parsed(shell_ok("cit-report --json --compare %s", runs));
    const json_t *gap = json_array_get(json_object_get(compared, "differences"), 0);
    g_autoptr(json_t) expected = differ ? json_pack("[s]", "start") : json_array();
    cr_assert(json_equal(json_object_get(gap, "differ_in"), expected), "%s", runs);
}

#define BRIEFLY TRAIN "--size 64 --epochs 1 "

Test(trained, a_start_is_known_by_its_weights_and_not_by_its_name)
{
    shell_ok(BRIEFLY "--name a --out w && cp w same && " BRIEFLY "--name b --weights w && " BRIEFLY
                     "--name c --weights same --out w && " BRIEFLY "--name d --weights w");
    assert_starts_differ("b c", false);
    assert_starts_differ("b d", true);
}

Test(trained, the_starter_without_gcfm_or_of_an_older_cit_is_another_start)
{
    shell_ok(BRIEFLY "--name a && " BRIEFLY "--name b --no-gcfm && " BRIEFLY "--name old");
    assert_starts_differ("a b", true);
    assert_contains(shell_ok("cit-report --compare a b").out, "Starts with different codes differ");
    assert_starts_differ("a old", false);
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &(Error){0});
    db_run(db, "UPDATE runs SET start_digest = 0 WHERE name = 'old'"); // as the migration leaves it
    assert_starts_differ("a old", true);
    const char *csv = shell_ok("rm runs/old/last.* && cit-report --compare a old --csv").out;
    cr_assert(g_regex_match_simple(",n nextvit\\+gcfm anchor.*,starter of 0.1.0,64,,", csv, 0, 0),
              "%s", csv);
}

static unsigned confounds_of(Provenance first, Provenance second, const Run *run)
{
    const Evaluation a = {.run = run, .provenance = first}, b = {.run = run, .provenance = second};
    return confounds_between((Repeats){(const Evaluation *[]){&a}, 1},
                             (Repeats){(const Evaluation *[]){&b}, 1});
}

Test(confounds, networks_and_a_few_steps_are_none_but_data_is_outside_its_study)
{
    const Provenance usual = {
        .start = (char *)"starter", .size = 320, .batch = 8, .steps = 1000, .data = 1};
    Provenance other = usual;
    other.network = (char *)"n nextvit";
    other.steps = 1050;
    cr_assert_eq(confounds_of(usual, other, &(Run){0}), 0);
    other.data = 2;
    cr_assert_eq(confounds_of(usual, other, &(Run){0}), 1U << CONFOUND_DATA);
    cr_assert_eq(confounds_of(usual, other, &(Run){.study = "s", .study_kind = "subsets"}), 0);
}

// cit-study from end to end, on tiny rendered scenes.
#include "db/sql.h"
#include "model/contents.h"
#include "tests/support/json_output.h"
#include "tests/support/signals.h"

#define STUDY "OMP_NUM_THREADS=1 cit-study --device cpu "
#define TINY " --epochs 1 --size 64 --batch 4"

static void make_dataset(void)
{
    sandbox_enter();
    shell_ok(
        "cit-synth p --count 16 --size 64 && cit-ingest p && cit-split --ratio 2:1:1 --folds 2");
}

TestSuite(study, .init = make_dataset, .fini = sandbox_leave);

static int64_t query(const char *sql)
{
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &(Error){0});
    return db_run(db, sql);
}

static const char *name_in_row(const json_t *comparison, size_t row)
{
    return text_at(json_array_get(json_object_get(comparison, "rows"), row), "run");
}

static void stop_in_first_run(const char *options)
{
    g_autofree char *command = g_strconcat("env " STUDY, options, NULL);
    FILE *messages = NULL;
    char rest[4096];
    const GPid child = start_until(command, "run 1 of", &messages);
    cr_assert_eq(end_with(child, SIGKILL, messages, rest), 128 + SIGKILL, "%s", rest);
}

Test(study, gives_every_subset_the_same_steps_and_goes_on_where_it_stopped)
{
    shell_ok(
        "(echo photo,subset; seq -f scene%%04g,clear 1 8; seq -f scene%%04g,overlap 9 16) >s.csv"
        " && cit-tag --from s.csv");
    shell_ok(STUDY "subsets" TINY " --name whole");
    const char *whole = shell_ok(STUDY "subsets --name whole --csv").out;
    assert_contains(whole, "\noverlap,,test,coco,subset,clear,1,");
    cr_assert_eq(
        query(
            "SELECT count(*) FROM runs WHERE asked ->> 'steps' = '2' AND asked ->> 'size' = '64'"),
        3);
    // Half the photos for the same steps is more epochs.
    cr_assert_gt(query("SELECT max(epoch) FROM run_points"), 1);

    // Nothing is stored where a stranger's folder is in the way.
    assert_contains(
        shell("mkdir -p runs/parts-overlap/theirs && " STUDY "subsets" TINY " --name parts").err,
        "already exists");
    cr_assert_eq(query("SELECT count(*) FROM runs"), 3);
    shell_ok("rm -r runs/parts-overlap");
    stop_in_first_run("subsets" TINY " --name parts");
    assert_contains(shell("cit-report --compare parts").err, "has not finished");
    shell_ok("OMP_NUM_THREADS=1 cit-train --resume --name parts-clear");
    const Outcome rest = shell_ok(STUDY "subsets --name parts --csv");
    cr_assert(strstr(rest.err, "run 3 of 3") && !strstr(rest.err, "run 2 of 3"), "%s", rest.err);
    cr_assert_str_eq(rest.out, whole);
    shell_ok("cmp runs/whole-overlap/best.safetensors runs/parts-overlap/best.safetensors");

    assert_contains(shell(STUDY "subsets --name parts --epochs 2").err, "keeps its settings");
    assert_contains(shell(STUDY "ablation --name parts").err, "keeps its settings");
    assert_contains(
        shell_ok("sed -i s/unripe/ripe/ p/*.xml && " STUDY "subsets --name parts --seeds 2").err,
        "No run parts-all-seed1");
    assert_contains(shell("cit-eval").err, "no run outside a study");
}

static Head head_of(const char *run)
{
    g_autofree char *path = g_strdup_printf("runs/%s/best.safetensors", run);
    g_autoptr(Model) model = model_load(path, &(Error){0});
    cr_assert(model, "%s", path);
    return model->spec.head;
}

Test(study, gives_every_subset_the_anchors_of_all_of_train)
{
    // Fruit too thin for the standard anchors, of another length in each photo.
    for (int i = 1; i <= 16; i++) {
        g_autofree char *path = g_strdup_printf("p/scene%04d.xml", i);
        g_autofree char *labels = g_strdup_printf(
            "<annotation><object><name>ripe</name><bndbox><xmin>5</xmin><ymin>5</ymin><xmax>%d"
            "</xmax><ymax>8</ymax></bndbox></object></annotation>",
            25 + 2 * i);
        write_text(path, labels);
    }
    shell_ok(
        "(echo photo,subset; seq -f scene%%04g,clear 1 8; seq -f scene%%04g,overlap 9 16) >s.csv"
        " && cit-tag --from s.csv");
    // One arm starts only later, after the labels have changed.
    stop_in_first_run("subsets --name s --recipe paper --model n" TINY);
    shell_ok("sed -i s/'<ymax>8'/'<ymax>9'/ p/*.xml");
    assert_contains(shell_ok("OMP_NUM_THREADS=1 cit-train --resume --name s-clear").err,
                    "Fitted the anchors");
    shell_ok("OMP_NUM_THREADS=1 cit-train --resume --name s-all");
    const Head all = head_of("s-all"), clear = head_of("s-clear");
    cr_assert_arr_eq(all.anchors, clear.anchors, sizeof all.anchors);
}

Test(study, trains_the_four_networks_of_the_ablation)
{
    g_autoptr(json_t) table = parsed(shell_ok(STUDY "ablation --json" TINY));
    cr_assert_str_eq(name_in_row(table, 0), "cspdarknet");
    cr_assert_str_eq(name_in_row(table, 3), "nextvit-gcfm");
    cr_assert_eq(json_array_size(json_object_get(table, "differences")), 6);
    cr_assert_str_eq(
        shell_ok("stat -c %%s runs/*/best.safetensors | cut -c1-4 | sort -u | wc -l").out, "4\n");
    cr_assert_eq(shell(STUDY "ablation --minutes 1").status, 2);
    cr_assert_eq(shell(STUDY "ablation --no-gcfm").status, 2);
}

Test(study, validates_each_fold_once_and_keeps_test_apart)
{
    g_autoptr(json_t) table = parsed(shell_ok(STUDY "repeats --folds --json" TINY));
    const json_t *row = json_array_get(json_object_get(table, "rows"), 0);
    cr_assert_eq(number_at(row, "runs"), 2);
    cr_assert_eq(number_at(row, "photos"), 4);
    cr_assert_eq(query("SELECT count(*) FROM run_samples"), 24);
    cr_assert_eq(query("SELECT count(DISTINCT revision_id) FROM run_samples WHERE part = 'val'"),
                 12);
    g_autoptr(json_t) val = parsed(shell_ok("cit-eval --run repeats-all-fold2 --split val --json"));
    cr_assert_eq(number_at(val, "photos"), 6);
    cr_assert_eq(number_at(val, "leaked"), 0);
    assert_contains(shell("cit-train --fold 3").err, "no such folds");
}

Test(study, leaves_what_else_is_in_a_folder_of_its_name)
{
    shell_ok(STUDY "repeats --seeds 2 --weights none" TINY);
    shell_ok("mkdir runs/repeats && cd runs/repeats && echo mine | tee best.safetensors job.sh "
             "log.txt report.html slurm-7_1.out");
    shell_ok("mkdir bin && cp /bin/true bin/sbatch");
    assert_contains(shell("PATH=bin:$PATH " STUDY "repeats --seeds 3 --slurm").err,
                    "job.sh: cit did not write this file");
    shell_ok("cit-runs --remove repeats");
    cr_assert_str_eq(shell_ok("cat runs/*/* | grep -c mine").out, "5\n");
}

Test(study, never_trains_one_seed_twice)
{
    shell_ok(STUDY "repeats --seeds 2 --weights none" TINY " && cit-runs --remove repeats-all");
    shell_ok(STUDY "repeats --seeds 2");
    cr_assert_eq(query("SELECT count(*) FROM runs"), 2);
    cr_assert_eq(query("SELECT count(DISTINCT asked ->> 'seed') FROM runs"), 2);
}

Test(study, refuses_an_arm_that_could_not_be_what_its_name_says)
{
    assert_contains(shell(STUDY "--recipe paper --vary optimiser=muon,adamw" TINY).err,
                    "muon is for model n");
    shell_ok("OMP_NUM_THREADS=1 cit-train --no-gcfm --weights none --out plain" TINY);
    assert_contains(shell(STUDY "--weights plain --vary gcfm=on,off" TINY).err, "have no GCFM");
    assert_contains(
        shell("echo 'gcfm: on' >s.yaml && cit-train --settings s.yaml --weights plain" TINY).err,
        "have no GCFM");
    cr_assert_eq(query("SELECT count(*) FROM runs"), 1);
}

static json_t *settings_of(const char *run)
{
    g_autoptr(json_t) line = parsed(shell_ok("cit-runs --json | grep '\"name\": \"%s\"'", run));
    return json_incref(json_object_get(line, "settings"));
}

Test(study, varies_any_settings_from_one_start)
{
#define VARIED "--vary lr=1e-3,0.003 --vary gcfm=on,off --epochs 1 --size 64 --batch 4"
    g_autoptr(json_t) table = parsed(shell_ok(STUDY VARIED " --json"));
    cr_assert_str_eq(name_in_row(table, 0), "lr=0.001-gcfm=on");
    cr_assert_str_eq(name_in_row(table, 3), "lr=0.003-gcfm=off");
    cr_assert_str_eq(text_at(json_array_get(json_object_get(table, "runs"), 0), "split"), "val");
    g_autoptr(json_t) settings = settings_of("gcfm-lr-lr=0.003-gcfm=on");
    cr_assert_eq(number_at(settings, "lr"), 0.003);
    // Only one of the networks is the starter's.
    cr_assert_str_eq(text_at(settings, "weights"), "none");
    cr_assert_str_eq(shell_ok("cksum runs/*/best.* | cut -d' ' -f1 | sort -u | wc -l").out, "4\n");

    g_autoptr(json_t) again = parsed(shell_ok(STUDY VARIED " --json"));
    cr_assert(json_equal(table, again));
    assert_contains(shell(STUDY "--name gcfm-lr --vary lr=0.001,0.01").err, "with this lr");
    shell_ok("cit-runs --remove gcfm-lr && test ! -e runs");
}

// The dataset's jobs through libcit, against the commands.
#include "api/cit.h"
#include "tests/support/json_output.h"

#include <locale.h>

#define assert_status(call, status) cr_assert_eq(call, status, "%s", cit_last_error())

static const char *const photos[] = {"p", NULL};
static cit_dataset *dataset;

static void enter(void)
{
    sandbox_enter();
    shell_ok("cit-synth p --count 20 --size 128x96");
    assert_status(cit_dataset_open("cit.db", &dataset), CIT_OK);
}

static void leave(void)
{
    cit_dataset_close(dataset);
    sandbox_leave();
}

TestSuite(api_jobs, .init = enter, .fini = leave);

static int count(const char *state, const char *part)
{
    int number = -1;
    assert_status(cit_count_photos(dataset, state, part, &number), CIT_OK);
    return number;
}

static void assert_as_command(char *json, const char *command)
{
    g_autofree char *line = g_strconcat(json, "\n", NULL);
    cit_free(json);
    cr_assert_str_eq(line, shell_ok("%s", command).out);
}

Test(api_jobs, the_main_job_gives_what_the_commands_give)
{
    assert_status(cit_ingest(dataset, photos, NULL), CIT_OK);
    assert_status(cit_tag(dataset, "p/hidden-shares.csv"), CIT_OK);
    assert_status(cit_split(dataset, &(cit_split_options){.train = 2, .val = 1, .test = 1}),
                  CIT_OK);
    cr_assert_eq(count("labelled", "TEST"), 5);
    g_autofree char *weights = NULL;
    assert_status(cit_train(dataset,
                            &(cit_train_options){.epochs = 2, .size = 128, .device = "cpu"},
                            &weights),
                  CIT_OK);
    shell_ok("cit-train --epochs 2 --size 128 --device cpu --name again && cmp '%s' "
             "runs/again/best.safetensors",
             weights);

    cit_scores scores;
    assert_status(cit_evaluate(dataset, &(cit_score_options){.part = "val"}, &scores), CIT_OK);
    g_autoptr(json_t) expected = parsed(shell_ok("cit-eval --split val --json"));
    cr_assert_eq(scores.photos, 5);
    cr_assert_gt(scores.map50, 0);
    cr_assert_float_eq(scores.map50_95, number_at(expected, "map50_95"), 1e-8);
    cr_assert_float_eq(scores.recall, number_at(expected, "recall"), 1e-8);
    char *json = NULL;
    assert_status(cit_report(dataset, NULL, NULL, &json), CIT_OK);
    assert_as_command(json, "cit-report --by-occlusion --json");
    assert_status(cit_check(dataset, &json), CIT_OK);
    assert_as_command(json, "cit-check --json");
    assert_status(cit_export(dataset, "yolo", "own"), CIT_OK);
    shell_ok("cit-export --format yolo --out other && diff -r -x .cit-export own other");
}

Test(api_jobs, screening_and_prelabels_change_the_states)
{
    shell_ok("rm p/scene001?.xml && cp p/scene0001.jpg p/copy.jpg");
    assert_status(cit_ingest(dataset, photos, NULL), CIT_OK);
    int number = 0;
    assert_status(cit_screen(dataset, &number), CIT_OK);
    cr_assert_geq(number, 1);
    cr_assert_eq(count("excluded", NULL), number);
    assert_status(cit_prelabel(dataset, &(cit_prelabel_options){.next = 3}, &number), CIT_OK);
    cr_assert_eq(number, 3);
    cr_assert_eq(count("prelabelled", NULL), 3);
}

static void cancel_at(const char *task, double fraction G_GNUC_UNUSED, void *wanted)
{
    if (g_str_equal(task, wanted))
        cit_dataset_cancel(dataset);
}

static void cancel_during(const char *task)
{
    cit_dataset_set_callbacks(dataset,
                              &(cit_callbacks){.progress = cancel_at, .context = (char *)task});
}

Test(api_jobs, a_cancelled_job_loses_nothing_and_can_be_repeated)
{
    cancel_during("Reading photos");
    assert_status(cit_ingest(dataset, photos, NULL), CIT_CANCELLED);
    cancel_during("Tagging");
    cr_assert_eq(count(NULL, NULL), 0);
    assert_status(cit_ingest(dataset, photos, NULL), CIT_OK);
    assert_status(cit_tag(dataset, NULL), CIT_CANCELLED);
    cancel_during("Exporting");
    assert_status(cit_export(dataset, "voc", "out"), CIT_CANCELLED);
    cancel_during("Training");
    assert_status(cit_train(dataset, &(cit_train_options){.epochs = 3, .size = 128}, NULL),
                  CIT_CANCELLED);
    cancel_during("Detecting");
    assert_status(cit_train(dataset, &(cit_train_options){.resume = 1}, NULL), CIT_OK);
    cit_dataset_set_callbacks(dataset, NULL);
    assert_status(cit_export(dataset, "voc", "out"), CIT_OK);
    assert_status(cit_evaluate(dataset, NULL, NULL), CIT_OK);
    cr_assert_eq(count("labelled", NULL), 20);
}

static void *start_second_job(void *unused G_GNUC_UNUSED)
{
    cit_dataset *other = NULL;
    cit_dataset_open("./cit.db", &other);
    const bool busy = cit_check(other, NULL) == CIT_BUSY;
    cit_dataset_close(other);
    return busy ? dataset : NULL;
}

static void try_second_job(const char *line, void *busy)
{
    *(bool *)busy = strstr(line, "20 photos new") &&
                    g_thread_join(g_thread_new("second", start_second_job, NULL));
}

Test(api_jobs, each_failure_has_its_kind)
{
    assert_status(cit_split(dataset, NULL), CIT_NOT_FOUND);
    assert_status(cit_ingest(dataset, (const char *const[]){"gone", NULL}, NULL), CIT_NOT_FOUND);
    write_text("cit.db", "This is some other program's file, and long enough to have a header.");
    assert_status(cit_ingest(dataset, photos, NULL), CIT_BAD_FILE);
    shell_ok("rm cit.db");
    bool busy = false;
    cit_dataset_set_callbacks(dataset,
                              &(cit_callbacks){.message = try_second_job, .context = &busy});
    assert_status(cit_ingest(dataset, photos, NULL), CIT_OK);
    cr_assert(busy);
    cit_dataset_set_callbacks(dataset, NULL);
    assert_status(cit_evaluate(dataset, &(cit_score_options){.run = "none"}, NULL), CIT_NOT_FOUND);
    assert_status(cit_export(dataset, "voc", "cit.db/out"), CIT_CANNOT_WRITE);
    assert_status(cit_export(dataset, "pdf", "out"), CIT_BAD_ARGUMENT);
    assert_status(cit_split(dataset, &(cit_split_options){.train = -1}), CIT_BAD_ARGUMENT);
    assert_status(cit_train(dataset, &(cit_train_options){.size = 100}, NULL), CIT_BAD_ARGUMENT);
    assert_status(cit_check(NULL, NULL), CIT_BAD_ARGUMENT);
    assert_status(cit_split(dataset, NULL), CIT_OK);
    assert_status(cit_split(dataset, &(cit_split_options){.seed = 5}), CIT_FAILED);
}

Test(api_jobs, a_decimal_comma_in_the_program_changes_no_file)
{
    shell_ok("localedef -i de_DE -f ISO-8859-1 ./de_XX");
    g_autofree char *here = g_get_current_dir();
    g_setenv("LOCPATH", here, TRUE);
    cr_assert(setlocale(LC_NUMERIC, "de_XX"));
    g_unsetenv("LOCPATH");
    assert_status(cit_ingest(dataset, photos, NULL), CIT_OK);
    assert_status(cit_tag(dataset, "p/hidden-shares.csv"), CIT_OK);
    static const char *const formats[] = {"voc", "yolo", "coco"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        assert_status(cit_export(dataset, formats[i], "out"), CIT_OK);
        shell_ok("mv out first && cit-export --format %s --out out && diff -r -x .cit-export first "
                 "out && rm -r "
                 "first out",
                 formats[i]);
    }
    cr_assert_str_eq(localeconv()->decimal_point, ",");
}

#include "experiment/runs/runs.h"

#include "base/paths.h"
#include "base/words.h"
#include "experiment/runs/one_class.h"
#include "model/starter/starter.h"
#include "model/train/train.h"

#include <string.h>

enum { LONGEST_NAME = 100 };

bool run_check_name(const char *name, Error *error)
{
    bool plain = *name && !strchr(".-", *name) && strlen(name) <= LONGEST_NAME &&
                 g_utf8_validate(name, -1, NULL);
    for (const char *at = name; *at; at++)
        plain &= !g_ascii_iscntrl(*at) && !strchr("/\\", *at);
    return plain || fail_usage(error,
                               "a run's name is also its folder's: give --name 1 to %d characters, "
                               "with no slash and no leading dot or dash",
                               LONGEST_NAME);
}

static bool explain_no_run(Db *db, const char *name, Error *error)
{
    g_autofree char *names = run_names(db, error);
    g_autoptr(GPtrArray) study = names && name ? runs_of_study(db, name, error) : NULL;
    if (!names || (name && !study))
        return false;
    if (name && study->len)
        return fail(error,
                    "%s is a study of several runs, which `cit-report --compare %s` shows; "
                    "the runs are: %s",
                    name, name, names);
    if (name && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return fail(error, "%s is a file, not a run's name; give it as --weights", name);
    if (!*names)
        return fail_as(error, ERROR_NOT_FOUND,
                       "this dataset has no run yet; make one with `cit-train`");
    if (name)
        return fail_as(error, ERROR_NOT_FOUND, "there is no run '%s'; the runs are: %s", name,
                       names);
    g_autoptr(Run) stopped = NULL;
    if (!run_find(db, RUN_UNFINISHED, NULL, &stopped, error))
        return false;
    g_autofree char *word = stopped ? shell_word(stopped->name) : NULL;
    if (stopped)
        return fail_as(
            error, ERROR_NOT_FOUND,
            "run %s has not finished; go on with `cit-train --resume`, or use it as it is "
            "with --run %s",
            stopped->name, word);
    return fail_as(error, ERROR_NOT_FOUND,
                   "no run outside a study has finished training on all of train; use `cit-train`, "
                   "or choose with --run from: %s",
                   names);
}

Run *run_choose(Db *db, const char *name, Error *error)
{
    Run *run = NULL;
    if (run_find(db, name ? RUN_NAMED : RUN_CURRENT, name, &run, error) && !run)
        explain_no_run(db, name, error);
    return run;
}

RunSettings run_asked(const Run *run)
{
    RunSettings asked = settings_from_text(run->asked);
    if (!run->asked)
        return asked;
    if (run->source)
        settings_put_weights_file(&asked, run->source);
    else
        setting_put(&asked, SETTING_WEIGHTS, run->starter ? STARTER_RUN : WEIGHTS_NONE);
    setting_put(&asked, SETTING_SELF_TRAINING, run->self_training ? "on" : "off");
    if (run->subset != SUBSET_NONE)
        setting_put(&asked, SETTING_SUBSET, SUBSET_NAMES[run->subset]);
    if (run->fold)
        setting_put_number(&asked, SETTING_FOLD, run->fold);
    if (!asked.values[SETTING_SEED])
        setting_put_number(&asked, SETTING_SEED, 0);
    return asked;
}

RunSettings run_settings(const Run *run)
{
    const RunSettings asked = run_asked(run), settled = settings_from_text(run->settled);
    RunSettings all = settings_overlaid(asked, &settled);
    all.values[SETTING_WEIGHTS] = asked.values[SETTING_WEIGHTS]; // it trained in another folder
    return all;
}

static bool is_same_file(const Db *db, const char *first, const char *second)
{
    g_autofree char *a = first ? db_stored_path(db, first) : NULL;
    g_autofree char *b = second ? db_stored_path(db, second) : NULL;
    return a && b && g_str_equal(a, b);
}

const Setting *run_changed_setting(const Db *db, const Run *run, const RunSettings *given)
{
    const RunSettings asked = run_asked(run), settled = run_settings(run);
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        const char *value = given->values[id];
        if (value && value != asked.values[id] && value != settled.values[id] &&
            !(id == SETTING_WEIGHTS && is_same_file(db, settings_weights_file(given), run->source)))
            return &SETTINGS[id];
    }
    return NULL;
}

char *run_folder(const Db *db, const char *name)
{
    g_autofree char *stored = path_join(RUNS_FOLDER, name);
    return db_file_path(db, stored);
}

char *run_weights(const Db *db, const char *name)
{
    g_autofree char *folder = run_folder(db, name);
    g_autofree char *best = path_join(folder, TRAIN_BEST_FILE);
    g_autofree char *last = path_join(folder, TRAIN_LAST_FILE);
    // A run that was stopped before its first validation has only the last.
    const bool only_last =
        !g_file_test(best, G_FILE_TEST_EXISTS) && g_file_test(last, G_FILE_TEST_EXISTS);
    return g_strdup(only_last ? last : best);
}

char *run_saved_weights(const Db *db, const Run *run, Error *error)
{
    g_autofree char *weights = run_weights(db, run->name);
    if (g_file_test(weights, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&weights);
    g_autofree char *word = shell_word(run->name);
    if (run->finished)
        error_set(error, ERROR_NOT_FOUND,
                  "run %s has lost its weights; put %s back, or forget the run with `cit-runs "
                  "--remove %s`, or choose another with `cit-runs --use NAME`",
                  run->name, weights, word);
    else
        error_set(error, ERROR_NOT_FOUND,
                  "run %s has no weights yet; go on with `cit-train --resume --name %s`", run->name,
                  word);
    return NULL;
}

Model *run_load_model(const Db *db, const Run *run, Error *error)
{
    if (run->built_in)
        return starter_load(error);
    g_autofree char *file = run->id ? run_saved_weights(db, run, error) : g_strdup(run->name);
    return file ? model_load(file, error) : NULL;
}

int *run_classes_in(const Run *run, const Dataset *dataset)
{
    int *indices = g_new0(int, g_strv_length((char **)run->classes) + 1);
    for (int i = 0; run->classes[i] && !dataset_is_one_class_view(dataset); i++) {
        const int as_named = dataset_class(dataset, run->classes[i]);
        const bool in_use = as_named >= 0 && as_named < dataset->class_count;
        indices[i] = in_use ? as_named : dataset_class(dataset, run->classes_now[i]);
        if (indices[i] >= dataset->class_count)
            indices[i] = -1;
    }
    return indices;
}

bool run_knows_a_class(const Run *run, const Dataset *dataset)
{
    g_autofree int *classes = run_classes_in(run, dataset);
    for (int i = 0; run->classes[i]; i++)
        if (classes[i] >= 0)
            return true;
    return false;
}

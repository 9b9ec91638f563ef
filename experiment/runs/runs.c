#include "experiment/runs/runs.h"

#include "base/paths.h"
#include "base/words.h"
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

char *run_folder(const Db *db, const char *name)
{
    g_autofree char *stored = path_join("runs", name);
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
    if (run->finished)
        error_set(error, ERROR_NOT_FOUND,
                  "run %s has lost its weights; put %s back, or make a new run with `cit-train`",
                  run->name, weights);
    else
        error_set(error, ERROR_NOT_FOUND,
                  "run %s has no weights yet; go on with `cit-train --resume --name %s`", run->name,
                  run->name);
    return NULL;
}

int *run_classes_in(const Run *run, const Dataset *dataset)
{
    int *indices = g_new(int, g_strv_length((char **)run->classes) + 1);
    for (int i = 0; run->classes[i]; i++) {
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

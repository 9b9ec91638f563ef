#include "pipeline/runs/runs.h"

#include "base/paths.h"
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

Run *run_choose(Db *db, const char *name, Error *error)
{
    Run *run = NULL;
    if (!run_find(db, name ? RUN_NAMED : RUN_CURRENT, name, &run, error) || run)
        return run;
    g_autofree char *names = run_names(db, error);
    if (!names)
        return NULL;
    if (!*names)
        error_set(error, ERROR_FAILURE, "this dataset has no run yet; make one with `cit-train`");
    else if (name)
        error_set(error, ERROR_FAILURE, "there is no run '%s'; the runs are: %s", name, names);
    else
        error_set(error, ERROR_FAILURE,
                  "no run outside a study has finished training on all of train; use `cit-train`, "
                  "or choose with --run from: %s",
                  names);
    return NULL;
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

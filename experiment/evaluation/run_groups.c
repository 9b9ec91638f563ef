#include "experiment/evaluation/run_groups.h"

#include "experiment/runs/runs.h"

#include <string.h>

static void run_group_clear(void *run_group)
{
    g_free(((RunGroup *)run_group)->name);
}

RunSelection run_selection_new(void)
{
    const RunSelection selection = {g_array_new(FALSE, FALSE, sizeof(RunGroup)),
                                    g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(selection.run_groups, run_group_clear);
    return selection;
}

void run_selection_clear(RunSelection *selection)
{
    g_clear_pointer(&selection->run_groups, g_array_unref);
    g_clear_pointer(&selection->runs, g_ptr_array_unref);
}

static void start_group(RunSelection *selection, const char *name)
{
    const RunGroup run_group = {g_strdup(name), (int)selection->runs->len, 0};
    g_array_append_val(selection->run_groups, run_group);
}

static bool add_run(RunSelection *selection, const Run *run, Error *error)
{
    if (g_ptr_array_find_with_equal_func(selection->runs, run->name, g_str_equal, NULL))
        return fail_usage(error, "--compare names run %s twice", run->name);
    g_ptr_array_add(selection->runs, g_strdup(run->name));
    g_array_index(selection->run_groups, RunGroup, selection->run_groups->len - 1).count++;
    return true;
}

bool run_selection_add_study(RunSelection *selection, const GPtrArray *runs, bool alone,
                             Error *error)
{
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (!run->finished)
            return fail(error, "study %s has not finished; go on with `cit-study %s --name %s`",
                        run->study, run->study_kind, run->study);
        g_autofree char *name =
            alone ? g_strdup(run->arm) : g_strconcat(run->study, "-", run->arm, NULL);
        if (i == 0 || !g_str_equal(run->arm, ((const Run *)runs->pdata[i - 1])->arm))
            start_group(selection, name);
        if (!add_run(selection, run, error))
            return false;
    }
    return true;
}

static bool add_group(Db *db, RunSelection *selection, const char *name, char **runs, Error *error)
{
    start_group(selection, name);
    for (; *runs; runs++) {
        g_autoptr(Run) run = run_choose(db, *runs, error);
        if (!run || !add_run(selection, run, error))
            return false;
    }
    return true;
}

static bool add_word(Db *db, RunSelection *selection, const char *word, bool alone, Error *error)
{
    g_autoptr(Run) named = NULL;
    g_autoptr(GPtrArray) study =
        run_find(db, RUN_NAMED, word, &named, error) ? runs_of_study(db, word, error) : NULL;
    if (!study)
        return false;
    if (!named && study->len)
        return run_selection_add_study(selection, study, alone, error);
    const bool list = !named && strchr(word, ',');
    g_auto(GStrv) parts = g_strsplit(word, list ? "," : "+", named ? 1 : -1);
    if (!parts[0])
        return fail_usage(error, "--compare takes the names of runs, and one is empty");
    if (!list)
        return add_group(db, selection, named ? named->name : word, parts, error);
    for (int i = 0; parts[i]; i++)
        if (!add_word(db, selection, parts[i], false, error))
            return false;
    return true;
}

bool run_selection_add_named(RunSelection *selection, Db *db, const char *const *words,
                             Error *error)
{
    for (int i = 0; words[i]; i++)
        if (!add_word(db, selection, words[i], !words[1], error))
            return false;
    if (selection->runs->len > 1)
        return true;
    g_autoptr(Run) current = run_choose(db, NULL, error);
    if (!current)
        return false;
    if (g_str_equal(current->name, selection->runs->pdata[0]))
        return fail_usage(error, "%s is the current run; name another to compare it with",
                          current->name);
    start_group(selection, current->name);
    return add_run(selection, current, error);
}

#include "experiment/evaluation/run_groups.h"

#include "experiment/runs/runs.h"

#include <string.h>

static void contender_clear(void *contender)
{
    g_free(((Contender *)contender)->name);
}

Lineup lineup_new(void)
{
    const Lineup lineup = {g_array_new(FALSE, FALSE, sizeof(Contender)),
                           g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(lineup.contenders, contender_clear);
    return lineup;
}

void lineup_clear(Lineup *lineup)
{
    g_clear_pointer(&lineup->contenders, g_array_unref);
    g_clear_pointer(&lineup->runs, g_ptr_array_unref);
}

static void start_contender(Lineup *lineup, const char *name)
{
    const Contender contender = {g_strdup(name), (int)lineup->runs->len, 0};
    g_array_append_val(lineup->contenders, contender);
}

static bool add_run(Lineup *lineup, const Run *run, Error *error)
{
    if (g_ptr_array_find_with_equal_func(lineup->runs, run->name, g_str_equal, NULL))
        return fail_usage(error, "--compare names run %s twice", run->name);
    g_ptr_array_add(lineup->runs, g_strdup(run->name));
    g_array_index(lineup->contenders, Contender, lineup->contenders->len - 1).count++;
    return true;
}

bool lineup_add_study(Lineup *lineup, const GPtrArray *runs, bool alone, Error *error)
{
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (!run->finished)
            return fail(error, "study %s has not finished; go on with `cit-study %s --name %s`",
                        run->study, run->study_kind, run->study);
        g_autofree char *name =
            alone ? g_strdup(run->arm) : g_strconcat(run->study, "-", run->arm, NULL);
        if (i == 0 || !g_str_equal(run->arm, ((const Run *)runs->pdata[i - 1])->arm))
            start_contender(lineup, name);
        if (!add_run(lineup, run, error))
            return false;
    }
    return true;
}

static bool add_word(Db *db, Lineup *lineup, const char *word, bool alone, Error *error)
{
    g_autoptr(Run) named = NULL;
    g_autoptr(GPtrArray) study =
        run_find(db, RUN_NAMED, word, &named, error) ? runs_of_study(db, word, error) : NULL;
    if (!study)
        return false;
    if (!named && study->len)
        return lineup_add_study(lineup, study, alone, error);
    const bool list = !named && strchr(word, ',');
    g_auto(GStrv) parts = g_strsplit(word, list ? "," : "+", named ? 1 : -1);
    if (!parts[0])
        return fail_usage(error, "--compare takes the names of runs, and one is empty");
    if (!list)
        start_contender(lineup, named ? named->name : word);
    for (int i = 0; parts[i]; i++) {
        g_autoptr(Run) run = list ? NULL : run_choose(db, parts[i], error);
        if (!(list ? add_word(db, lineup, parts[i], false, error)
                   : run && add_run(lineup, run, error)))
            return false;
    }
    return true;
}

bool lineup_add_named(Lineup *lineup, Db *db, const char *const *words, Error *error)
{
    for (int i = 0; words[i]; i++)
        if (!add_word(db, lineup, words[i], !words[1], error))
            return false;
    if (lineup->runs->len > 1)
        return true;
    g_autoptr(Run) current = run_choose(db, NULL, error);
    if (!current)
        return false;
    if (g_str_equal(current->name, lineup->runs->pdata[0]))
        return fail_usage(error, "%s is the current run; name another to compare it with",
                          current->name);
    start_contender(lineup, current->name);
    return add_run(lineup, current, error);
}

#include "pipeline/runs/weights.h"

#include "model/starter/starter.h"
#include "pipeline/runs/runs.h"

// Leaves `*path` NULL where no run was named and the dataset has no trained current run.
static bool find_run_weights(const char *db_path, const char *name, char **path, Error *error)
{
    if (!g_file_test(db_path, G_FILE_TEST_EXISTS))
        return !name || fail(error, "%s: no dataset here to take run %s from", db_path, name);
    g_autoptr(Db) db = db_open(db_path, DB_EXISTING, error);
    g_autoptr(Run) run = db && name ? run_choose(db, name, error) : NULL;
    if (!db || (name ? !run : !run_find(db, RUN_CURRENT, NULL, &run, error)))
        return false;
    if (run && !run->imported)
        *path = run_weights(db, run->name);
    return *path || !name ||
           fail(error, "run %s was imported, and has no weights; train one, or give --weights",
                run->name);
}

bool model_choose(const char *db_path, const ModelChoice *choice, ChosenModel *chosen,
                  Progress *progress, Error *error)
{
    *chosen = (ChosenModel){.name = g_strdup(choice->weights)};
    if (!choice->weights && !find_run_weights(db_path, choice->run, &chosen->name, error))
        return false;
    chosen->is_starter = !chosen->name;
    if (chosen->is_starter) {
        chosen->name = g_strdup(STARTER_NAME);
        progress_note(progress, "Using " STARTER_NAME ", until `cit-train` has finished a run of "
                                "your own here.");
    }
    chosen->model = chosen->is_starter ? starter_load(error) : model_load(chosen->name, error);
    if (!chosen->model)
        return false;
    chosen->threshold = choice->has_threshold ? choice->threshold : model_threshold(chosen->model);
    return true;
}

void chosen_model_clear(ChosenModel *chosen)
{
    g_clear_pointer(&chosen->model, model_free);
    g_clear_pointer(&chosen->name, g_free);
}

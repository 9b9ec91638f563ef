#include "experiment/runs/weights.h"

#include "db/revisions.h"
#include "experiment/runs/runs.h"
#include "formats/class_name.h"
#include "formats/safetensors.h"
#include "model/starter/starter.h"

bool weights_check(const char *path, Error *error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_as(error, ERROR_NOT_FOUND,
                       "%s: %s; --weights takes one such as runs/NAME/best.safetensors", path,
                       g_file_test(path, G_FILE_TEST_IS_DIR) ? "a folder, not a file"
                                                             : "no such file");
    g_autoptr(Safetensors) file = safetensors_open(path, error);
    if (!file)
        error_classify(error, ERROR_DAMAGED);
    return file != NULL;
}

// Leaves `chosen->name` NULL for the starter: where it is the run, or where no run was named and
// the dataset has no trained current run.
static bool find_run_weights(const char *db_path, const char *name, ChosenModel *chosen,
                             Error *error)
{
    const bool may_lack_dataset = !name || g_ascii_strcasecmp(name, STARTER_RUN) == 0;
    if (may_lack_dataset && !g_file_test(db_path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(Db) db = db_open(db_path, DB_EXISTING, error);
    if (!db)
        return false;
    g_autoptr(Run) run = name ? run_choose(db, name, error) : NULL;
    if (name && !run)
        return false;
    if (!name && !run_find(db, RUN_CURRENT, NULL, &run, error))
        return false;
    chosen->is_starter = run && run->built_in;
    if (chosen->is_starter)
        return true;
    if (!run || run->imported)
        return !name ||
               fail(error, "run %s was imported, and has no weights; train one, or give --weights",
                    name);
    chosen->name = run_saved_weights(db, run, error);
    return chosen->name != NULL;
}

bool model_choose(const char *db_path, const ModelChoice *choice, ChosenModel *chosen,
                  Progress *progress, Error *error)
{
    *chosen = (ChosenModel){.name = g_strdup(choice->weights)};
    if (!(choice->weights ? weights_check(choice->weights, error)
                          : find_run_weights(db_path, choice->run, chosen, error)))
        return false;
    if (!chosen->name && !chosen->is_starter && !choice->run)
        progress_note(progress, "Using " STARTER_NAME ", until `cit-train` has finished a run of "
                                "your own here.");
    chosen->is_starter = !chosen->name;
    if (chosen->is_starter)
        chosen->name = g_strdup(STARTER_NAME);
    chosen->model = chosen->is_starter ? starter_load(error) : model_load(chosen->name, error);
    if (!chosen->model)
        return false;
    chosen->threshold = choice->has_threshold ? choice->threshold : model_threshold(chosen->model);
    return true;
}

static char **renamed_classes(const Model *model, GHashTable *renames)
{
    char **classes = g_strdupv((char **)model_classes(model));
    for (char **name = classes; *name; name++) {
        g_autofree char *key = class_name_key(*name);
        const char *now = g_hash_table_lookup(renames, key);
        if (now) {
            g_free(*name);
            *name = g_strdup(now);
        }
    }
    return classes;
}

Run *model_choose_run(Db *db, const ModelChoice *choice, Error *error)
{
    const char *path = choice->weights;
    if (!path)
        return run_choose(db, choice->run, error);
    g_autoptr(Model) model = weights_check(path, error) ? model_load(path, error) : NULL;
    g_autoptr(GHashTable) renames = model ? db_class_renames(db, error) : NULL;
    if (!renames)
        return NULL;
    GPtrArray *owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(owned, g_strdupv((char **)model_classes(model)));
    g_ptr_array_add(owned, renamed_classes(model, renames));
    const Run run = {.name = path,
                     .finished = true,
                     .subset = SUBSET_NONE,
                     .classes = owned->pdata[0],
                     .classes_now = owned->pdata[1],
                     .owned = owned};
    return g_memdup2(&run, sizeof run);
}

void chosen_model_clear(ChosenModel *chosen)
{
    g_clear_pointer(&chosen->model, model_free);
    g_clear_pointer(&chosen->name, g_free);
}

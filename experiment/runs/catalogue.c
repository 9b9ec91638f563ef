#include "experiment/runs/catalogue.h"

#include "base/paths.h"
#include "experiment/runs/folder.h"
#include "experiment/runs/record.h"
#include "experiment/runs/runs.h"
#include "model/train/train.h"

const char *const RUN_STATE_NAMES[] = {"waiting",  "training", "stopped",  "failed",
                                       "finished", "lost",     "imported", "built-in"};

RunStatus run_status(const Db *db, const Run *run)
{
    if (run->imported || run->built_in)
        return (RunStatus){run->imported ? RUN_IMPORTED : RUN_BUILT_IN, .trained = 1};
    g_autofree char *folder = run_folder(db, run->name);
    if (run->finished) {
        g_autofree char *weights = run_saved_weights(db, run, &(Error){0});
        return (RunStatus){weights ? RUN_FINISHED : RUN_LOST, .trained = 1};
    }
    g_auto(RunRecord) record = record_new();
    Error error;
    if (!record_read(folder, &record, &error))
        record.failure = g_intern_string(error.message);
    const RunState state = run_is_locked(folder)                     ? RUN_TRAINING
                           : record.failure                          ? RUN_FAILED
                           : run_folder_has(folder, TRAIN_LAST_FILE) ? RUN_STOPPED
                                                                     : RUN_WAITING;
    return (RunStatus){state, record.trained, record.failure};
}

bool runs_gather(Db *db, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) runs = runs_all(db, error);
    for (guint i = 0; runs && i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (run->finished || !run->study)
            continue;
        g_autofree char *folder = run_folder(db, run->name);
        g_auto(RunRecord) record = record_new();
        if (!record_read(folder, &record, error))
            progress_note(progress, "%s", error->message);
        const bool is_news = record.finished || record.outcome.epochs > run->outcome.epochs;
        if (is_news && !record_store(db, run, &record, error))
            return false;
    }
    return runs != NULL;
}

bool runs_use(Db *db, const char *name, Error *error)
{
    g_autoptr(Run) run = name ? run_choose(db, name, error) : NULL;
    if (name && !run)
        return false;
    if (run && !run->finished)
        return fail(error, "run %s has not finished; finish it first, or give it as --run",
                    run->name);
    if (run && run_status(db, run).state == RUN_LOST)
        return fail(error, "run %s has lost its weights; put them back, or choose another",
                    run->name);
    if (!db_begin(db, error))
        return false;
    run_set_chosen(db, run);
    return db_commit(db, error);
}

static bool check_unneeded(Db *db, const Run *run, const GPtrArray *all, Error *error)
{
    g_autofree char *folder = run_folder(db, run->name);
    if (run->built_in)
        return fail(error, "the starter is built into cit, and cannot be removed");
    if (!run->imported && run_is_locked(folder))
        return fail_as(error, ERROR_BUSY, "run %s is being trained by another cit; stop that first",
                       run->name);
    for (guint i = 0; i < all->len; i++) {
        const Run *other = all->pdata[i];
        g_autofree char *its_own = run_folder(db, other->name);
        if (!other->finished && other->source && path_is_within(other->source, folder) &&
            !run_folder_has(its_own, TRAIN_LAST_FILE))
            return fail(error,
                        "run %s has yet to start from the weights of %s; train or remove it first",
                        other->name, run->name);
    }
    return true;
}

static void remove_folder(const Db *db, const char *name, bool (*clear)(const char *),
                          Progress *progress)
{
    g_autofree char *folder = run_folder(db, name);
    if (!clear(folder))
        progress_note(progress, "Left %s, which still holds files.", folder);
}

bool runs_remove(Db *db, const char *name, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) all = runs_all(db, error);
    g_autoptr(GPtrArray) runs = all ? runs_of_study(db, name, error) : NULL;
    if (!runs)
        return false;
    const char *study = runs->len ? ((const Run *)runs->pdata[0])->study : NULL;
    if (!study)
        g_ptr_array_add(runs, run_choose(db, name, error));
    for (guint i = 0; i < runs->len; i++)
        if (!runs->pdata[i] || !check_unneeded(db, runs->pdata[i], all, error))
            return false;
    if (!db_begin(db, error))
        return false;
    for (guint i = 0; i < runs->len; i++)
        run_remove(db, ((const Run *)runs->pdata[i])->id);
    if (!db_commit(db, error))
        return false;
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (!run->imported) // a folder of its name would be another dataset's
            remove_folder(db, run->name, run_folder_remove, progress);
        progress_note(progress, "Removed run %s.", run->name);
    }
    if (study)
        remove_folder(db, study, study_folder_remove, progress);
    return true;
}

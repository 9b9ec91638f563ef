#include "api/dataset.h"

#include <stdlib.h>

struct cit_dataset {
    char *path;
    cit_callbacks callbacks;
    Job *running; // or NULL
};

// Guards `claims`, and each handle's `callbacks` and `running`.
static GMutex lock;

// The databases that have a job. Closing a second connection would drop the first one's file locks.
static GHashTable *claims;

cit_status cit_dataset_open(const char *path, cit_dataset **dataset)
{
    if (dataset)
        *dataset = NULL;
    if (!path || !*path || !dataset)
        return bad_argument("cit_dataset_open needs a path and a place for the dataset");
    *dataset = g_new0(cit_dataset, 1);
    (*dataset)->path = g_canonicalize_filename(path, NULL); // the program may change its folder
    return CIT_OK;
}

void cit_dataset_close(cit_dataset *dataset)
{
    if (dataset)
        g_free(dataset->path);
    g_free(dataset);
}

void cit_dataset_set_callbacks(cit_dataset *dataset, const cit_callbacks *callbacks)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (dataset)
        dataset->callbacks = callbacks ? *callbacks : (cit_callbacks){0};
}

void cit_dataset_cancel(cit_dataset *dataset)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (dataset && dataset->running)
        g_atomic_int_set(&dataset->running->progress.cancelled, 1);
}

static void advance(Progress *self, const char *task, double fraction,
                    const char *detail G_GNUC_UNUSED)
{
    const cit_callbacks *callbacks = &((const Job *)self)->callbacks;
    if (callbacks->progress)
        callbacks->progress(task, fraction, callbacks->context);
}

static void note(Progress *self, const char *line)
{
    const cit_callbacks *callbacks = &((const Job *)self)->callbacks;
    if (callbacks->message)
        callbacks->message(line, callbacks->context);
}

// The same for every name of one file, whether or not it exists yet.
static char *real_path(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *file = realpath(path, NULL), *real_folder = realpath(folder, NULL);
    return file ? g_strdup(file) : g_build_filename(real_folder ? real_folder : folder, name, NULL);
}

bool job_begin(Job *job, cit_dataset *handle)
{
    *job =
        (Job){.progress = {.advance = advance, .note = note}, .callers_threads = threads_enter(0)};
    // As in the commands: the program's own locale might put decimal commas into files.
    job->callers_locale = uselocale(newlocale(LC_ALL_MASK, "C", 0));
    if (!handle)
        return fail_usage(&job->error, "a job needs a dataset from cit_dataset_open");
    g_autofree char *claim = real_path(handle->path);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!claims)
        claims = g_hash_table_new(g_str_hash, g_str_equal);
    if (handle->running || g_hash_table_contains(claims, claim))
        return fail_as(&job->error, ERROR_BUSY,
                       "%s: another job is running on it; wait for that, or cancel it",
                       handle->path);
    job->claim = g_steal_pointer(&claim);
    g_hash_table_add(claims, job->claim);
    job->handle = handle;
    job->path = handle->path;
    job->callbacks = handle->callbacks;
    handle->running = job;
    return true;
}

bool job_open(Job *job)
{
    job->db = dataset_open(job->path, &job->progress, &job->error);
    return job->db != NULL;
}

bool job_load(Job *job, LoadDepth depth)
{
    if (job_open(job))
        job->dataset = dataset_load(job->db, depth, &job->progress, &job->error);
    return job->dataset != NULL;
}

cit_status job_end(Job *job, bool ok)
{
    g_clear_pointer(&job->dataset, dataset_free);
    g_clear_pointer(&job->db, db_close);
    threads_leave(job->callers_threads);
    freelocale(uselocale(job->callers_locale));
    if (job->handle) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
        g_hash_table_remove(claims, job->claim);
        job->handle->running = NULL;
    }
    g_free(job->claim);
    return status_of(ok, &job->error);
}

int job_choice(Job *job, const char *word, const char *const *names)
{
    for (int i = 0; word && names[i]; i++)
        if (g_ascii_strcasecmp(word, names[i]) == 0)
            return i;
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    error_set(&job->error, ERROR_USAGE, "'%s' is not one of %s", word ? word : "", all);
    return -1;
}

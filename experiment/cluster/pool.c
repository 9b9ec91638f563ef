#include "experiment/cluster/pool.h"

#include "base/words.h"
#include "experiment/cluster/frozen.h"
#include "experiment/cluster/worker.h"
#include "experiment/runs/catalogue.h"

#include <omp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { PAUSE_MICROSECONDS = 50000, PAUSES_BETWEEN_BARS = 100 };

char **pool_devices(const char *devices, int jobs)
{
    g_auto(GStrv) named = g_strsplit(devices ? devices : "auto", ",", -1);
    g_autoptr(GPtrArray) each = g_ptr_array_new_with_free_func(g_free);
    for (char **name = named; *name; name++) {
        g_strstrip(*name);
        const bool any =
            g_ascii_strcasecmp(*name, "auto") == 0 || g_ascii_strcasecmp(*name, "cuda") == 0;
        const int gpus = any ? device_count_gpus() : 0;
        for (int i = 0; gpus > 1 && i < gpus; i++)
            g_ptr_array_add(each, g_strdup_printf("cuda:%d", i));
        if (gpus <= 1)
            g_ptr_array_add(each, g_strdup(*name));
    }
    const guint count = jobs ? (guint)jobs : each->len;
    char **all = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        all[i] = g_strdup(each->pdata[i % each->len]);
    return all;
}

typedef struct {
    const char *device;
    bool retired;
    const Run *run; // NULL while it is idle
    GPid process;
} Slot;

typedef struct {
    const Dataset *dataset;
    const GPtrArray *runs;
    GQueue waiting; // of Run
    Slot *slots;
    int slot_count, busy;
    Progress *progress;
} Pool;

// So that a kill of the study makes its workers save and end.
static void follow_parent(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool start_worker(Pool *pool, Slot *slot, const Run *run, Error *error)
{
    if (!frozen_write(pool->dataset, run, pool->progress, error))
        return false;
    g_autofree char *threads =
        g_strdup_printf("%d", MAX(omp_get_max_threads() / pool->slot_count, 1));
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "OMP_NUM_THREADS", threads, FALSE);
    g_auto(GStrv) command = worker_command(run->name, slot->device);
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async(db_folder(pool->dataset->db), command, environment,
                       G_SPAWN_DO_NOT_REAP_CHILD, follow_parent, NULL, &slot->process, &cause))
        return fail(error, "%s", cause->message);
    slot->run = run;
    pool->busy++;
    progress_note(pool->progress, "Run %s is training (device %s).", run->name, slot->device);
    return true;
}

static void fill_slots(Pool *pool)
{
    for (Slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        while (!slot->run && !slot->retired && pool->waiting.length) {
            const Run *run = g_queue_pop_head(&pool->waiting);
            Error error;
            if (!start_worker(pool, slot, run, &error))
                progress_note(pool->progress, "Run %s cannot start: %s", run->name, error.message);
        }
    }
}

// A worker that fails has printed its own cause.
static void reap(Pool *pool, Slot *slot)
{
    int status = 0;
    if (!slot->run || waitpid(slot->process, &status, WNOHANG) == 0)
        return;
    const Run *run = g_steal_pointer(&slot->run);
    pool->busy--;
    if (WIFSIGNALED(status)) {
        progress_note(pool->progress, "Run %s was ended by a signal: %s.", run->name,
                      g_strsignal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) == WORKER_FINISHED) {
        progress_note(pool->progress, "Run %s has finished.", run->name);
    } else if (WEXITSTATUS(status) == WORKER_NO_DEVICE) {
        progress_note(pool->progress, "Going on without %s.", slot->device);
        slot->retired = true;
        g_queue_push_head(&pool->waiting, (Run *)run);
    }
}

static void show_bar(const Pool *pool)
{
    double trained = 0;
    for (guint i = 0; i < pool->runs->len; i++)
        trained += run_status(pool->dataset->db, pool->runs->pdata[i]).trained;
    progress_advance(pool->progress, "Study", trained / pool->runs->len,
                     counted(pool->busy, "worker"));
}

bool pool_train(const Dataset *dataset, const GPtrArray *runs, char **devices,
                const volatile sig_atomic_t *interrupt, Progress *progress, Error *error)
{
    const int count = (int)g_strv_length(devices);
    g_autofree Slot *slots = g_new0(Slot, count);
    for (int i = 0; i < count; i++)
        slots[i].device = devices[i];
    Pool pool = {dataset, runs, G_QUEUE_INIT, slots, count, .progress = progress};
    for (guint i = 0; i < runs->len; i++)
        if (!((const Run *)runs->pdata[i])->finished)
            g_queue_push_tail(&pool.waiting, runs->pdata[i]);
    for (int pauses = 0;; pauses++) {
        for (Slot *slot = slots; slot < slots + count; slot++) {
            reap(&pool, slot);
            if (*interrupt && slot->run)
                kill(slot->process, SIGTERM);
        }
        if (!*interrupt)
            fill_slots(&pool);
        if (!pool.busy)
            break;
        if (pauses % PAUSES_BETWEEN_BARS == 0)
            show_bar(&pool);
        g_usleep(PAUSE_MICROSECONDS);
    }
    progress_advance(progress, "Study", 1, NULL);
    const bool stranded = pool.waiting.length && !*interrupt;
    g_queue_clear(&pool.waiting);
    return !stranded || fail_as(error, ERROR_MACHINE,
                                "none of the devices can be used; `cit-doctor` tells more");
}

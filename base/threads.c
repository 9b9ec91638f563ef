#include "base/threads.h"

#include "base/cgroup.h"
#include "base/memory.h"
#include "base/slurm.h"

#include <malloc.h>
#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>

// A decoded photo of 12 megapixels, and as much again.
enum { WORKING_BYTES = 96 << 20 };

static size_t stack_bytes(void)
{
    pthread_attr_t defaults;
    size_t bytes = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &bytes);
    pthread_attr_destroy(&defaults);
    return bytes;
}

int threads_affordable(void)
{
    struct rlimit processes = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NPROC, &processes);
    // Half of a count is left to libraries' own threads, and to the user's other programs.
    const int64_t limits[] = {
        (int64_t)(processes.rlim_cur / 2),
        cgroup_threads_left("/") / 2,
        (int64_t)(memory_available() / WORKING_BYTES),
        (int64_t)(memory_left_by_ulimit() / (WORKING_BYTES + stack_bytes())),
    };
    int64_t least = INT_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        least = MIN(least, limits[i]);
    return (int)least;
}

static int threads_allowed(void)
{
    const int64_t container = cgroup_cores("/"), job = slurm_cores();
    int64_t threads = threads_affordable();
    if (!g_getenv("OMP_NUM_THREADS"))
        threads = MIN(threads, MIN(container, job));
    return (int)MAX(threads, 1);
}

void threads_fit_limits(void)
{
    static gsize threads;
    if (g_once_init_enter(&threads)) {
        // malloc would reserve 64 MB for each thread, which ulimit counts as used.
        if (memory_left_by_ulimit() < SIZE_MAX)
            mallopt(M_ARENA_MAX, 1);
        g_once_init_leave(&threads, threads_allowed());
    }
    omp_set_num_threads(MIN((int)threads, omp_get_max_threads()));
}

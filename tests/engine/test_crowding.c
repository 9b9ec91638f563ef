#include "base/crowding.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <omp.h>

static int count_threads_called(const char *name)
{
    int count = 0;
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    for (const char *thread; (thread = g_dir_read_name(threads));) {
        g_autofree char *path = g_strdup_printf("/proc/self/task/%s/comm", thread), *found = NULL;
        count += g_file_get_contents(path, &found, NULL, NULL) && g_str_has_prefix(found, name);
    }
    return count;
}

static void *work_until_noticed(void *unused)
{
    while (!count_threads_called("idle team"))
        continue;
    return unused;
}

Test(crowding, more_work_than_cores_is_noticed, .timeout = 120)
{
    const int cores = omp_get_num_procs();
    if (cores == 1 || !g_file_test("/proc/self/schedstat", G_FILE_TEST_EXISTS))
        cr_skip_test("there is one core, or the kernel does not say how long threads wait");
    omp_set_num_threads(cores);
    crowding_watch();
    cr_assert_not(count_threads_called("crowding"), "only a program may start it");
    crowding_allow();
    crowding_watch();
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    for (int i = 0; i < 2 * cores; i++)
        g_ptr_array_add(workers, g_thread_new("work", work_until_noticed, NULL));
    for (guint i = 0; i < workers->len; i++)
        g_thread_join(workers->pdata[i]);
    // The team that makes OpenMP sleep must really be there, beside this thread's own.
    while (count_threads_called("idle team") < 2)
        g_usleep(1000);
    cr_assert_eq(count_threads_called("idle team"), 2);
}

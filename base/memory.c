#include "base/memory.h"

#include "base/cgroup.h"
#include "base/slurm.h"

#include <sys/resource.h>

// What is left of a limit on one of the amounts in /proc/self/status.
static size_t left_of(uint64_t limit, const char *label)
{
    if (limit >= INT64_MAX)
        return SIZE_MAX;
    const int64_t kilobytes = kernel_number("/proc/self", "status", label);
    const size_t used = (size_t)MAX(kilobytes, 0) << 10;
    return limit - MIN(limit, used);
}

size_t memory_left_by_ulimit(void)
{
    struct rlimit all = {RLIM_INFINITY, RLIM_INFINITY}, data = all;
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &data);
    const size_t of_all = left_of(all.rlim_cur, "VmSize:");
    const size_t of_data = left_of(data.rlim_cur, "VmData:");
    return MIN(of_all, of_data);
}

size_t memory_available(void)
{
    const int64_t host_kilobytes = kernel_number("/proc", "meminfo", "MemAvailable:");
    const size_t limits[] = {
        host_kilobytes < 0 ? SIZE_MAX : (size_t)host_kilobytes << 10,
        (size_t)cgroup_memory_left("/"),
        left_of((uint64_t)slurm_memory(), "VmRSS:"),
        memory_left_by_ulimit(),
    };
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        least = MIN(least, limits[i]);
    return least;
}

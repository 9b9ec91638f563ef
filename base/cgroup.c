#include "base/cgroup.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

int64_t kernel_number(const char *folder, const char *name, const char *label)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (!found)
        return -1;
    char *end = NULL;
    const int64_t number = g_ascii_strtoll(found + strlen(label), &end, 10);
    return end > found + strlen(label) ? number : -1;
}

// What one group allows.
typedef int64_t Allowance(const char *folder, bool version_2);

// A container may see only its own part of the tree, so folders that are not there do no harm.
static int64_t least_on_the_way_up(const char *mount, char *group, bool version_2,
                                   Allowance *allowance)
{
    int64_t least = INT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *folder = g_build_filename(mount, group, NULL);
        const int64_t allowed = allowance(folder, version_2);
        least = MIN(least, allowed);
    }
    return least;
}

static int64_t least_allowed(const char *root, const char *controller, Allowance *allowance)
{
    g_autofree char *path = g_build_filename(root, "proc/self/cgroup", NULL), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INT64_MAX;
    int64_t least = INT64_MAX;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); // number, controllers, group
        if (g_strv_length(fields) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", 0);
        const bool version_2 = !*controllers;
        if (!version_2 && !g_strv_contains((const char *const *)controllers, controller))
            continue;
        g_autofree char *mount =
            g_build_filename(root, "sys/fs/cgroup", version_2 ? "" : controller, NULL);
        const int64_t allowed = least_on_the_way_up(mount, fields[2], version_2, allowance);
        least = MIN(least, allowed);
    }
    return least;
}

static int64_t limit_in(const char *folder, const char *name)
{
    const int64_t limit = kernel_number(folder, name, "");
    // Version 1 writes no limit as a huge number.
    return limit < 0 || limit > INT64_MAX / 2 ? INT64_MAX : limit;
}

static int64_t amount_in(const char *folder, const char *name, const char *label)
{
    const int64_t amount = kernel_number(folder, name, label);
    return MAX(amount, 0);
}

static int64_t memory_left(const char *folder, bool version_2)
{
    const int64_t hard = limit_in(folder, version_2 ? "memory.max" : "memory.limit_in_bytes");
    const int64_t throttled = version_2 ? limit_in(folder, "memory.high") : INT64_MAX;
    const int64_t limit = MIN(hard, throttled);
    if (limit == INT64_MAX)
        return limit;
    int64_t used = amount_in(folder, version_2 ? "memory.current" : "memory.usage_in_bytes", "");
    used -= amount_in(folder, "memory.stat", version_2 ? "\nactive_file" : "total_active_file");
    used -= amount_in(folder, "memory.stat", version_2 ? "\ninactive_file" : "total_inactive_file");
    return limit - CLAMP(used, 0, limit);
}

static int64_t cores(const char *folder, bool version_2)
{
    const int64_t quota = limit_in(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us");
    if (quota == INT64_MAX)
        return quota;
    const int64_t period = version_2 ? kernel_number(folder, "cpu.max", " ")
                                     : kernel_number(folder, "cpu.cfs_period_us", "");
    return period > 0 ? (quota + period - 1) / period : INT64_MAX;
}

static int64_t threads_left(const char *folder, bool version_2 G_GNUC_UNUSED)
{
    const int64_t limit = limit_in(folder, "pids.max");
    return limit == INT64_MAX ? limit : limit - amount_in(folder, "pids.current", "");
}

int64_t cgroup_memory_left(const char *root)
{
    return least_allowed(root, "memory", memory_left);
}

int64_t cgroup_cores(const char *root)
{
    return least_allowed(root, "cpu", cores);
}

int64_t cgroup_threads_left(const char *root)
{
    return least_allowed(root, "pids", threads_left);
}

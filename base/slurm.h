// What a Slurm job was granted on this node. Not every cluster enforces it through control groups.
#pragma once

#include <glib.h>
#include <stdint.h>

// 0 if it is not set.
static inline int64_t slurm_number(const char *variable)
{
    const char *text = g_getenv(variable);
    gint64 number = 0;
    return text && g_ascii_string_to_signed(text, 10, 1, INT32_MAX, &number, NULL) ? number : 0;
}

// Each gives INT64_MAX where there is no limit.
static inline int64_t slurm_cores(void)
{
    int64_t cores = slurm_number("SLURM_CPUS_PER_TASK");
    if (cores == 0)
        cores = slurm_number("SLURM_CPUS_ON_NODE");
    return cores ? cores : INT64_MAX;
}

static inline int64_t slurm_memory(void)
{
    int64_t megabytes = slurm_number("SLURM_MEM_PER_NODE");
    if (megabytes == 0 && slurm_cores() < INT64_MAX)
        megabytes = slurm_number("SLURM_MEM_PER_CPU") * slurm_cores();
    return megabytes > 0 && megabytes <= INT32_MAX ? megabytes << 20 : INT64_MAX;
}

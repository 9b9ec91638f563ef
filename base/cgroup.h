// The limits that a container, a Slurm job or a systemd unit sets through Linux's control groups,
// of version 1 or 2. The tightest of a process's group and those above it holds.
#pragma once

#include <stdint.h>

// `root` is "/" but in tests. Each gives INT64_MAX where there is no limit.
int64_t cgroup_memory_left(const char *root); // bytes; cached files count as free
int64_t cgroup_cores(const char *root);       // the quota of processor time, rounded up
int64_t cgroup_threads_left(const char *root);

// The number after `label` in one of the kernel's files; -1 if there is none, as for "max".
int64_t kernel_number(const char *folder, const char *name, const char *label);

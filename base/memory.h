// How much memory a job may plan to use.
#pragma once

#include <stddef.h>

// Bytes that could be had now without swapping, within the limits of the container, the Slurm job
// and ulimit.
size_t memory_available(void);

// The part of that which ulimit decides; SIZE_MAX if it sets no limit. Under it a reservation
// counts as much as memory in use, and an allocation fails rather than the process being killed.
size_t memory_left_by_ulimit(void);

// How much memory a job may plan to use.
#pragma once

#include <stddef.h>

// Bytes that could be had now without swapping, within the container's limit if there is one.
size_t memory_available(void);

#include "base/memory.h"

#include <glib.h>
#include <string.h>

// The number after `label` in a file, in bytes; no limit if there is none.
static size_t read_amount(const char *path, const char *label, size_t unit)
{
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    const size_t amount = found ? g_ascii_strtoull(found + strlen(label), NULL, 10) : 0;
    return amount ? amount * unit : G_MAXSIZE;
}

size_t memory_available(void)
{
    const size_t system = read_amount("/proc/meminfo", "MemAvailable:", 1024);
    const size_t container = read_amount("/sys/fs/cgroup/memory.max", "", 1);
    return MIN(system, container);
}

#include "model/nets/architecture.h"

#include <glib.h>

static const Architecture architectures[] = {
    {
        .name = "s",
        .stem = {{64, 3, 2}, {32, 3, 1}, {64, 3, 1}, {64, 3, 2}},
        .stages =
            {{1, 3, 96, 0, 0}, {1, 3, 192, 256, 16}, {2, 4, 384, 512, 4}, {1, 2, 768, 1024, 1}},
        .expansion = 3,
        .drop_rate = 0.1F,
        .neck = {128, 256, 512},
    },
    {
        .name = "n",
        .stem = {{32, 4, 4}},
        .stages = {{1, 1, 32, 0, 0}, {1, 2, 64, 0, 0}, {1, 2, 128, 0, 0}, {1, 1, 96, 128, 1}},
        .expansion = 2,
        .neck = {64, 64, 128},
    },
};

const Architecture *architecture_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        if (g_ascii_strcasecmp(name, architectures[i].name) == 0)
            return &architectures[i];
    return NULL;
}

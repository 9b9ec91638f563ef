#include "model/leaves/shipped.h"

#include "base/digest.h"
#include "model/contents.h"
#include "model/leaves/network.h"

__asm__(".pushsection .rodata\n"
        "leaf_weights_start: .incbin \"model/leaves/weights.safetensors\"\n"
        "leaf_weights_end:\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const char leaf_weights_start[], leaf_weights_end[];

static size_t weights_bytes(void)
{
    return (uintptr_t)leaf_weights_end - (uintptr_t)leaf_weights_start;
}

float *shipped_leaf_values(Error *error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(leaf_weights_start, weights_bytes());
    g_autoptr(Safetensors) file = safetensors_open_bytes(bytes, "the built-in leaf weights", error);
    g_autoptr(Graph) graph = leaf_network(1, TYPE_F32, false).graph;
    g_autofree float *values = g_new0(float, layout_floats(&graph->layout));
    return file && params_read(file, "", graph, values, error) ? g_steal_pointer(&values) : NULL;
}

const char *shipped_leaf_name(void)
{
    g_autofree char *name = g_strdup_printf(
        "leaf network %08x", (unsigned)digest_bytes(0, leaf_weights_start, weights_bytes()));
    return g_intern_string(name);
}

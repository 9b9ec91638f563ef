#include "model/leaves/shipped.h"

#include "base/digest.h"
#include "base/embed.h"
#include "model/contents.h"
#include "model/leaves/network.h"

EMBED(leaf_weights, "model/leaves/weights.safetensors")

static Safetensors *open_weights(Error *error)
{
    g_autoptr(GBytes) bytes = leaf_weights();
    return safetensors_open_bytes(bytes, "the built-in leaf weights", error);
}

float *shipped_leaf_values(Error *error)
{
    g_autoptr(Safetensors) file = open_weights(error);
    g_autoptr(Graph) graph = leaf_network(1, TYPE_F32, false).graph;
    g_autofree float *values = g_new0(float, layout_floats(&graph->layout));
    return file && params_read(file, "", graph, values, error) ? g_steal_pointer(&values) : NULL;
}

ChannelRange *shipped_leaf_ranges(Error *error)
{
    g_autoptr(Safetensors) file = open_weights(error);
    g_autoptr(Graph) graph = leaf_network(1, TYPE_F32, false).graph;
    return file ? ranges_read(file, graph, error) : NULL;
}

const char *shipped_leaf_name(void)
{
    g_autoptr(GBytes) bytes = leaf_weights();
    const uint64_t digest = digest_bytes(0, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autofree char *name = g_strdup_printf("leaf network %08x", (unsigned)digest);
    return g_intern_string(name);
}

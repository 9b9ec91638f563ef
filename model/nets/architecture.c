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
        .stem = {{16, 3, 2}, {32, 3, 2}},
        .stages = {{1, 1, 32, 0, 0}, {1, 2, 64, 0, 0}, {1, 2, 128, 0, 0}, {1, 1, 96, 128, 1}},
        .expansion = 2,
        .neck = {64, 64, 128},
        .anchor_free = true,
        .head_channels = 32,
    },
};

const Architecture *architecture_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        if (g_ascii_strcasecmp(name, architectures[i].name) == 0)
            return &architectures[i];
    return NULL;
}

void architecture_use_darknet(Architecture *architecture)
{
    // As in the baseline: at stride 8, backbone and neck are equally wide.
    architecture->darknet_channels = architecture->neck[0] / 4;
}

static bool within(int value, int low, int high)
{
    return value >= low && value <= high;
}

static bool is_width(int channels, int multiple)
{
    return within(channels, multiple, 4096) && channels % multiple == 0;
}

static bool stage_is_sound(const Stage *stage, int index)
{
    // A picture has a multiple of this many tokens at the stage's stride.
    const int tokens = 1 << 2 * (STAGES - 1 - index);
    if (!within(stage->repeats, 1, 16) || !within(stage->convolution_blocks, 1, 16) ||
        !is_width(stage->convolution_channels, 32))
        return false;
    return stage->transformer_channels == 0 ||
           (is_width(stage->transformer_channels, 128) && stage->key_pool > 0 &&
            tokens % stage->key_pool == 0);
}

bool architecture_is_sound(const Architecture *architecture)
{
    int stride = 1;
    for (int i = 0; i < STEM_LAYERS && architecture->stem[i].channels; i++) {
        const StemLayer layer = architecture->stem[i];
        if (!is_width(layer.channels, 16) || !within(layer.kernel, 1, 8) ||
            !within(layer.stride, 1, 4) || (layer.kernel % 2 == 0 && layer.stride == 1))
            return false;
        stride *= layer.stride;
    }
    for (int i = 0; i < STAGES; i++)
        if (!stage_is_sound(&architecture->stages[i], i))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(architecture->neck); i++)
        if (!is_width(architecture->neck[i], 32))
            return false;
    if (architecture->head_channels && !is_width(architecture->head_channels, 16))
        return false;
    const int darknet = architecture->darknet_channels;
    return (darknet == 0 || (is_width(darknet, 16) && darknet <= 256)) && stride == 4 &&
           within(architecture->expansion, 1, 8);
}

int architecture_fruit_side(const Architecture *architecture)
{
    return strcmp(architecture->name, "s") == 0 ? 56 : 40;
}

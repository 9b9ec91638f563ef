#include "model/nets/nextvit.h"

#include "model/nets/name.h"

enum { GROUP_CHANNELS = 32, TRANSFORMER_EXPANSION = 2 };

// The fraction of an NTB's channels that goes through attention.
#define ATTENTION_FRACTION 0.75F

static int conv(Graph *graph, int x, const char *name, ConvSpec spec)
{
    spec.weight_init = (Init){INIT_NORMAL, 0.02F};
    return layer_conv(graph, x, name, spec);
}

static int linear(Graph *graph, int x, const char *name)
{
    return conv(graph, x, name, (ConvSpec){channels_of(graph, x), .bias = true, .linear = true});
}

static int norm(Graph *graph, int x, const char *name)
{
    return layer_batch_norm(graph, x, name, 1e-5F, 0.1F);
}

static int conv_norm(Graph *graph, int x, const char *name, ConvSpec spec)
{
    x = conv(graph, x, UNDER(name, "conv"), spec);
    return norm(graph, x, UNDER(name, "norm"));
}

static int patch_embed(Graph *graph, int x, const char *name, int channels, bool halve)
{
    if (halve)
        x = layer_average_squares(graph, x, 2);
    else if (channels_of(graph, x) == channels)
        return x;
    return conv_norm(graph, x, name, (ConvSpec){.out = channels});
}

// Multi-head convolutional attention.
static int mhca(Graph *graph, int x, const char *name)
{
    const int channels = channels_of(graph, x);
    x = conv(graph, x, UNDER(name, "group_conv3x3"),
             (ConvSpec){channels, .kernel = 3, .groups = channels / GROUP_CHANNELS});
    x = layer_activate(graph, norm(graph, x, UNDER(name, "norm")), ACTIVATION_RELU);
    return conv(graph, x, UNDER(name, "projection"), (ConvSpec){.out = channels});
}

static int mlp(Graph *graph, int x, const char *name, int expansion)
{
    const int channels = channels_of(graph, x);
    x = conv(graph, x, UNDER(name, "fc1"), (ConvSpec){expansion * channels, .bias = true});
    x = layer_activate(graph, x, ACTIVATION_RELU);
    return conv(graph, x, UNDER(name, "fc2"), (ConvSpec){channels, .bias = true});
}

// Efficient multi-head self-attention: keys and values come from pooled tokens.
static int e_mhsa(Graph *graph, int x, const char *name, int key_pool)
{
    const int queries = linear(graph, x, UNDER(name, "q"));
    if (key_pool > 1)
        x = norm(graph, layer_average_runs(graph, x, key_pool), UNDER(name, "norm"));
    const int keys = linear(graph, x, UNDER(name, "k"));
    const int values = linear(graph, x, UNDER(name, "v"));
    return linear(graph, layer_attention(graph, queries, keys, values), UNDER(name, "proj"));
}

// Next Convolution Block, after its patch embedding.
static int ncb(Graph *graph, int x, const char *name, int expansion, float drop)
{
    x = layer_residual(graph, x, mhca(graph, x, UNDER(name, "mhca")), drop);
    const int normal = norm(graph, x, UNDER(name, "norm"));
    return layer_residual(graph, x, mlp(graph, normal, UNDER(name, "mlp"), expansion), drop);
}

// Next Transformer Block, after its patch embedding.
static int ntb(Graph *graph, int x, const char *name, const Stage *stage, float drop)
{
    int normal = norm(graph, x, UNDER(name, "norm1"));
    const int attended = e_mhsa(graph, normal, UNDER(name, "e_mhsa"), stage->key_pool);
    const int global = layer_residual(graph, x, attended, drop * ATTENTION_FRACTION);

    const int rest = stage->transformer_channels - channels_of(graph, global);
    int local = patch_embed(graph, global, UNDER(name, "projection"), rest, false);
    local = layer_residual(graph, local, mhca(graph, local, UNDER(name, "mhca")),
                           drop * (1 - ATTENTION_FRACTION));

    x = layer_concat(graph, (int[]){global, local}, 2);
    normal = norm(graph, x, UNDER(name, "norm2"));
    return layer_residual(graph, x, mlp(graph, normal, UNDER(name, "mlp"), TRANSFORMER_EXPANSION),
                          drop);
}

static int stage_period(const Stage *stage)
{
    return stage->convolution_blocks + (stage->transformer_channels > 0);
}

void nextvit(Graph *graph, const Architecture *architecture, int photos, int features[HEAD_LEVELS])
{
    int x = photos;
    for (int i = 0; i < STEM_LAYERS && architecture->stem[i].channels; i++) {
        const StemLayer layer = architecture->stem[i];
        x = conv_norm(graph, x, name_of("stem.%d", i).text,
                      (ConvSpec){layer.channels, .kernel = layer.kernel, .stride = layer.stride});
        x = layer_activate(graph, x, ACTIVATION_RELU);
    }

    int depth = 0, done = 0;
    for (int s = 0; s < STAGES; s++)
        depth += architecture->stages[s].repeats * stage_period(&architecture->stages[s]);
    for (int s = 0; s < STAGES; s++) {
        const Stage *stage = &architecture->stages[s];
        for (int i = 0; i < stage->repeats * stage_period(stage); i++, done++) {
            const Name block = name_of("stages.%d.blocks.%d", s, i);
            const float drop = architecture->drop_rate * (float)done / (float)(depth - 1);
            const bool transformer = i % stage_period(stage) == stage->convolution_blocks;
            const int channels =
                transformer ? (int)((float)stage->transformer_channels * ATTENTION_FRACTION)
                            : stage->convolution_channels;
            x = patch_embed(graph, x, UNDER(block.text, "patch_embed"), channels, s > 0 && i == 0);
            x = transformer ? ntb(graph, x, block.text, stage, drop)
                            : ncb(graph, x, block.text, architecture->expansion, drop);
        }
        if (s > 0)
            features[s - 1] = x;
    }
}

bool is_nextvit_param(const char *name)
{
    return g_str_has_prefix(name, "stem.") || g_str_has_prefix(name, "stages.");
}

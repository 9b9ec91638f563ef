#include "model/check/cases.h"

#include "model/graph/layers.h"

static int input(Graph *graph, int batch, int height, int width, int channels)
{
    const int x = graph_add_activation(graph, batch, height, width, channels);
    graph_tensor(graph, x)->role = ROLE_INPUT;
    graph_tensor(graph, x)->wants_gradient = true;
    return x;
}

static void output(Graph *graph, int y)
{
    graph_tensor(graph, y)->role = ROLE_OUTPUT;
}

// Makes `y` an output with a gradient to start from.
static void seed(Graph *graph, int y)
{
    const int dy = graph_add_like(graph, y);
    graph_tensor(graph, dy)->role = ROLE_INPUT;
    graph_tensor(graph, y)->gradient = dy;
    output(graph, y);
}

static int conv(Graph *graph, int x, ConvSpec spec)
{
    g_autofree char *name = g_strdup_printf("conv%d", graph_node_count(graph));
    return layer_conv(graph, x, name, spec);
}

static int norm(Graph *graph, int x)
{
    g_autofree char *name = g_strdup_printf("norm%d", graph_node_count(graph));
    return layer_batch_norm(graph, x, name, 1e-3F, 0.1F);
}

static int relu(Graph *graph, int x)
{
    return layer_activate(graph, x, ACTIVATION_RELU);
}

static int silu(Graph *graph, int x)
{
    return layer_activate(graph, x, ACTIVATION_SILU);
}

// A 1 x 1 convolution with a bias.
static int mix(Graph *graph, int x, int out)
{
    return conv(graph, x, (ConvSpec){out, .bias = true});
}

static void photo_patches(Graph *graph)
{
    const int photos = layer_photos(graph, 2, 14, 10);
    seed(graph, conv(graph, photos, (ConvSpec){24, .kernel = 3, .stride = 2}));
    seed(graph, conv(graph, photos, (ConvSpec){16, .kernel = 6, .stride = 2}));
}

static void pointwise_convs(Graph *graph)
{
    seed(graph, mix(graph, input(graph, 3, 5, 7, 40), 21));
    seed(graph, conv(graph, input(graph, 3, 1, 1, 48), (ConvSpec){12, .linear = true}));
    seed(graph, mix(graph, input(graph, 1, 1, 9, 32), 1));
}

static void window_convs(Graph *graph)
{
    const int x = input(graph, 2, 7, 6, 24);
    seed(graph, conv(graph, x, (ConvSpec){20, .kernel = 3}));
    seed(graph, conv(graph, x, (ConvSpec){32, .kernel = 3, .stride = 2, .bias = true}));
}

static void grouped_convs(Graph *graph)
{
    const int x = input(graph, 2, 5, 3, 96);
    seed(graph, conv(graph, x, (ConvSpec){96, .kernel = 3, .groups = 3}));
    seed(graph, conv(graph, x, (ConvSpec){96, .kernel = 3, .groups = 6}));
}

// Each epilogue on a convolution; the trunk is an inner tensor, so that outputs may replace it.
static int conv_chain(Graph *graph)
{
    int x = silu(graph, mix(graph, input(graph, 3, 5, 3, 16), 24));
    x = layer_residual(graph, x, conv(graph, x, (ConvSpec){24, .kernel = 3}), 0);
    x = layer_residual(graph, x, mix(graph, relu(graph, mix(graph, x, 40)), 24), 0.3F);
    x = layer_residual(graph, x, mix(graph, silu(graph, mix(graph, x, 16)), 24), 0);
    x = layer_residual(graph, x, conv(graph, silu(graph, x), (ConvSpec){.out = 24}), 0);
    x = layer_residual(graph, x, silu(graph, mix(graph, x, 24)), 0.2F);
    x = layer_residual(graph, x, relu(graph, mix(graph, x, 24)), 0);
    return mix(graph, x, 16);
}

static void conv_epilogues(Graph *graph)
{
    seed(graph, conv_chain(graph));
}

static void conv_epilogues_forward(Graph *graph)
{
    output(graph, conv_chain(graph));
}

static void maps(Graph *graph)
{
    const int x = input(graph, 3, 3, 5, 20), y = input(graph, 3, 3, 5, 20);
    seed(graph, relu(graph, x));
    const int sum = layer_residual(graph, x, silu(graph, y), 0.4F);
    seed(graph, silu(graph, layer_residual(graph, sum, relu(graph, y), 0.5F)));
}

static void norms(Graph *graph)
{
    seed(graph, norm(graph, input(graph, 3, 19, 17, 20)));
    seed(graph, silu(graph, norm(graph, input(graph, 2, 3, 3, 304))));
    seed(graph, norm(graph, input(graph, 37, 1, 2, 16)));
    const int x = input(graph, 2, 5, 7, 96), trunk = silu(graph, x);
    seed(graph, silu(graph, layer_residual(graph, trunk, relu(graph, norm(graph, x)), 0)));
}

static int norm_chain(Graph *graph)
{
    int x = silu(graph, norm(graph, conv(graph, input(graph, 3, 4, 6, 16), (ConvSpec){.out = 24})));
    const int branch = silu(graph, norm(graph, conv(graph, x, (ConvSpec){24, .kernel = 3})));
    x = layer_residual(graph, x, branch, 0);
    x = layer_residual(graph, x, mix(graph, norm(graph, x), 24), 0);
    x = layer_residual(graph, x, norm(graph, mix(graph, x, 24)), 0.3F);
    // As in an attention block: two norms with an average between them.
    const int normal = norm(graph, x);
    output(graph, mix(graph, norm(graph, layer_average_runs(graph, normal, 4)), 16));
    return mix(graph, normal, 16);
}

static void norm_epilogues(Graph *graph)
{
    seed(graph, norm_chain(graph));
}

static void folded_norms(Graph *graph)
{
    output(graph, norm_chain(graph));
}

static void concats(Graph *graph)
{
    const int a = input(graph, 2, 3, 5, 16), b = input(graph, 2, 3, 5, 48);
    const int pair = layer_concat(graph, (int[]){a, b}, 2);
    const int four = layer_concat(graph, (int[]){b, pair, a, input(graph, 2, 3, 5, 32)}, 4);
    seed(graph, silu(graph, four));
    seed(graph, silu(graph, a));
}

static void pools(Graph *graph)
{
    const int x = input(graph, 3, 6, 10, 24);
    seed(graph, layer_average_squares(graph, x, 2));
    seed(graph, layer_average_runs(graph, x, 4));
    seed(graph, layer_upsample(graph, x, 2));
    seed(graph, layer_average_runs(graph, x, 60));
    seed(graph, layer_average_runs(graph, input(graph, 2, 23, 29, 40), 23 * 29));
    const int coarse = layer_average_squares(graph, x, 2);
    seed(graph, layer_residual(graph, input(graph, 3, 3, 5, 24), coarse, 0));
}

static void max_pools(Graph *graph)
{
    const int once = layer_max_pool(graph, input(graph, 2, 7, 9, 24), 5);
    output(graph, once);
    seed(graph, layer_max_pool(graph, once, 5));
    seed(graph, layer_max_pool(graph, input(graph, 1, 2, 1, 16), 5));
}

static void attention(Graph *graph)
{
    const int queries = input(graph, 2, 9, 15, 64), keys = input(graph, 2, 1, 83, 64);
    seed(graph, layer_attention(graph, queries, keys, input(graph, 2, 1, 83, 64)));
    const int few = input(graph, 1, 1, 3, 32);
    seed(graph, layer_attention(graph, few, few, input(graph, 1, 1, 3, 32)));
}

static void context(Graph *graph)
{
    const int x = input(graph, 3, 19, 17, 40);
    seed(graph, layer_context(graph, x, input(graph, 3, 19, 17, 1)));
    const int wide = input(graph, 2, 1, 3, 272);
    seed(graph, layer_context(graph, wide, input(graph, 2, 1, 3, 1)));
}

static void gate(Graph *graph)
{
    const int x = input(graph, 3, 19, 13, 40), t = input(graph, 3, 1, 1, 40);
    const int local = input(graph, 3, 19, 13, 40);
    seed(graph, layer_gate(graph, x, t, local, input(graph, 3, 1, 1, 40)));
}

static void set_head(Graph *graph, int classes, bool anchor_free)
{
    graph->head = (Head){classes,
                         {{{5, 6}, {9, 13}, {16, 11}},
                          {{14, 27}, {29, 21}, {26, 45}},
                          {{48, 37}, {60, 75}, {150, 130}}},
                         .box_gain = 0.3F,
                         .object_gain = 0.7F,
                         .class_gain = 0.2F,
                         .anchor_free = anchor_free};
}

// Decodes for detection, and takes the loss in training.
static void finish(Graph *graph, const int levels[HEAD_LEVELS])
{
    int truths;
    if (graph->training)
        layer_loss(graph, levels, 23, &truths);
    else
        layer_decode(graph, levels);
}

static void head(Graph *graph, int classes, bool anchor_free)
{
    set_head(graph, classes, anchor_free);
    int levels[HEAD_LEVELS];
    for (int i = 0; i < HEAD_LEVELS; i++)
        levels[i] =
            input(graph, 3, 12 >> i, 20 >> i, head_cell_boxes(anchor_free) * head_fields(classes));
    finish(graph, levels);
}

static void one_class_head(Graph *graph)
{
    head(graph, 1, false);
}

static void seven_class_head(Graph *graph)
{
    head(graph, 7, false);
}

static void one_class_free_head(Graph *graph)
{
    head(graph, 1, true);
}

// Its channels pass one block of padding.
static void twelve_class_free_head(Graph *graph)
{
    head(graph, 12, true);
}

static int conv_norm(Graph *graph, int x, ConvSpec spec)
{
    return silu(graph, norm(graph, conv(graph, x, spec)));
}

// A detector in miniature. It has no ReLU, whose steps would make its gradients depend on rounding.
static void miniature(Graph *graph)
{
    set_head(graph, 2, false);
    int x = layer_photos(graph, 2, 64, 96);
    x = conv_norm(graph, x, (ConvSpec){16, .kernel = 3, .stride = 2});
    x = conv_norm(graph, layer_average_squares(graph, x, 2), (ConvSpec){32, 3, .stride = 2});
    const int fine =
        layer_residual(graph, x, conv_norm(graph, x, (ConvSpec){32, .kernel = 3}), 0.2F);
    x = layer_average_squares(graph, fine, 2);
    const int keys = layer_average_runs(graph, x, 4);
    x = layer_residual(graph, x, mix(graph, layer_attention(graph, x, keys, keys), 32), 0);
    const int coarse = layer_average_squares(graph, x, 2);
    x = layer_concat(graph, (int[]){x, layer_upsample(graph, coarse, 2)}, 2);
    x = conv_norm(graph, x, (ConvSpec){64, .kernel = 3, .groups = 2});
    const int summary = layer_context(graph, x, mix(graph, x, 1));
    x = layer_gate(graph, x, summary, x, layer_average_runs(graph, x, 4 * 6));
    int levels[HEAD_LEVELS] = {fine, x, coarse};
    for (int i = 0; i < HEAD_LEVELS; i++)
        levels[i] = mix(graph, levels[i], HEAD_ANCHORS * head_fields(2));
    finish(graph, levels);
}

// The wide tolerances in 16 bits are for ReLU: rounding may move a value across its step.
const Case check_cases[] = {
    {"photo patches", photo_patches, true, 1e-5, 0.012, NULL},
    {"1x1 convolutions", pointwise_convs, true, 1e-5, 0.012, NULL},
    {"3x3 convolutions", window_convs, true, 1e-5, 0.012, NULL},
    {"grouped convolutions", grouped_convs, true, 1e-5, 0.012, NULL},
    {"convolution epilogues", conv_epilogues, true, 2e-5, 0.2, NULL},
    {"convolution epilogues, detection", conv_epilogues_forward, false, 1e-5, 0.02, NULL},
    {"convolution epilogues, gradient at the input", conv_epilogues, false, 2e-5, 0.2, NULL},
    {"activations and residuals", maps, true, 1e-5, 4e-3, NULL},
    {"norms", norms, true, 2e-5, 4e-3, NULL},
    {"norm epilogues", norm_epilogues, true, 1e-4, 0.04, NULL},
    {"folded norms", folded_norms, false, 1e-5, 0.02, NULL},
    {"concatenation", concats, true, 1e-6, 4e-3, NULL},
    {"averages and upsampling", pools, true, 2e-6, 4e-3, NULL},
    {"max pooling", max_pools, true, 1e-6, 4e-3, NULL},
    {"attention", attention, true, 2e-5, 0.015, NULL},
    {"context", context, true, 2e-5, 8e-3, NULL},
    {"gate", gate, true, 1e-5, 4e-3, NULL},
    {"decoding, one class", one_class_head, false, 1e-5, 1e-5, NULL},
    {"decoding, seven classes", seven_class_head, false, 1e-5, 1e-5, NULL},
    {"loss, one class", one_class_head, true, 2e-5, 4e-3, NULL},
    {"loss, seven classes", seven_class_head, true, 2e-5, 4e-3, NULL},
    {"anchor-free decoding, one class", one_class_free_head, false, 1e-5, 1e-5, NULL},
    {"anchor-free decoding, twelve classes", twelve_class_free_head, false, 1e-5, 1e-5, NULL},
    {"task-aligned loss, one class", one_class_free_head, true, 2e-5, 4e-3, NULL},
    {"task-aligned loss, twelve classes", twelve_class_free_head, true, 2e-5, 4e-3, NULL},
    {"miniature, detection", miniature, false, 1e-5, 0.02, NULL},
    {"miniature, training", miniature, true, 2e-4, 0.1, NULL},
};
const int check_case_count = G_N_ELEMENTS(check_cases);

const Case *check_case(const char *name)
{
    const Case *found = check_cases;
    while (strcmp(found->name, name) != 0)
        g_assert(++found < check_cases + check_case_count);
    return found;
}

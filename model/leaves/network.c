#include "model/leaves/network.h"

#include "model/graph/layers.h"
#include "model/leaves/crop.h"

enum { FINE = 32, COARSE = 64 }; // channels, at a cell's size and at twice that

static const Init small_weights = {INIT_NORMAL, 0.05F};

static int conv_norm(Graph *graph, int x, const char *name, int out, int kernel, int stride)
{
    g_autofree char *norm = g_strconcat(name, ".norm", NULL);
    const ConvSpec spec = {
        .out = out, .kernel = kernel, .stride = stride, .weight_init = small_weights};
    return layer_batch_norm(graph, layer_conv(graph, x, name, spec), norm, 1e-5F, 0.03F);
}

static int relu(Graph *graph, int x)
{
    return layer_activate(graph, x, ACTIVATION_RELU);
}

static int block(Graph *graph, int x, const char *name, int out, int stride)
{
    return relu(graph, conv_norm(graph, x, name, out, 3, stride));
}

static int add(Graph *graph, int a, int b)
{
    return layer_residual(graph, a, b, 0);
}

LeafNetwork leaf_network(int batch, TensorType activation_type, bool training)
{
    Graph *graph = graph_new(activation_type, training);
    const int pixels = layer_photos(graph, batch, CROP_SIDE, CROP_SIDE);
    const int guides = layer_photos(graph, batch, MAP_SIDE, MAP_SIDE);

    const int guide = conv_norm(graph, guides, "guide", FINE, 3, 1);
    int fine = block(graph, pixels, "stem", FINE, 2);
    fine = relu(graph, add(graph, guide, conv_norm(graph, fine, "fine1", FINE, 3, 2)));
    fine = block(graph, fine, "fine2", FINE, 1);

    int coarse = block(graph, fine, "coarse1", COARSE, 2);
    coarse = add(graph, coarse, block(graph, coarse, "coarse2", COARSE, 1));
    // The crop's mean tells every cell of the light, and of what this fruit looks like.
    int whole = layer_average_squares(graph, coarse, MAP_SIDE / 2);
    whole = relu(graph, conv_norm(graph, whole, "whole", COARSE, 1, 1));
    coarse = add(graph, coarse, layer_upsample(graph, whole, MAP_SIDE / 2));
    coarse = add(graph, coarse, block(graph, coarse, "coarse3", COARSE, 1));
    coarse = add(graph, coarse, block(graph, coarse, "coarse4", COARSE, 1));

    const int up = layer_upsample(graph, conv_norm(graph, coarse, "up", FINE, 1, 1), 2);
    fine = block(graph, relu(graph, add(graph, fine, up)), "fine3", FINE, 1);
    const int logits = layer_conv(
        graph, fine, "maps", (ConvSpec){SEEN_KINDS, .bias = true, .weight_init = small_weights});
    graph_tensor(graph, logits)->role = ROLE_OUTPUT;
    graph_finish(graph);
    return (LeafNetwork){graph, pixels, guides, logits};
}

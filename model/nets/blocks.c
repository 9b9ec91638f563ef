#include "model/nets/blocks.h"

#include "model/maths/pixel.h"
#include "model/nets/name.h"

int plain_conv(Graph *graph, int x, const char *name, ConvSpec spec)
{
    const Tensor *in = graph_tensor(graph, x);
    const int channels = in->type == TYPE_U8 ? INPUT_COLOURS : in->channels;
    const int fan_in = channels * MAX(1, spec.kernel * spec.kernel);
    spec.weight_init = (Init){INIT_UNIFORM, 1 / sqrtf((float)fan_in)};
    return layer_conv(graph, x, name, spec);
}

int cbs(Graph *graph, int x, const char *name, int channels, int kernel, int stride)
{
    x = plain_conv(graph, x, UNDER(name, "conv"),
                   (ConvSpec){channels, .kernel = kernel, .stride = stride});
    x = layer_batch_norm(graph, x, UNDER(name, "norm"), 1e-3F, 0.03F);
    return layer_activate(graph, x, ACTIVATION_SILU);
}

int c3(Graph *graph, int x, const char *name, int channels, int depth, bool residual)
{
    const int half = channels / 2;
    int deep = cbs(graph, x, UNDER(name, "deep.0"), half, 1, 1);
    const int direct = cbs(graph, x, UNDER(name, "direct"), half, 1, 1);
    for (int i = 0; i < depth; i++) {
        int pair = cbs(graph, deep, name_of("%s.deep.%d", name, 2 * i + 1).text, half, 1, 1);
        pair = cbs(graph, pair, name_of("%s.deep.%d", name, 2 * i + 2).text, half, 3, 1);
        deep = residual ? layer_residual(graph, deep, pair, 0) : pair;
    }
    return cbs(graph, layer_concat(graph, (int[]){deep, direct}, 2), UNDER(name, "out"), channels,
               1, 1);
}

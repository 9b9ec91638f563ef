#include "model/nets/agyolo.h"

#include "model/nets/blocks.h"
#include "model/nets/cspdarknet.h"
#include "model/nets/name.h"
#include "model/nets/nextvit.h"

enum { GCFM_REDUCTION = 4, SPPF_WINDOW = 5 };

const Anchor standard_anchors[HEAD_LEVELS][HEAD_ANCHORS] = {
    {{10, 13}, {16, 30}, {33, 23}},
    {{30, 61}, {62, 45}, {59, 119}},
    {{116, 90}, {156, 198}, {373, 326}},
};

static int join(Graph *graph, int first, int second, const char *name, int channels)
{
    return c3(graph, layer_concat(graph, (int[]){first, second}, 2), name, channels, 1, false);
}

// Spatial pyramid pooling, by chained max pools.
static int sppf(Graph *graph, int x, const char *name, int channels)
{
    int scales[4] = {cbs(graph, x, UNDER(name, "in"), channels_of(graph, x) / 2, 1, 1)};
    for (int i = 1; i < 4; i++)
        scales[i] = layer_max_pool(graph, scales[i - 1], SPPF_WINDOW);
    return cbs(graph, layer_concat(graph, scales, 4), UNDER(name, "out"), channels, 1, 1);
}

// FPN carries meaning down to the fine maps; PAN carries detail back up.
static void neck(Graph *graph, const int width[HEAD_LEVELS], const int in[HEAD_LEVELS],
                 int out[HEAD_LEVELS])
{
    const int top =
        cbs(graph, sppf(graph, in[2], "neck.sppf", width[2]), "neck.top", width[1], 1, 1);
    int middle = join(graph, layer_upsample(graph, top, 2), in[1], "neck.fpn4", width[1]);
    middle = cbs(graph, middle, "neck.middle", width[0], 1, 1);
    out[0] = join(graph, layer_upsample(graph, middle, 2), in[0], "neck.fpn3", width[0]);
    out[1] = join(graph, cbs(graph, out[0], "neck.down3", width[0], 3, 2), middle, "neck.pan4",
                  width[1]);
    out[2] =
        join(graph, cbs(graph, out[1], "neck.down4", width[1], 3, 2), top, "neck.pan5", width[2]);
}

// A gate's logits, through a bottleneck. They start at zero.
static int gate_logits(Graph *graph, int x, const char *name)
{
    const int channels = channels_of(graph, x);
    x = plain_conv(graph, x, UNDER(name, "reduce"),
                   (ConvSpec){channels / GCFM_REDUCTION, .bias = true});
    x = layer_activate(graph, x, ACTIVATION_RELU);
    return layer_conv(graph, x, UNDER(name, "expand"), (ConvSpec){channels, .bias = true});
}

// The Global Context Fusion Module. It starts as the identity: no context, both gates at a half.
static int gcfm(Graph *graph, int x, const char *name)
{
    const Tensor shape = *graph_tensor(graph, x);
    const int positions =
        plain_conv(graph, x, UNDER(name, "positions"), (ConvSpec){1, .bias = true});
    const int context =
        layer_conv(graph, layer_context(graph, x, positions), UNDER(name, "transform"),
                   (ConvSpec){shape.channels, .bias = true});
    const int local = gate_logits(graph, x, UNDER(name, "local"));
    const int mean = layer_average_runs(graph, x, shape.height * shape.width);
    return layer_gate(graph, x, context, local, gate_logits(graph, mean, UNDER(name, "global")));
}

Network agyolo(const NetworkSpec *spec, NetworkShape shape, TensorType activation_type)
{
    Graph *graph = graph_new(activation_type, shape.truth_rows > 0);
    graph->head = spec->head;
    graph->head.anchor_free = spec->architecture->anchor_free;
    Network net = {.graph = graph, .truths = NO_TENSOR, .loss = NO_TENSOR, .decoded = NO_TENSOR};
    net.photos = layer_photos(graph, shape.batch, shape.height, shape.width);
    const Architecture *architecture = spec->architecture;
    if (architecture->darknet_channels)
        cspdarknet(graph, architecture->darknet_channels, net.photos, net.features);
    else
        nextvit(graph, architecture, net.photos, net.features);
    neck(graph, architecture->neck, net.features, net.necks);
    const int boxes = head_cell_boxes(architecture->anchor_free);
    for (int level = 0; level < HEAD_LEVELS; level++) {
        int x = net.necks[level];
        if (!architecture->no_gcfm)
            x = gcfm(graph, x, name_of("gcfm.%d", level).text);
        if (architecture->head_channels)
            x = cbs(graph, x, name_of("tower.%d", level).text, architecture->head_channels, 3, 1);
        const ConvSpec fields = {boxes * head_fields(spec->head.classes), .bias = true};
        net.levels[level] = plain_conv(graph, x, name_of("head.%d", level).text, fields);
    }
    if (graph->training)
        net.loss = layer_loss(graph, net.levels, shape.truth_rows, &net.truths);
    else
        net.decoded = layer_decode(graph, net.levels);
    graph_finish(graph);
    return net;
}

Graph *agyolo_params(const NetworkSpec *spec)
{
    return agyolo(spec, (NetworkShape){1, SIDE_MULTIPLE, SIDE_MULTIPLE, 0}, TYPE_F32).graph;
}

float *agyolo_initial_values(const NetworkSpec *spec, uint64_t seed)
{
    g_autoptr(Graph) graph = agyolo_params(spec);
    float *values = graph_initial_values(graph, seed);
    const int classes = spec->head.classes;
    for (int level = 0; level < HEAD_LEVELS; level++) {
        float *bias = values + graph_find_param(graph, name_of("head.%d.bias", level).text)->offset;
        // About 8 objects in a picture of 640 px, of any class.
        const float cells = powf(640 / (float)head_stride(level), 2);
        for (int a = 0; a < head_cell_boxes(graph->head.anchor_free);
             a++, bias += head_fields(classes)) {
            bias[FIELD_OBJECT] = logf(8 / cells);
            for (int i = 0; i < classes; i++)
                bias[FIELD_CLASSES + i] = logf(0.6F / ((float)classes - 0.99999F));
        }
    }
    return values;
}

bool is_head_param(const char *name)
{
    return g_str_has_prefix(name, "head.");
}

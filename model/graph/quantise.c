#include "model/graph/quantise.h"

#include "model/graph/passes.h"
#include "model/graph/uses.h"
#include "model/maths/pixel.h"

// A channel that was quiet in the photos measured may speak up in others, so each gets at least
// this fraction of its tensor's widest range.
#define QUIET_CHANNEL_FRACTION (1.0F / 16)
#define NARROWEST_RANGE 1e-6F

// By parameter, where its convolution's ranges start; after the last, how many there are.
static size_t *range_starts(const Graph *graph)
{
    size_t *starts = g_new0(size_t, graph->params->len + 1);
    for (int n = 0; n < graph_node_count(graph); n++) {
        const Node *node = graph_node(graph, n);
        if (node->op == OP_CONV)
            starts[node->weight + 1] =
                channels_of(graph, node->in[0]) + channels_of(graph, node->out[0]);
    }
    for (guint i = 0; i < graph->params->len; i++)
        starts[i + 1] += starts[i];
    return starts;
}

size_t graph_range_count(const Graph *graph)
{
    g_autofree size_t *starts = range_starts(graph);
    return starts[graph->params->len];
}

// Leaves the graph with no nodes, for a pass to add them back among its own.
static GArray *take_nodes(Graph *graph)
{
    GArray *nodes = graph->nodes;
    graph->nodes = g_array_new(FALSE, FALSE, sizeof(Node));
    return nodes;
}

static void watch(Graph *graph, int tensor, size_t first_range)
{
    if (tensor == NO_TENSOR)
        return;
    Node node = node_new(OP_RANGE);
    node.in[0] = tensor;
    node.out[0] =
        graph_add_plain(graph, TYPE_F32, ROLE_OUTPUT, 1, 1, 2, graph_tensor(graph, tensor)->padded);
    node.first_channel = (int)first_range;
    graph_add_node(graph, node);
}

void graph_watch_ranges(Graph *graph)
{
    g_autofree size_t *starts = range_starts(graph);
    g_autoptr(GArray) nodes = take_nodes(graph);
    for (guint n = 0; n < nodes->len; n++) {
        const Node node = g_array_index(nodes, Node, n);
        if (node.op != OP_CONV) {
            graph_add_node(graph, node);
            continue;
        }
        const size_t output = starts[node.weight] + channels_of(graph, node.in[0]);
        watch(graph, node.in[0], starts[node.weight]);
        watch(graph, node.in[IN_ADDEND], output);
        watch(graph, graph_add_node(graph, node), output);
    }
    graph_plan_memory(graph);
}

// Returns whether it had to grow.
static bool cover(ChannelRange *range, ChannelRange other)
{
    const ChannelRange before = *range;
    *range = (ChannelRange){MIN(before.low, other.low), MAX(before.high, other.high)};
    return range->low < before.low || range->high > before.high;
}

void ranges_widen(ChannelRange *ranges, const Graph *graph, const Node *watcher, const float *seen)
{
    const Tensor *x = graph_tensor(graph, watcher->in[0]);
    for (int c = 0; c < x->channels; c++)
        cover(&ranges[watcher->first_channel + c], (ChannelRange){seen[c], seen[x->padded + c]});
}

// Whether the node only picks or averages values within each channel, which works on bytes as
// they are.
static bool keeps_levels(const Node *node)
{
    const bool averages = (node->op == OP_POOL || node->op == OP_UPSAMPLE);
    return !node_has_epilogue(node) &&
           (averages || node->op == OP_MAX_POOL || node->op == OP_CONCAT);
}

// The heads, where rounding would move the boxes, and single pixels cost too little to gain.
static bool gains_by_bytes(const Graph *graph, const Uses *uses, const Node *node)
{
    if (node->op != OP_CONV)
        return false;
    const Tensor *x = graph_tensor(graph, node->in[0]);
    const int reader = uses[node->out[0]].last_reader;
    return x->height * x->width > 1 &&
           (reader == NO_NODE || graph_node(graph, reader)->op != OP_DECODE);
}

// By tensor: whether a reader would like it in bytes.
static bool *find_wanted(const Graph *graph, const bool *is_int8)
{
    bool *wanted = g_new0(bool, graph->tensors->len);
    for (int n = graph_node_count(graph) - 1; n >= 0; n--) {
        const Node *node = graph_node(graph, n);
        if (graph_tensor(graph, node->out[0])->role != ROLE_INNER)
            wanted[node->out[0]] = false;
        if (is_int8[n])
            wanted[node->in[0]] = true;
        if (!wanted[node->out[0]] || !(is_int8[n] || keeps_levels(node)))
            continue;
        for (int i = 0; i < NODE_INPUTS; i++)
            if (node->in[i] != NO_TENSOR)
                wanted[node->in[i]] = true;
    }
    return wanted;
}

static bool is_bytes(const Graph *graph, int tensor)
{
    return graph_tensor(graph, tensor)->type == TYPE_Q8;
}

static bool reads_only_bytes(const Graph *graph, const Node *node)
{
    for (int i = 0; i < NODE_INPUTS; i++)
        if (node->in[i] != NO_TENSOR && !is_bytes(graph, node->in[i]))
            return false;
    return true;
}

// The tensor itself, or its copy of the other type, which is made when first needed.
static int as_type(Graph *graph, int *copies, int tensor, bool bytes)
{
    if (tensor == NO_TENSOR || is_bytes(graph, tensor) == bytes)
        return tensor;
    if (!copies[tensor]) {
        Node node = node_new(OP_CONVERT);
        node.in[0] = tensor;
        node.out[0] = graph_add_like(graph, tensor);
        if (bytes)
            graph_tensor(graph, node.out[0])->type = TYPE_Q8;
        copies[tensor] = graph_add_node(graph, node);
    }
    return copies[tensor];
}

static void choose_types(Graph *graph)
{
    g_autofree Uses *uses = graph_uses(graph);
    g_autofree bool *is_int8 = g_new(bool, graph->nodes->len);
    for (int n = 0; n < graph_node_count(graph); n++)
        is_int8[n] = gains_by_bytes(graph, uses, graph_node(graph, n));
    g_autofree bool *wanted = find_wanted(graph, is_int8);
    g_autofree int *copies = g_new0(int, graph->tensors->len);
    g_autoptr(GArray) nodes = take_nodes(graph);
    for (guint n = 0; n < nodes->len; n++) {
        Node node = g_array_index(nodes, Node, n);
        const bool bytes =
            wanted[node.out[0]] && (is_int8[n] || node.op == OP_PATCHES ||
                                    (keeps_levels(&node) && reads_only_bytes(graph, &node)));
        for (int i = 0; i < NODE_INPUTS && node.op != OP_PATCHES; i++)
            node.in[i] = as_type(graph, copies, node.in[i], bytes || (i == 0 && is_int8[n]));
        if (bytes)
            graph_tensor(graph, node.out[0])->type = TYPE_Q8;
        graph_add_node(graph, node);
    }
}

static void cover_measured(const Graph *graph, ChannelRange **ranges, int tensor,
                           const ChannelRange *measured)
{
    float widest = NARROWEST_RANGE;
    for (int c = 0; c < channels_of(graph, tensor); c++)
        widest = MAX(widest, measured[c].high - measured[c].low);
    for (int c = 0; c < channels_of(graph, tensor); c++) {
        cover(&ranges[tensor][c], measured[c]);
        cover(&ranges[tensor][c],
              (ChannelRange){0, measured[c].low + widest * QUIET_CHANNEL_FRACTION});
    }
}

// Libraries scale each channel before an activation, but after it only all channels alike. ReLU
// lets a scale through, which leaves only the byte for zero to share.
static bool suit_activation(Activation activation, ChannelRange *ranges, int channels)
{
    ChannelRange all = {0};
    for (int c = 0; c < channels; c++)
        cover(&all, ranges[c]);
    bool grew = false;
    for (int c = 0; c < channels; c++) {
        if (activation == ACTIVATION_SILU)
            grew |= cover(&ranges[c], all);
        else if (activation == ACTIVATION_RELU && all.low < 0)
            grew |= cover(&ranges[c], (ChannelRange){-ranges[c].high, -ranges[c].low});
    }
    return grew;
}

// Widens the ranges around a node that writes bytes until node.h's rules hold for it.
static bool reconcile(const Graph *graph, ChannelRange **ranges, const Node *node)
{
    ChannelRange *y = ranges[node->out[0]];
    bool grew = suit_activation(node->activation, y, channels_of(graph, node->out[0]));
    for (int i = 0; i < NODE_INPUTS; i++) {
        if (node->in[i] == NO_TENSOR || !(i == IN_ADDEND || keeps_levels(node)))
            continue;
        for (int c = 0; c < channels_of(graph, node->in[i]); c++, y++) {
            grew |= cover(y, ranges[node->in[i]][c]);
            grew |= cover(&ranges[node->in[i]][c], *y);
        }
    }
    return grew;
}

// Patches keep the photo's own bytes.
static Quantisation pixel_levels(int colour)
{
    const float black = pixel_input((unsigned char[]){0, 0, 0, 0}, colour);
    const float white = pixel_input((unsigned char[]){255, 255, 255, 255}, colour);
    return (Quantisation){(white - black) / UINT8_MAX, UINT8_MAX * black / (black - white)};
}

static Quantisation quantisation_over(ChannelRange range)
{
    const float width = MAX(range.high - range.low, NARROWEST_RANGE);
    return (Quantisation){width / UINT8_MAX, rintf(UINT8_MAX * (-range.low / width))};
}

static void set_levels(Graph *graph, const Node *writer, const ChannelRange *ranges)
{
    Tensor *y = graph_tensor(graph, writer->out[0]);
    y->first_level = (int)graph->quantisations->len;
    g_array_set_size(graph->quantisations, graph->quantisations->len + y->padded);
    Quantisation *quantisations =
        &g_array_index(graph->quantisations, Quantisation, y->first_level);
    for (int c = 0; c < y->channels; c++)
        quantisations[c] = writer->op == OP_PATCHES ? pixel_levels(c % INPUT_COLOURS)
                                                    : quantisation_over(ranges[c]);
}

static void choose_levels(Graph *graph, const ChannelRange *measured)
{
    g_autoptr(GPtrArray) by_tensor = g_ptr_array_new_with_free_func(g_free);
    for (guint t = 0; t < graph->tensors->len; t++)
        g_ptr_array_add(by_tensor, g_new0(ChannelRange, channels_of(graph, (int)t)));
    ChannelRange **ranges = (ChannelRange **)by_tensor->pdata;
    g_autofree size_t *starts = range_starts(graph);
    const Node *first = graph_node(graph, 0), *end = first + graph_node_count(graph);
    for (const Node *node = first; node < end; node++) {
        if (node->op != OP_CONV)
            continue;
        const ChannelRange *own = measured + starts[node->weight];
        cover_measured(graph, ranges, node->in[0], own);
        cover_measured(graph, ranges, node->out[0], own + channels_of(graph, node->in[0]));
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (const Node *node = first; node < end; node++)
            grew |= is_bytes(graph, node->out[0]) && reconcile(graph, ranges, node);
    }
    for (const Node *node = first; node < end; node++)
        if (is_bytes(graph, node->out[0]))
            set_levels(graph, node, ranges[node->out[0]]);
}

void graph_quantise(Graph *graph, const ChannelRange *ranges, int weight_bits)
{
    graph->weight_bits = weight_bits;
    choose_types(graph);
    choose_levels(graph, ranges);
    graph_plan_memory(graph);
}

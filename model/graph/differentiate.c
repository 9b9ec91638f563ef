// The gradient pass: walks the nodes backwards and appends each one's gradient nodes.
#include "model/graph/passes.h"

typedef struct {
    Graph *graph;
    bool *needed; // by forward tensor: something that wants a gradient lies at or before it
} Backward;

static bool *find_needed(const Graph *graph)
{
    bool *needed = g_new0(bool, graph->tensors->len);
    for (guint t = 0; t < graph->tensors->len; t++)
        needed[t] = graph_tensor(graph, (int)t)->wants_gradient;
    for (int n = 0; n < graph_node_count(graph); n++) {
        const Node *node = graph_node(graph, n);
        bool any = graph->training && node->weight != NO_PARAM;
        for (int i = 0; i < NODE_INPUTS; i++)
            any |= node->in[i] != NO_TENSOR && needed[node->in[i]];
        needed[node->out[0]] |= any;
    }
    return needed;
}

// Adds one reader's contribution to a tensor's gradient. The fusion pass tries to absorb the
// addition.
static void contribute(Backward *pass, int tensor, int contribution)
{
    if (!pass->needed[tensor])
        return;
    const int so_far = graph_tensor(pass->graph, tensor)->gradient;
    if (so_far != NO_TENSOR) {
        Node sum = node_new(OP_ELEMENTWISE);
        // The newer of the two goes first, as its writer is the one to fuse with.
        sum.in[0] = MAX(contribution, so_far);
        sum.in[IN_ADDEND] = MIN(contribution, so_far);
        sum.out[0] = graph_add_like(pass->graph, tensor);
        contribution = graph_add_node(pass->graph, sum);
    }
    graph_tensor(pass->graph, tensor)->gradient = contribution;
}

// A node with the forward one's settings and operands, and no outputs yet.
static Node gradient_node(const Node *forward, Op op, int dy)
{
    Node node = *forward;
    node.op = op;
    node.in[IN_DY] = dy;
    node.in[IN_DROP] = node.in[IN_ADDEND] = NO_TENSOR;
    for (int i = 0; i < NODE_OUTPUTS; i++)
        node.out[i] = NO_TENSOR;
    return node;
}

// Appends a node whose out[0] is a contribution of x's gradient.
static void add_contribution(Backward *pass, int x, Node node)
{
    if (!pass->needed[x])
        return;
    node.out[0] = graph_add_like(pass->graph, x);
    contribute(pass, x, graph_add_node(pass->graph, node));
}

// Appends a node that gives the gradients at all of its first `count` operands.
static void add_contributions(Backward *pass, Node node, int count)
{
    for (int i = 0; i < count; i++)
        node.out[i] = graph_add_like(pass->graph, node.in[i]);
    graph_add_node(pass->graph, node);
    for (int i = 0; i < count; i++)
        contribute(pass, node.in[i], node.out[i]);
}

// The gradient before the drop and the activation, whose slope is read from `activated`.
static int through_epilogue(Backward *pass, const Node *forward, int activated, int dy)
{
    Node node = node_new(OP_ELEMENTWISE_GRAD);
    node.in[IN_DY] = dy;
    node.in[IN_DROP] = forward->in[IN_DROP];
    node.drop_site = forward->drop_site;
    node.activation = forward->activation;
    node.in[0] = forward->activation == ACTIVATION_NONE ? NO_TENSOR : activated;
    node.bias = pass->graph->training ? forward->bias : NO_PARAM;
    if (node_has_epilogue(&node))
        dy = node.out[0] = graph_add_like(pass->graph, dy);
    if (node.out[0] != NO_TENSOR || node.bias != NO_PARAM)
        graph_add_node(pass->graph, node);
    return dy;
}

static void conv_backward(Backward *pass, const Node *conv, int dy)
{
    Node node =
        gradient_node(conv, OP_CONV_WEIGHT_GRAD, through_epilogue(pass, conv, conv->out[0], dy));
    node.activation = ACTIVATION_NONE;
    node.bias = NO_PARAM;
    if (pass->graph->training)
        graph_add_node(pass->graph, node);
    node.op = OP_CONV_DATA_GRAD;
    node.in[0] = NO_TENSOR;
    add_contribution(pass, conv->in[0], node);
}

static void concat_backward(Backward *pass, const Node *concat, int dy)
{
    Node slice = node_new(OP_SLICE);
    slice.in[0] = dy;
    for (int i = 0; i < MAX_OPERANDS && concat->in[i] != NO_TENSOR; i++) {
        add_contribution(pass, concat->in[i], slice);
        slice.first_channel += channels_of(pass->graph, concat->in[i]);
    }
}

static void node_backward(Backward *pass, const Node *node, int dy)
{
    if (node->in[IN_ADDEND] != NO_TENSOR)
        contribute(pass, node->in[IN_ADDEND], dy);
    switch (node->op) {
    case OP_CONV:
        conv_backward(pass, node, dy);
        break;
    case OP_BATCH_NORM: {
        Node gradient = gradient_node(node, OP_BATCH_NORM_GRAD, dy);
        gradient.in[1] = node->out[1];
        add_contributions(pass, gradient, 1);
        break;
    }
    case OP_ELEMENTWISE:
        if (pass->needed[node->in[0]])
            contribute(pass, node->in[0], through_epilogue(pass, node, node->in[0], dy));
        break;
    case OP_CONCAT:
        concat_backward(pass, node, dy);
        break;
    case OP_POOL:
    case OP_UPSAMPLE: {
        Node transpose =
            gradient_node(node, node->op == OP_POOL ? OP_UPSAMPLE : OP_POOL, NO_TENSOR);
        transpose.in[0] = dy;
        add_contribution(pass, node->in[0], transpose);
        break;
    }
    case OP_MAX_POOL:
        add_contributions(pass, gradient_node(node, OP_MAX_POOL_GRAD, dy), 1);
        break;
    case OP_ATTENTION:
        add_contributions(pass, gradient_node(node, OP_ATTENTION_GRAD, dy), 3);
        break;
    case OP_CONTEXT:
        add_contributions(pass, gradient_node(node, OP_CONTEXT_GRAD, dy), 2);
        break;
    case OP_GATE:
        add_contributions(pass, gradient_node(node, OP_GATE_GRAD, dy), 4);
        break;
    default:
        g_assert_not_reached();
    }
}

void graph_differentiate(Graph *graph)
{
    g_autofree bool *needed = find_needed(graph);
    Backward pass = {graph, needed};
    const int forward_tensors = (int)graph->tensors->len;
    for (int n = graph_node_count(graph) - 1; n >= 0; n--) {
        const Node node = *graph_node(graph, n);
        const int dy = graph_tensor(graph, node.out[0])->gradient;
        if (dy != NO_TENSOR && needed[node.out[0]])
            node_backward(&pass, &node, dy);
    }
    for (int t = 0; t < forward_tensors; t++) {
        const Tensor *tensor = graph_tensor(graph, t);
        if (!tensor->wants_gradient || tensor->gradient == NO_TENSOR)
            continue;
        Tensor *gradient = graph_tensor(graph, tensor->gradient);
        if (gradient->role == ROLE_INNER)
            gradient->role = ROLE_OUTPUT;
    }
}

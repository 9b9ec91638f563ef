// The memory plan. Each tensor takes the lowest free place when it is written and gives it up
// after its last reader, which keeps reusing the addresses that are still in the cache.
#include "model/graph/passes.h"
#include "model/graph/uses.h"

typedef struct {
    size_t start, end;
    int tensor;
} Block;

typedef struct {
    Graph *graph;
    const Uses *uses;
    GArray *taken; // of Block, by address
} Arena;

static void place(Arena *arena, int tensor)
{
    Tensor *described = graph_tensor(arena->graph, tensor);
    const size_t bytes = round_up(tensor_bytes(described), ARENA_ALIGNMENT);
    size_t start = 0;
    guint next = 0;
    for (; next < arena->taken->len; next++) {
        const Block *block = &g_array_index(arena->taken, Block, next);
        if (block->start - start >= bytes)
            break;
        start = block->end;
    }
    const Block block = {start, start + bytes, tensor};
    g_array_insert_val(arena->taken, next, block);
    described->offset = start;
    arena->graph->arena_bytes = MAX(arena->graph->arena_bytes, block.end);
}

static bool is_spent(const Arena *arena, int tensor, int node)
{
    return graph_tensor(arena->graph, tensor)->role == ROLE_INNER &&
           arena->uses[tensor].last_reader <= node;
}

static bool may_overwrite(const Node *node, int slot)
{
    for (int other = 0; other < NODE_INPUTS; other++)
        if (other != slot && node->in[other] == node->in[slot])
            return false;
    return slot == IN_ADDEND || (slot == 0 && node->op == OP_ELEMENTWISE) ||
           (slot == IN_DY && (node->op == OP_BATCH_NORM_GRAD || node->op == OP_ELEMENTWISE_GRAD));
}

// Hands out[0] the memory of an input that this node is the last to read, if node.h allows it.
static bool place_over_input(Arena *arena, int n)
{
    const Node *node = graph_node(arena->graph, n);
    for (int slot = NODE_INPUTS - 1; slot >= 0; slot--) {
        const int input = node->in[slot];
        if (input == NO_TENSOR || !is_spent(arena, input, n) || !may_overwrite(node, slot))
            continue;
        for (guint i = 0; i < arena->taken->len; i++)
            if (g_array_index(arena->taken, Block, i).tensor == input)
                g_array_index(arena->taken, Block, i).tensor = node->out[0];
        graph_tensor(arena->graph, node->out[0])->offset =
            graph_tensor(arena->graph, input)->offset;
        return true;
    }
    return false;
}

void graph_plan_memory(Graph *graph)
{
    g_autofree Uses *uses = graph_uses(graph);
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(Block));
    Arena arena = {graph, uses, taken};
    graph->arena_bytes = 0;
    for (guint t = 0; t < graph->tensors->len; t++)
        if (graph_tensor(graph, (int)t)->role != ROLE_INNER)
            place(&arena, (int)t);

    for (int n = 0; n < graph_node_count(graph); n++) {
        for (int i = 0; i < NODE_OUTPUTS; i++) {
            const int output = graph_node(graph, n)->out[i];
            if (output == NO_TENSOR || graph_tensor(graph, output)->role != ROLE_INNER)
                continue;
            if (i > 0 || !place_over_input(&arena, n))
                place(&arena, output);
        }
        for (guint i = taken->len; i-- > 0;)
            if (is_spent(&arena, g_array_index(taken, Block, i).tensor, n))
                g_array_remove_index(taken, i);
    }
}

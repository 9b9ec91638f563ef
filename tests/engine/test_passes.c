// Fusion, folding and the memory plan change nothing that a graph computes.
#include "model/check/trial.h"
#include "model/graph/uses.h"
#include "tests/engine/fusions.h"

#include <criterion/criterion.h>

static void assert_same_results(const Case *check, AcceptsFusion one, AcceptsFusion other,
                                double tolerance)
{
    g_autoptr(Trial) first = trial_new(check, TYPE_F32, one);
    g_autoptr(Trial) second = trial_new(check, TYPE_F32, other);
    g_autoptr(Results) expected = trial_run_reference(first);
    g_autoptr(Results) found = trial_run_reference(second);
    const Difference worst = results_difference(expected, found);
    cr_assert(worst.error <= tolerance, "%s: %s is off by %g", check->name, worst.where,
              worst.error);
    cr_assert(graph_node_count(second->graph) <= graph_node_count(first->graph));
}

Test(passes, fused_equals_unfused)
{
    for (int i = 0; i < check_case_count; i++)
        assert_same_results(&check_cases[i], fuse_none, fuse_all, 1e-7);
}

Test(passes, folded_equals_normalised_by_running_statistics)
{
    assert_same_results(check_case("folded norms"), NULL, fuse_all, 2e-6);
    assert_same_results(check_case("miniature, detection"), NULL, fuse_all, 2e-6);
    assert_same_results(&network_cases[0], NULL, fuse_all, 1e-5);
}

Test(passes, the_cases_hold_every_operation_and_epilogue)
{
    enum { BARE = 1, RELU = 2, SILU = 4, DROP = 8, ADDEND = 16, IN_PLACE = 32 };
    int seen[OP_COUNT] = {0};
    for (int i = 0; i < check_case_count; i++) {
        g_autoptr(Trial) trial = trial_new(&check_cases[i], TYPE_F32, fuse_all);
        for (int n = 0; n < graph_node_count(trial->graph); n++) {
            const Node *node = graph_node(trial->graph, n);
            seen[node->op] |= BARE << node->activation | (node->in[IN_DROP] != NO_TENSOR) * DROP;
            if (node->in[IN_ADDEND] == NO_TENSOR)
                continue;
            const size_t addend = graph_tensor(trial->graph, node->in[IN_ADDEND])->offset;
            seen[node->op] |=
                ADDEND | (addend == graph_tensor(trial->graph, node->out[0])->offset) * IN_PLACE;
        }
    }
    const int wanted[OP_COUNT] = {[OP_CONV] = RELU | SILU | DROP | ADDEND | IN_PLACE,
                                  [OP_BATCH_NORM] = RELU | SILU | ADDEND | IN_PLACE,
                                  [OP_ELEMENTWISE] = RELU | SILU | DROP | ADDEND | IN_PLACE,
                                  [OP_SLICE] = ADDEND | IN_PLACE,
                                  [OP_POOL] = ADDEND,
                                  [OP_UPSAMPLE] = ADDEND | IN_PLACE,
                                  [OP_CONV_DATA_GRAD] = ADDEND | IN_PLACE,
                                  [OP_BATCH_NORM_GRAD] = RELU | SILU | ADDEND | IN_PLACE,
                                  [OP_ELEMENTWISE_GRAD] = RELU | SILU | DROP};
    // Only quantising adds these two, and the int8 suite holds them to the reference.
    seen[OP_RANGE] = seen[OP_CONVERT] = BARE;
    for (Op op = 0; op < OP_COUNT; op++)
        cr_expect_eq((wanted[op] | BARE) & ~seen[op], 0, "no case has %s with forms %d",
                     op_name(op), (wanted[op] | BARE) & ~seen[op]);
}

// Whether node.h lets the writer of `later` put it in the very memory of `earlier`.
static bool may_replace(const Graph *graph, const Uses *uses, int earlier, int later)
{
    const Tensor *old = graph_tensor(graph, earlier), *new = graph_tensor(graph, later);
    if (old->role != ROLE_INNER || new->role != ROLE_INNER || old->offset != new->offset ||
        tensor_bytes(old) != tensor_bytes(new) || uses[earlier].last_reader != uses[later].writer)
        return false;
    const Node *node = graph_node(graph, uses[later].writer);
    for (int slot = 0; slot < NODE_INPUTS; slot++) {
        const bool allowed =
            slot == IN_ADDEND || (slot == 0 && node->op == OP_ELEMENTWISE) ||
            (slot == IN_DY && (node->op == OP_BATCH_NORM_GRAD || node->op == OP_ELEMENTWISE_GRAD));
        if (node->in[slot] == earlier && !allowed)
            return false;
    }
    return node->out[0] == later;
}

static bool live_together(const Graph *graph, const Uses *uses, int a, int b)
{
    if (graph_tensor(graph, a)->role != ROLE_INNER || graph_tensor(graph, b)->role != ROLE_INNER)
        return true;
    return uses[a].writer <= MAX(uses[b].last_reader, uses[b].writer) &&
           uses[b].writer <= MAX(uses[a].last_reader, uses[a].writer);
}

static bool is_used(const Graph *graph, const Uses *uses, int tensor)
{
    return graph_tensor(graph, tensor)->role != ROLE_INNER || uses[tensor].writer != NO_NODE;
}

static void assert_memory_plan(const Case *check, AcceptsFusion accepts)
{
    g_autoptr(Trial) trial = trial_new(check, TYPE_BF16, accepts);
    const Graph *graph = trial->graph;
    g_autofree Uses *uses = graph_uses(graph);
    for (int a = 0; a < (int)graph->tensors->len; a++) {
        if (!is_used(graph, uses, a))
            continue;
        const size_t start = graph_tensor(graph, a)->offset;
        const size_t end = start + tensor_bytes(graph_tensor(graph, a));
        cr_assert(start % ARENA_ALIGNMENT == 0 && end <= graph->arena_bytes);
        for (int b = 0; b < a; b++) {
            const Tensor *other = graph_tensor(graph, b);
            if (is_used(graph, uses, b) && other->offset < end &&
                start < other->offset + tensor_bytes(other) && live_together(graph, uses, a, b))
                cr_assert(may_replace(graph, uses, a, b) || may_replace(graph, uses, b, a),
                          "%s: tensors %d and %d overlap", check->name, a, b);
        }
    }
}

Test(passes, the_memory_plan_never_overlaps_live_tensors)
{
    for (int i = 0; i < check_case_count; i++) {
        assert_memory_plan(&check_cases[i], fuse_none);
        assert_memory_plan(&check_cases[i], fuse_all);
    }
    for (int i = 0; i < network_case_count; i++)
        assert_memory_plan(&network_cases[i], cpu_backend.accepts);
}

// The gradient pass and the reference's gradient operations, against finite differences.
#include "model/check/trial.h"
#include "model/maths/loss.h"
#include "tests/engine/fusions.h"

#include <criterion/criterion.h>

// The number whose gradient the graph computes: its loss, or its outputs weighted by their seeds.
static double objective(const Trial *trial, Reference *reference)
{
    const Graph *graph = trial->graph;
    reference_run(reference);
    double sum = 0;
    for (int t = 0; t < trial->described; t++) {
        const Tensor *y = graph_tensor(graph, t);
        if (y->role != ROLE_OUTPUT || y->gradient == NO_TENSOR)
            continue;
        for (size_t i = 0; i < tensor_elements(y); i++)
            sum += reference->tensors[t][i] * reference->tensors[y->gradient][i];
    }
    const Node *last = graph_node(graph, graph_node_count(graph) - 1);
    for (int term = 0; last->op == OP_LOSS && term < LOSS_TERMS; term++)
        sum += graph_tensor(graph, last->in[0])->batch *
               reference->tensors[last->out[HEAD_LEVELS]][term];
    return sum;
}

// A random direction in one input or parameter: the slope along it tests every element at once.
typedef struct {
    double *values;
    const double *gradient;
    size_t count;
    double *direction; // owned
} Line;

static void assert_slope(const Trial *forward, Reference *probe, Line line, const char *name)
{
    const double step = 1e-6;
    double claimed = 0, length = 0, measured = 0;
    for (size_t i = 0; i < line.count; i++) {
        claimed += line.gradient[i] * line.direction[i];
        length += line.gradient[i] * line.gradient[i];
    }
    g_autofree double *start = g_memdup2(line.values, line.count * sizeof(double));
    for (int sign = -1; sign <= 1; sign += 2) {
        for (size_t i = 0; i < line.count; i++)
            line.values[i] = start[i] + sign * step * line.direction[i];
        measured += sign * objective(forward, probe) / (2 * step);
    }
    memcpy(line.values, start, line.count * sizeof(double));
    g_free(line.direction);
    cr_assert(fabs(claimed - measured) <= 1e-6 * (sqrt(length) + 0.5),
              "%s: the gradient gives a slope of %.9g, finite differences %.9g", name, claimed,
              measured);
}

static double *tensor_direction(const Tensor *tensor, Random *random)
{
    double *direction = g_new0(double, tensor_elements(tensor));
    for (size_t i = 0; i < tensor_elements(tensor); i++)
        if ((int)(i % tensor->padded) < tensor->channels)
            direction[i] = random_uniform(random, -1, 1);
    return direction;
}

// The inputs of a trial are coarse enough to tie, and a maximum has no slope at a tie.
static void start(const Trial *trial, Reference *reference)
{
    trial_fill_reference(trial, 0, reference);
    Random random = {1};
    for (int t = 0; t < trial->described; t++) {
        const Tensor *x = graph_tensor(trial->graph, t);
        g_autofree double *jitter = x->wants_gradient ? tensor_direction(x, &random) : NULL;
        for (size_t i = 0; jitter && i < tensor_elements(x); i++)
            reference->tensors[t][i] += 0.01 * jitter[i];
    }
    reference_run(reference);
}

// Returns how many slopes it compared.
static int assert_gradients(const Case *check, AcceptsFusion accepts)
{
    g_autoptr(Trial) forward = trial_new(check, TYPE_F32, NULL);
    g_autoptr(Trial) backward = trial_new(check, TYPE_F32, accepts);
    g_autoptr(Reference) probe = reference_new(forward->graph, forward->values);
    g_autoptr(Reference) claims = reference_new(backward->graph, backward->values);
    start(backward, claims);
    start(forward, probe);
    probe->holding = true;
    Random random = {2};
    int compared = 0;
    for (int t = 0; t < forward->described; t++) {
        const Tensor *x = graph_tensor(backward->graph, t);
        if (!x->wants_gradient || x->gradient == NO_TENSOR)
            continue;
        g_autofree char *name = g_strdup_printf("%s, tensor %d", check->name, t);
        const Line line = {probe->tensors[t], claims->tensors[x->gradient], tensor_elements(x),
                           tensor_direction(x, &random)};
        assert_slope(forward, probe, line, name);
        compared++;
    }
    for (guint p = 0; check->training && p < forward->graph->params->len; p++) {
        const Param *param = graph_param(forward->graph, (int)p);
        if (!param->name || param->kind == PARAM_STATISTIC)
            continue;
        g_autofree char *name = g_strdup_printf("%s, %s", check->name, param->name);
        const Line line = {probe->values + param->offset, claims->gradients + param->offset,
                           param_floats(param), g_new0(double, param_floats(param))};
        for (size_t i = 0; i < param_stored_floats(param); i++)
            line.direction[param_locate(param, i) - param->offset] = random_uniform(&random, -1, 1);
        assert_slope(forward, probe, line, name);
        compared++;
    }
    return compared;
}

Test(gradients, match_finite_differences_at_every_input_and_parameter)
{
    for (const Case *check = check_cases; check < check_cases + check_case_count; check++) {
        const int compared = assert_gradients(check, fuse_all);
        cr_assert(compared > 0 || !check->training, "%s has no gradient", check->name);
    }
}

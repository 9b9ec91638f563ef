#include "model/check/trial.h"

#include "model/check/samples.h"
#include "model/graph/elements.h"

typedef struct {
    char *name;
    float *values;
    size_t count;
    int channels, padded; // equal but in a padded tensor
    bool is_parameter_gradient;
} Result;

Trial *trial_new(const Case *check, TensorType type, AcceptsFusion accepts)
{
    Graph *graph = graph_new(type, check->training);
    check->describe(graph);
    graph_finish(graph);
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){graph, sample_values(graph), (int)graph->tensors->len, .runs = 2};
    if (check->adjust)
        check->adjust(graph, trial->values);
    if (accepts && !check->training)
        graph_fold_norms(graph, trial->values);
    if (accepts)
        graph_prepare(graph, accepts);
    return trial;
}

void trial_free(Trial *trial)
{
    if (!trial)
        return;
    graph_free(trial->graph);
    g_free(trial->values);
    g_free(trial);
}

void trial_fill_reference(const Trial *trial, int run, Reference *reference)
{
    for (int t = 0; t < trial->described; t++) {
        if (graph_tensor(trial->graph, t)->role != ROLE_INPUT)
            continue;
        g_free(reference->tensors[t]);
        reference->tensors[t] = sample_input(trial->graph, t, run);
    }
}

static void clear_result(void *result)
{
    g_free(((Result *)result)->name);
    g_free(((Result *)result)->values);
}

static Results *results_new(void)
{
    Results *results = g_array_new(FALSE, FALSE, sizeof(Result));
    g_array_set_clear_func(results, clear_result);
    return results;
}

void results_free(Results *results)
{
    g_array_unref(results);
}

// The tensor that a described one has among the results: itself, its gradient, or NO_TENSOR.
static int result_tensor(const Graph *graph, int described)
{
    const Tensor *tensor = graph_tensor(graph, described);
    if (tensor->wants_gradient)
        return tensor->gradient;
    for (int t = 0; t < described; t++)
        if (graph_tensor(graph, t)->gradient == described)
            return NO_TENSOR;
    return tensor->role == ROLE_OUTPUT ? described : NO_TENSOR;
}

// Adds the result of a described tensor, for the caller to fill.
static Result add_tensor(Results *results, const Graph *graph, int described)
{
    const Tensor *tensor = graph_tensor(graph, described);
    const Result result = {
        .name = g_strdup_printf("%s tensor %d", tensor->wants_gradient ? "gradient at" : "output",
                                described),
        .values = g_new(float, tensor_elements(tensor)),
        .count = tensor_elements(tensor),
        .channels = tensor->channels,
        .padded = tensor->padded};
    g_array_append_val(results, result);
    return result;
}

static void add_params(Results *results, const Graph *graph, const float *values,
                       const float *gradients)
{
    for (guint i = 0; i < graph->params->len; i++) {
        const Param *param = graph_param(graph, (int)i);
        const bool trained = param->kind != PARAM_STATISTIC;
        const Result result = {.name =
                                   g_strconcat(trained ? "gradient of " : "",
                                               param->name ? param->name : "a spare bias", NULL),
                               .values = g_memdup2((trained ? gradients : values) + param->offset,
                                                   param_floats(param) * sizeof(float)),
                               .count = param_floats(param),
                               .channels = 1,
                               .padded = 1,
                               .is_parameter_gradient = trained};
        g_array_append_val(results, result);
    }
}

static float *narrow(float *floats, const double *doubles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)doubles[i];
    return floats;
}

Results *trial_run_reference(const Trial *trial)
{
    const Graph *graph = trial->graph;
    g_autoptr(Reference) reference = reference_new(graph, trial->values);
    for (int run = 0; run < trial->runs; run++) {
        trial_fill_reference(trial, run, reference);
        reference_run(reference);
    }
    Results *results = results_new();
    for (int t = 0; t < trial->described; t++) {
        if (result_tensor(graph, t) == NO_TENSOR)
            continue;
        const Result result = add_tensor(results, graph, t);
        narrow(result.values, reference->tensors[result_tensor(graph, t)], result.count);
    }
    const size_t floats = graph->training ? layout_floats(&graph->layout) : 0;
    g_autofree float *values = narrow(g_new(float, floats), reference->values, floats);
    g_autofree float *gradients = narrow(g_new(float, floats), reference->gradients, floats);
    if (floats)
        add_params(results, graph, values, gradients);
    return results;
}

static bool run_plan(const Trial *trial, Plan *plan, int run, Error *error)
{
    const Backend *backend = plan->weights->device->backend;
    for (int t = 0; t < trial->described; t++) {
        const Tensor *tensor = graph_tensor(trial->graph, t);
        if (tensor->role != ROLE_INPUT)
            continue;
        void *staged = backend->stage(plan, t, error);
        if (!staged)
            return false;
        g_autofree double *elements = sample_input(trial->graph, t, run);
        for (size_t i = 0; i < tensor_elements(tensor); i++)
            element_set(tensor->type, staged, i, elements[i]);
    }
    return (run % 2 == 0 || !backend->send || backend->send(plan, error)) &&
           backend->run(plan, error);
}

// A plan must also see weights that the optimiser has changed since its last run. So where all are
// trained, they arrive as one step from zero.
static bool set_weights(const Trial *trial, Plan *plan, Error *error)
{
    const Backend *backend = plan->weights->device->backend;
    const Layout *layout = &trial->graph->layout;
    if (layout_floats(layout) == 0)
        return true;
    if (!trial->graph->training || layout->end[PARAM_BIAS] < layout_floats(layout))
        return backend->write(plan->weights, BUFFER_VALUES, trial->values, error);
    const UpdateStep step = {.rate = -1, .bias_rate = -1, .max_gradient_norm = 1e9F};
    return run_plan(trial, plan, 0, error) &&
           backend->write(plan->weights, BUFFER_GRADIENTS, trial->values, error) &&
           backend->update(plan->weights, &step, error);
}

// Predictions come the way that detection takes them. No score is below 0, so none may be missing.
static const void *fetch_result(Plan *plan, int tensor, Error *error)
{
    const Backend *backend = plan->weights->device->backend;
    bool is_decoded = false;
    for (int n = 0; n < graph_node_count(plan->graph); n++) {
        const Node *node = graph_node(plan->graph, n);
        is_decoded |= node->op == OP_DECODE && node->out[0] == tensor;
    }
    if (!is_decoded || !backend->fetch_candidates)
        return backend->fetch(plan, tensor, error);
    g_autofree int *counts = g_new(int, graph_tensor(plan->graph, tensor)->batch);
    return backend->fetch_candidates(plan, tensor, 0, counts, error);
}

static bool collect(const Trial *trial, Plan *plan, Results *results, Error *error)
{
    const Graph *graph = trial->graph;
    const Backend *backend = plan->weights->device->backend;
    for (int t = 0; t < trial->described; t++) {
        if (result_tensor(graph, t) == NO_TENSOR)
            continue;
        const void *fetched = fetch_result(plan, result_tensor(graph, t), error);
        if (!fetched)
            return false;
        const Result result = add_tensor(results, graph, t);
        for (size_t i = 0; i < result.count; i++)
            result.values[i] = (float)element_get(graph_tensor(graph, t)->type, fetched, i);
    }
    const size_t floats = layout_floats(&graph->layout);
    if (!graph->training || !floats)
        return true;
    g_autofree float *values = g_new(float, floats), *gradients = g_new(float, floats);
    if (!backend->read(plan->weights, BUFFER_VALUES, values, error) ||
        !backend->read(plan->weights, BUFFER_GRADIENTS, gradients, error))
        return false;
    add_params(results, graph, values, gradients);
    return true;
}

Results *trial_run_device(const Trial *trial, Device *device, Error *error)
{
    const Backend *backend = device->backend;
    const Graph *graph = trial->graph;
    Weights *weights = backend->weights_new(device, &graph->layout, graph->training, error);
    if (!weights)
        return NULL;
    g_autoptr(Results) results = results_new();
    // Compiled first: a plan must see weights that are written after it was made, unless in int8.
    const bool int8 = graph->weight_bits;
    bool ok = !int8 || backend->write(weights, BUFFER_VALUES, trial->values, error);
    Plan *plan = ok ? backend->compile(weights, graph, error) : NULL;
    ok = plan && (int8 || set_weights(trial, plan, error));
    for (int run = 0; ok && run < trial->runs; run++)
        ok = run_plan(trial, plan, run, error);
    ok = ok && collect(trial, plan, results, error);
    if (plan)
        backend->plan_free(plan);
    backend->weights_free(weights);
    return ok ? g_steal_pointer(&results) : NULL;
}

static double sum_of_squares(const Result *result)
{
    double sum = 0;
    for (size_t i = 0; i < result->count; i++)
        sum += (double)result->values[i] * result->values[i];
    return sum;
}

// Some parameters, such as a bias before a norm, have a gradient of zero but for rounding. Each
// gradient is therefore measured against its own size and a little of the mean square of all.
static double gradient_floor(const Results *results)
{
    double sum = 0, count = 1;
    for (guint r = 0; r < results->len; r++) {
        const Result *result = &g_array_index(results, Result, r);
        sum += result->is_parameter_gradient ? sum_of_squares(result) : 0;
        count += result->is_parameter_gradient ? (double)result->count : 0;
    }
    return 0.1 * sum / count;
}

static double relative_error(const Result *expected, const Result *found, double floor)
{
    double sum = 0;
    for (size_t i = 0; i < expected->count; i++) {
        const double difference = (double)found->values[i] - expected->values[i];
        sum += difference * difference;
    }
    for (size_t first = 0; first < found->count; first += found->padded)
        for (int c = found->channels; c < found->padded; c++)
            if (found->values[first + c] != 0)
                return INFINITY;
    const double size = sum_of_squares(expected) + floor * (double)expected->count;
    return sum == 0 ? 0 : isnan(sum) ? INFINITY : sqrt(sum / size);
}

static double scale_error(const Result *expected, const Result *found, double floor)
{
    enum { FEWEST_TO_CANCEL = 256 };
    double along = 0;
    for (size_t i = 0; i < expected->count; i++)
        along += ((double)found->values[i] - expected->values[i]) * expected->values[i];
    if (expected->count < FEWEST_TO_CANCEL || along == 0)
        return 0;
    return fabs(along) / (sum_of_squares(expected) + floor * (double)expected->count);
}

Difference results_difference(const Results *expected, const Results *found)
{
    g_assert(expected->len == found->len && expected->len > 0);
    const double floor = gradient_floor(expected);
    Difference worst = {.error = -1};
    for (guint r = 0; r < expected->len; r++) {
        const Result *result = &g_array_index(expected, Result, r);
        const Result *other = &g_array_index(found, Result, r);
        const double own_floor = result->is_parameter_gradient ? floor : 0;
        const double error = relative_error(result, other, own_floor);
        const double in_scale = scale_error(result, other, own_floor);
        if (in_scale > worst.scale_error) {
            worst.scale_error = in_scale;
            g_strlcpy(worst.scale_where, result->name, sizeof worst.scale_where);
        }
        if (error > worst.error) {
            worst.error = error;
            g_strlcpy(worst.where, result->name, sizeof worst.where);
        }
    }
    return worst;
}

bool difference_check(const Case *check, TensorType type, const Difference *worst,
                      const char *standard, Error *error)
{
    const double allowed = case_tolerance(check, type), allowed_in_scale = 0.08;
    if (worst->error > allowed)
        return fail(error, "in \"%s\", the %s differs from the %s by %.2g, where %.2g is allowed",
                    check->name, worst->where, standard, worst->error, allowed);
    if (worst->scale_error > allowed_in_scale)
        return fail(
            error, "in \"%s\", the %s differs from the %s in scale by %.2g, where %.2g is allowed",
            check->name, worst->scale_where, standard, worst->scale_error, allowed_in_scale);
    return true;
}

static Results *run_standard(const Case *check, const Trial *trial, Device *standard, Error *error)
{
    if (!standard)
        return trial_run_reference(trial);
    g_autoptr(Trial) own = trial_new(check, standard->activation_type, standard->backend->accepts);
    return trial_run_device(own, standard, error);
}

bool check_device(const Case *check, Device *device, Device *standard, Difference *difference,
                  Error *error)
{
    g_autoptr(Trial) trial = trial_new(check, device->activation_type, device->backend->accepts);
    g_autoptr(Results) found = trial_run_device(trial, device, error);
    g_autoptr(Results) expected = found ? run_standard(check, trial, standard, error) : NULL;
    if (!expected)
        return false;
    const Difference worst = results_difference(expected, found);
    if (difference)
        *difference = worst;
    return difference_check(check, device->activation_type, &worst,
                            standard ? "CPU's" : "reference", error);
}

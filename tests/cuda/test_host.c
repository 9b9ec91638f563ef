// The CUDA back end's queueing, caching and failures, on the harness.
#include "model/check/trial.h"
#include "model/maths/loss.h"
#include "tests/cuda/harness_device.h"

TestSuite(cuda_host, .init = harness_enter, .fini = sandbox_leave);

static void assert_passes(Device *device, const char *name)
{
    Error error;
    cr_assert(check_device(check_case(name), device, NULL, NULL, &error), "%s", error.message);
}

Test(cuda_host, runs_queued_ahead_each_get_their_own_inputs_and_are_replayed)
{
    g_autoptr(Device) device = harness_open(86, PRECISION_FP32);
    g_autoptr(Trial) trial =
        trial_new(check_case("norm epilogues"), TYPE_F32, device->backend->accepts);
    trial->runs = 6;
    const long launches = harness_load(NULL)->graph_launches;
    Error error;
    g_autoptr(Results) found = trial_run_device(trial, device, &error);
    g_autoptr(Results) expected = trial_run_reference(trial);
    cr_assert(found, "%s", error.message);
    cr_assert_lt(results_difference(expected, found).error, 1e-5);
    cr_assert_eq(harness_load(NULL)->graph_launches - launches, trial->runs - 1);
}

Test(cuda_host, running_out_of_memory_frees_everything_and_leaves_the_device_usable)
{
    g_autoptr(Device) device = harness_open(86, PRECISION_AUTO);
    Standin *standin = harness_load(NULL);
    const size_t plenty = standin->memory_bytes;
    for (standin->memory_bytes = 1000; standin->memory_bytes < 1 << 20;
         standin->memory_bytes *= 2) {
        Error error;
        cr_assert(!check_device(check_case("3x3 convolutions"), device, NULL, NULL, &error));
        cr_assert_eq(error.kind, ERROR_MEMORY, "%s", error.message);
        cr_assert_eq(standin->allocations, 0);
    }
    standin->memory_bytes = plenty;
    assert_passes(device, "3x3 convolutions");
}

static void one_convolution(Graph *graph)
{
    const int x = graph_add_activation(graph, 1, 1, 2, 16);
    const int y = layer_conv(graph, x, "conv", (ConvSpec){16, .bias = true}),
              dy = graph_add_like(graph, y);
    graph_tensor(graph, x)->role = graph_tensor(graph, dy)->role = ROLE_INPUT;
    graph_tensor(graph, y)->role = ROLE_OUTPUT;
    graph_tensor(graph, y)->gradient = dy;
    graph->worth_tuning = true;
}

// Either the failure is reported, or it only cost an engine its chance and the results are right.
Test(cuda_host, the_failure_of_any_one_call_is_never_missed_and_leaks_nothing)
{
    const Case check = {"one convolution", one_convolution, true, 1e-5, 0.012, NULL};
    const Backend *backend;
    Standin *standin = harness_load(&backend);
    write_text("cache", ""); // no folder, so that every round makes the same calls
    int reported = 0;
    for (standin->failing_call = 1;; standin->failing_call++) {
        standin->calls = 0;
        Error error = {0};
        Difference difference = {0};
        Device *device = backend->open(0, PRECISION_AUTO, &error);
        const bool ok = device && check_device(&check, device, NULL, &difference, &error);
        device_close(device);
        cr_assert(ok || (error.message[0] && difference.error == 0), "call %ld: %s",
                  standin->failing_call, error.message);
        cr_assert(standin->allocations == 0 && standin->objects == 0, "call %ld",
                  standin->failing_call);
        reported += !ok;
        if (standin->calls < standin->failing_call)
            break;
    }
    cr_assert_gt(reported, 100);
}

// With every logit 0 and no truths, each object logit of the finest level has a gradient of 1000.
static void steep_loss(Graph *graph)
{
    graph->head = (Head){1, .object_gain = 1500};
    int levels[HEAD_LEVELS], truths;
    const int x = graph_add_activation(graph, 1, 1, 1, 16);
    graph_tensor(graph, x)->role = ROLE_INPUT;
    for (int i = 0; i < HEAD_LEVELS; i++)
        levels[i] = layer_conv(graph, x, i ? "coarser" : "finest",
                               (ConvSpec){HEAD_ANCHORS * head_fields(1), .bias = true});
    layer_loss(graph, levels, 1, &truths);
}

// Runs on zeros, returns that gradient, and takes a step that changes no weight.
static float steep_step(Plan *plan)
{
    const Graph *graph = plan->graph;
    const Backend *backend = plan->weights->device->backend;
    Error error;
    for (int t = 0; t < (int)graph->tensors->len; t++)
        if (graph_tensor(graph, t)->role == ROLE_INPUT)
            memset(backend->stage(plan, t, &error), 0, tensor_bytes(graph_tensor(graph, t)));
    g_autofree float *gradients = g_new(float, layout_floats(&graph->layout));
    cr_assert(backend->run(plan, &error) &&
              backend->read(plan->weights, BUFFER_GRADIENTS, gradients, &error) &&
              backend->update(plan->weights, &(UpdateStep){.max_gradient_norm = 1}, &error));
    return gradients[graph_find_param(graph, "finest.bias")->offset + FIELD_OBJECT];
}

Test(cuda_host, the_loss_scale_falls_until_fp16_holds_the_gradients_and_later_rises)
{
    g_autoptr(Device) device = harness_open(75, PRECISION_AUTO);
    const Case check = {.describe = steep_loss, .training = true};
    g_autoptr(Trial) trial = trial_new(&check, TYPE_F16, device->backend->accepts);
    Error error;
    g_autoptr(Weights) weights =
        device->backend->weights_new(device, &trial->graph->layout, true, &error);
    Plan *plan = device->backend->compile(weights, trial->graph, &error);
    // fp16 ends at 65504, so the scale must come down from 1024 to 64.
    for (int step = 0; step < 4; step++)
        cr_assert(!isfinite(steep_step(plan)));
    cr_assert_float_eq(steep_step(plan), 1000, 1);
    for (int step = 1; step < 500; step++)
        cr_assert(device->backend->update(weights, &(UpdateStep){.max_gradient_norm = 1}, &error));
    cr_assert(!isfinite(steep_step(plan)));
    cr_assert(fabsf(steep_step(plan) - 1000) < 1);

    UpdateRecord record;
    cr_assert(device->backend->read_record(weights, &record, &error));
    cr_assert(record.skipped == 5 && record.loss_scale == 64 && record.good_steps == 1,
              "%d skipped, a scale of %d for %d steps", record.skipped, record.loss_scale,
              record.good_steps);
    record.loss_scale = 128;
    cr_assert(device->backend->write_record(weights, &record, &error));
    cr_assert(!isfinite(steep_step(plan)), "a resumed run takes up its scale");
    device->backend->plan_free(plan);
}

Test(cuda_host, weights_fold_on_the_device_as_on_the_host)
{
    g_autoptr(Device) device = harness_open(86, PRECISION_AUTO);
    const Backend *backend = device->backend;
    const NetworkSpec spec = {architecture_named("n"), {.classes = 2}};
    g_autoptr(Graph) params = agyolo_params(&spec);
    const size_t floats = layout_floats(&params->layout);
    g_autofree float *values = agyolo_initial_values(&spec, 1), *found = g_new(float, floats);
    Random random = {1};
    for (size_t i = params->layout.end[PARAM_WEIGHT]; i < floats; i++)
        values[i] = (float)random_uniform(&random, 0.5, 1.5);
    Error error;
    g_autoptr(Weights) trained = backend->weights_new(device, &params->layout, true, &error);
    g_autoptr(Weights) folded = backend->weights_new(device, &params->layout, false, &error);
    cr_assert(backend->write(trained, BUFFER_AVERAGE, values, &error) &&
              detection_weights_follow(folded, &spec, trained, &error) &&
              backend->read(folded, BUFFER_VALUES, found, &error));
    graph_fold_norms(params, values);
    size_t wrong = 0;
    for (size_t i = 0; i < floats; i++)
        wrong += !(fabsf(found[i] - values[i]) < 1e-5F * (1 + fabsf(values[i])));
    cr_assert_eq(wrong, 0);
}

// Of all predictions, those that should be candidates.
static int pick_rows(float *rows, const Tensor *shape, float lowest)
{
    int count = 0;
    for (int i = 0; i < shape->width; i++) {
        const float *row = rows + (size_t)i * shape->padded;
        if (!(row[DECODED_SCORES] < lowest && row[DECODED_SCORES + 1] < lowest))
            memmove(rows + (size_t)count++ * shape->padded, row, shape->padded * sizeof(float));
    }
    return count;
}

// Returns how many the first photo has.
static int assert_candidates(const Session *session, float lowest)
{
    const Tensor *shape = graph_tensor(session->net.graph, session->net.decoded);
    const Backend *backend = session->plan->weights->device->backend;
    Error error;
    int counts[2];
    cr_assert(backend->run(session->plan, &error));
    g_autofree float *found =
        g_memdup2(session_candidates(&session->net, session->plan, lowest, counts, &error),
                  tensor_bytes(shape));
    g_autofree float *all =
        g_memdup2(backend->fetch(session->plan, session->net.decoded, &error), tensor_bytes(shape));
    for (int photo = 0; photo < 2; photo++) {
        const size_t first = (size_t)photo * shape->width * shape->padded;
        cr_assert_eq(counts[photo], pick_rows(all + first, shape, lowest));
        cr_assert(
            !memcmp(found + first, all + first, counts[photo] * sizeof(float) * shape->padded));
    }
    return counts[0];
}

Test(cuda_host, only_candidates_and_scores_that_are_not_numbers_are_fetched)
{
    g_autoptr(Device) device = harness_open(86, PRECISION_FP32);
    const NetworkSpec spec = {architecture_named("n"), {.classes = 2}};
    g_autoptr(Graph) params = agyolo_params(&spec);
    g_autofree float *values = agyolo_initial_values(&spec, 1);
    Error error;
    g_autoptr(Weights) weights = detection_weights_new(device, &spec, values, &error);
    Session session;
    cr_assert(session_open(&session, weights, &spec, (NetworkShape){2, 96, 160, 0}, &error));
    uint8_t *pixels = device->backend->stage(session.plan, session.net.photos, &error);
    Random random = {1};
    for (size_t i = 0; i < tensor_bytes(graph_tensor(session.net.graph, session.net.photos)); i++)
        pixels[i] = random_below(&random, 256);
    const int all = graph_tensor(session.net.graph, session.net.decoded)->width;
    cr_assert_eq(assert_candidates(&session, 0), all);
    const float *rows = device->backend->fetch(session.plan, session.net.decoded, &error);
    const float *middle = rows + (size_t)(all - 20) * (DECODED_SCORES + 2) + DECODED_SCORES;
    const int some = assert_candidates(&session, MAX(middle[0], middle[1]));
    cr_assert(some > 0 && some < all, "%d of %d", some, all);
    cr_assert_eq(assert_candidates(&session, 2), 0);
    for (size_t i = params->layout.end[PARAM_GAIN]; i < params->layout.end[PARAM_BIAS]; i++)
        values[i] = NAN;
    cr_assert(detection_weights_set(weights, &spec, values, &error));
    cr_assert_eq(assert_candidates(&session, 2), all);
    session_close(&session);
}

Test(cuda_host, a_profile_times_every_node)
{
    g_autoptr(Device) device = harness_open(86, PRECISION_AUTO);
    g_autoptr(Trial) trial =
        trial_new(check_case("3x3 convolutions"), TYPE_BF16, device->backend->accepts);
    Error error;
    g_autoptr(Weights) weights =
        device->backend->weights_new(device, &trial->graph->layout, true, &error);
    Plan *plan = device->backend->compile(weights, trial->graph, &error);
    g_autofree double *seconds = g_new0(double, graph_node_count(trial->graph));
    cr_assert(plan && device->backend->profile(plan, seconds, &error), "%s", error.message);
    for (int n = 0; n < graph_node_count(trial->graph); n++)
        cr_assert_gt(seconds[n], 0);
    device->backend->plan_free(plan);
}

Test(cuda_host, cards_that_cannot_do_the_job_are_refused_with_the_reason)
{
    const Backend *backend;
    Standin *standin = harness_load(&backend);
    Error error;
    cr_assert_null(backend->open(1, PRECISION_AUTO, &error));
    assert_contains(error.message, "there is no GPU 1");
    standin->capability = 75;
    cr_assert_null(backend->open(0, PRECISION_BF16, &error));
    assert_contains(error.message, "has no bf16");
    standin->capability = 70;
    cr_assert_null(backend->open(0, PRECISION_AUTO, &error));
    assert_contains(error.message, "too old");
}

#include "base/files.h"
#include "model/backend.h"
#include "model/contents.h"
#include "model/detect/detector.h"
#include "model/detect/heatmap.h"
#include "model/starter/starter.h"
#include "model/train/start.h"
#include "model/train/train.h"
#include "model/train/validate.h"
#include "tests/model/discs.h"
#include "tests/support/sandbox.h"

#include <omp.h>
#include <stdio.h>

static Device *device;
static Discs training, validation;
static Error error;

// The CPU back end, with a hook after each update.
static Backend hooked;
static void (*after_update)(Weights *weights);
static int updates;
static float last_rate;
static volatile sig_atomic_t interrupt;

static bool hooked_update(Weights *weights, const UpdateStep *step, Error *failure)
{
    const bool ok = cpu_backend.update(weights, step, failure);
    updates++;
    last_rate = step->rate;
    if (after_update)
        after_update(weights);
    return ok;
}

static void set_up(void)
{
    sandbox_enter();
    // On a busy machine, threads would spend these tiny steps waiting for each other.
    omp_set_num_threads(1);
    device = device_open("cpu", PRECISION_AUTO, NULL, &error);
    cr_assert(device, "%s", error.message);
    hooked = cpu_backend;
    hooked.update = hooked_update;
    device->backend = &hooked;
    training = discs_new(16, 64, 64, 16, 1);
    validation = discs_new(6, 64, 64, 16, 2);
}

static void tear_down(void)
{
    discs_clear(&training);
    discs_clear(&validation);
    device_close(device);
    sandbox_leave();
}

TestSuite(train, .init = set_up, .fini = tear_down);

static TrainJob job_in(const char *folder, int epochs)
{
    cr_assert(folder_make(folder, &error));
    return (TrainJob){{.epochs = epochs, .size = 64, .batch = 4},
                      disc_classes,
                      training.samples,
                      validation.samples,
                      training.count,
                      validation.count,
                      folder,
                      .interrupt = &interrupt};
}

static TrainResult must_train(TrainJob job)
{
    TrainResult result;
    cr_assert(train(device, &job, &result, &error), "%s", error.message);
    return result;
}

static Model *must_load(const char *path)
{
    Model *model = model_load(path, &error);
    cr_assert(model, "%s", error.message);
    return model;
}

static void keep_result(int index, PhotoResult *result, void *context)
{
    cr_assert(result->ok);
    ((Detections *)context)[index] = result->found;
}

// Each disc is found once, under its class.
static void assert_finds(const Model *model, const Discs *discs, int tiling)
{
    g_autoptr(Detector) detector = detector_new(device, model, &error);
    g_autofree Detections *found = g_new(Detections, discs->count);
    const DetectOptions options = {DETECT_FOR_COUNTING, .threshold = 0.45, .tiling = tiling};
    cr_assert(detector_run(detector, (const char **)discs->paths->pdata, discs->count, options,
                           keep_result, found, &error));
    int exactly_once = 0, boxes = 0;
    for (int i = 0; i < discs->count * DISCS_A_PHOTO; i++) {
        const Detections in_photo = found[i / DISCS_A_PHOTO];
        int hits = 0;
        for (const Detection *d = in_photo.items; d < in_photo.items + in_photo.count; d++)
            hits += d->class_index == discs->truths[i].class_index &&
                    box_iou(d->box, discs->truths[i].box) > 0.5;
        exactly_once += hits == 1;
    }
    for (int i = 0; i < discs->count; i++) {
        boxes += found[i].count;
        g_free(found[i].items);
    }
    cr_assert_geq(exactly_once, 0.75 * discs->count * DISCS_A_PHOTO, "%d found", exactly_once);
    cr_assert_leq(boxes, 1.5 * discs->count * DISCS_A_PHOTO, "%d boxes", boxes);
}

// The heat is on the discs, and there is none where nothing is detected.
static void assert_explains(const Model *model, const Sample *photo)
{
    g_autoptr(Explainer) explainer = explainer_new(device, model, &error);
    Heatmap map;
    cr_assert(
        explainer_heatmap(explainer, photo->path, (DetectOptions){.threshold = 0.45}, &map, &error),
        "%s", error.message);
    double heat[2] = {0}, cells[2] = {0};
    for (int i = 0; i < map.width * map.height; i++) {
        const int column = i % map.width, row = i / map.width;
        const double x = (column + 0.5) * photo->width / map.width;
        const double y = (row + 0.5) * photo->height / map.height;
        bool on_disc = false;
        for (int k = 0; k < photo->truth_count; k++)
            on_disc |= box_iou(photo->truths[k].box, (Box){x, y, x + 1, y + 1}) > 0;
        heat[on_disc] += map.values[i];
        cells[on_disc]++;
    }
    cr_assert_gt(heat[1] / cells[1], 2 * heat[0] / cells[0], "%g on discs, %g off",
                 heat[1] / cells[1], heat[0] / cells[0]);
    g_free(map.values);
    cr_assert(
        explainer_heatmap(explainer, photo->path, (DetectOptions){.threshold = 1}, &map, &error));
    for (int i = 0; i < map.width * map.height; i++)
        cr_assert_eq(map.values[i], 0);
    g_free(map.values);
}

Test(train, learns_and_finds_fruit_in_whole_scaled_and_tiled_photos)
{
    const TrainResult result = must_train(job_in("run", 120));
    cr_assert(result.finished && result.epochs == 120);
    cr_assert_gt(result.best.map50, 0.9, "mAP50 is %.3f", result.best.map50);
    g_autoptr(Model) model = must_load("run/" TRAIN_BEST_FILE);
    cr_assert(model_trained_on(model, training.samples[3].hash));
    cr_assert_not(model_trained_on(model, validation.samples[3].hash));

    g_auto(Discs) enlarged = discs_new(6, 256, 200, 64, 3);
    assert_finds(model, &enlarged, TILING_FIXED);
    assert_finds(model, &enlarged, TILING_AUTO);
    assert_explains(model, enlarged.samples);
    g_auto(Discs) wide = discs_new(6, 136, 100, 16, 4);
    model->scale = (PhotoScale){136, 64};
    assert_finds(model, &wide, TILING_FIXED);
    assert_explains(model, wide.samples);

    cr_assert(model->trained.fruit == 16 && model->trained.photo_side == 64);
    g_auto(Discs) far = discs_new(6, 256, 200, 16, 5);
    model->scale = (PhotoScale){64, 64};
    assert_finds(model, &far, TILING_AUTO);
    // As if it had been trained on those.
    model->scale = (PhotoScale){256, 64};
    model->trained.photo_side = 256;
    assert_finds(model, &enlarged, TILING_AUTO);
}

static void interrupt_mid_epoch(Weights *weights)
{
    (void)weights;
    interrupt = updates % 5 == 0;
}

static void assert_resumes_exactly(const char *recipe)
{
    TrainJob job = job_in("whole", 4);
    job.settings.recipe = recipe;
    job.settings.model = "n";
    job.settings.batch = recipe ? 16 : 3;
    job.settings.epochs = recipe ? 20 : 4;
    must_train(job);

    after_update = interrupt_mid_epoch;
    job.folder = job_in("broken", 0).folder;
    int pauses = 0;
    for (; !must_train(job).finished; pauses++) {
        interrupt = 0;
        job.resume = true;
    }
    cr_assert_gt(pauses, 0);
    shell_ok("cmp whole/%s broken/%s", TRAIN_BEST_FILE, TRAIN_BEST_FILE);
    g_autoptr(Model) whole = must_load("whole/" TRAIN_LAST_FILE);
    g_autoptr(Model) broken = must_load("broken/" TRAIN_LAST_FILE);
    g_autoptr(Graph) graph = agyolo_params(&whole->spec);
    cr_assert_arr_eq(whole->values, broken->values, layout_floats(&graph->layout) * sizeof(float));
}

Test(train, resumes_bit_for_bit)
{
    assert_resumes_exactly(NULL);
}

Test(train, resumes_bit_for_bit_with_summed_batches_and_sgd)
{
    assert_resumes_exactly("paper");
}

static void interrupt_calibration(Progress *progress G_GNUC_UNUSED, const char *line)
{
    interrupt |= g_str_has_prefix(line, "Calibrating");
}

static void ignore_advance(Progress *progress G_GNUC_UNUSED, const char *task G_GNUC_UNUSED,
                           double fraction G_GNUC_UNUSED, const char *detail G_GNUC_UNUSED)
{
}

Test(train, an_interrupt_stops_calibration_and_resuming_finishes_it)
{
    TrainJob job = job_in("run", 1);
    job.progress = &(Progress){.advance = ignore_advance, .note = interrupt_calibration};
    cr_assert_not(must_train(job).finished);
    g_autoptr(Model) stopped = must_load("run/" TRAIN_BEST_FILE);
    cr_assert_not(model_has_ranges(stopped));

    interrupt = 0;
    job.progress = NULL;
    job.resume = true;
    cr_assert(must_train(job).finished);
    cr_assert_eq(updates, 4, "nothing is trained twice");
    g_autoptr(Model) finished = must_load("run/" TRAIN_BEST_FILE);
    cr_assert(model_has_ranges(finished));
}

static void fill_with_nan(Weights *weights, WeightBuffer buffer)
{
    const size_t count = layout_floats(&weights->layout);
    g_autofree float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    cr_assert(cpu_backend.write(weights, buffer, values, &error));
}

// The second and sixth updates meet gradients that are not finite, with a pause between them.
static void spoil_two_updates(Weights *weights)
{
    if (updates == 1 || updates == 5)
        fill_with_nan(weights, BUFFER_GRADIENTS);
    interrupt = updates == 3;
}

static bool skips_were_noted;

static void look_for_skips(Progress *progress G_GNUC_UNUSED, const char *line)
{
    skips_were_noted |= g_str_has_prefix(line, "2 of 8 updates were skipped");
}

Test(train, skipped_updates_are_counted_across_a_pause)
{
    after_update = spoil_two_updates;
    TrainJob job = job_in("run", 2);
    job.progress = &(Progress){.advance = ignore_advance, .note = look_for_skips};
    cr_assert_not(must_train(job).finished);
    interrupt = 0;
    job.resume = true;
    cr_assert(must_train(job).finished && skips_were_noted);
}

static void poison_in_the_third_epoch(Weights *weights)
{
    if (updates == 10)
        fill_with_nan(weights, BUFFER_VALUES);
}

Test(train, a_loss_that_is_not_finite_stops_the_run_and_keeps_good_weights)
{
    after_update = poison_in_the_third_epoch;
    const TrainJob job = job_in("run", 5);
    TrainResult result;
    cr_assert_not(train(device, &job, &result, &error));
    assert_contains(error.message, "finite number in epoch 3");
    assert_contains(error.message, "run/" TRAIN_LAST_FILE);
    cr_assert_leq(updates, 11);
    model_free(must_load("run/" TRAIN_BEST_FILE));
    model_free(must_load("run/" TRAIN_LAST_FILE));
}

static int largest_batch;

static Plan *compile_within_two(Weights *weights, const Graph *graph, Error *failure)
{
    const int batch = graph_tensor(graph, 0)->batch;
    if (batch > 2) {
        error_set(failure, ERROR_MEMORY, "no room");
        return NULL;
    }
    largest_batch = MAX(largest_batch, batch);
    return cpu_backend.compile(weights, graph, failure);
}

Test(train, a_batch_that_does_not_fit_goes_in_parts)
{
    hooked.compile = compile_within_two;
    TrainJob job = job_in("run", 2);
    job.settings.batch = 8;
    cr_assert_eq(must_train(job).settled.batch, 8);
    cr_assert_eq(largest_batch, 2);
    cr_assert_eq(updates, 2 * 16 / 8);
}

Test(train, a_budget_in_minutes_ends_the_run_without_val_too)
{
    TrainJob job = job_in("run", 0);
    job.settings.minutes = 0.005;
    job.val_count = 0;
    const TrainResult result = must_train(job);
    cr_assert(result.finished && isnan(result.best.map50));
    g_autoptr(Model) model = must_load("run/" TRAIN_BEST_FILE);
    cr_assert_eq(model_threshold(model), 0.25);
}

static double learning_seconds, updated_at;

// Anything but a step between two updates makes the gap long.
static void time_learning(Weights *weights)
{
    (void)weights;
    static double shortest = INFINITY;
    const double now = seconds_now();
    shortest = MIN(shortest, now - updated_at);
    learning_seconds += MIN(now - updated_at, 20 * shortest);
    updated_at = now;
}

static bool part_was_noted;

static void look_for_part(Progress *progress G_GNUC_UNUSED, const char *line)
{
    part_was_noted |= strstr(line, "of the 20000 val photos") != NULL;
}

Test(train, a_val_that_would_outlast_the_minutes_is_scored_in_part)
{
    enum { MANY = 20000, SECONDS = 3 };
    g_autofree Sample *many = g_new(Sample, MANY);
    for (int i = 0; i < MANY; i++)
        many[i] = validation.samples[i % validation.count];
    TrainJob job = job_in("run", 0);
    job.settings.minutes = SECONDS / 60.0;
    job.val = many;
    job.val_count = MANY;
    job.progress = &(Progress){.advance = ignore_advance, .note = look_for_part};
    after_update = time_learning;
    const double start = updated_at = seconds_now();
    cr_assert(must_train(job).finished && part_was_noted);
    const double all = seconds_now() - start;
    // Wide margins, for a busy machine: the whole of val takes several times the budget.
    cr_assert_lt(all, 2 * SECONDS);
    cr_assert_gt(learning_seconds, 0.4 * all, "%g of %g s", learning_seconds, all);
}

Test(train, val_photos_are_decoded_once)
{
    g_autoptr(Model) model = starter_load(&error);
    for (size_t memory = 0; memory < 2; memory++) {
        g_auto(Discs) large = discs_new(2, 2 * model->scale.size, 128, 48, 5);
        Validator validator =
            validator_new(device, model, large.samples, large.count, memory * SIZE_MAX);
        ScoreSummary first, again;
        for (int i = 0; i < large.count * DISCS_A_PHOTO; i++)
            large.truths[i].class_index = 0;
        cr_assert(validator_score(&validator, model, INFINITY, &first, &error));
        shell_ok("rm discs-5-*");
        cr_assert(validator_score(&validator, model, INFINITY, &again, &error), "%s",
                  error.message);
        cr_assert_eq(first.map50_95, again.map50_95);
        validator_clear(&validator);
    }
}

Test(train, a_checkpoint_that_cannot_be_written_fails_the_run)
{
    const TrainJob job = job_in("run", 2);
    cr_assert(folder_make("run/" TRAIN_LAST_FILE, &error));
    cr_assert_not(train(device, &job, &(TrainResult){0}, &error));
    assert_contains(error.message, "run/" TRAIN_LAST_FILE);
}

Test(train, a_network_that_overflows_is_an_error_and_not_an_empty_tree)
{
    must_train(job_in("run", 1));
    g_autoptr(Model) model = must_load("run/" TRAIN_BEST_FILE);
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    for (size_t i = 0; i < graph->layout.end[PARAM_WEIGHT]; i++)
        model->values[i] *= 1e10F;
    g_autoptr(Detector) detector = detector_new(device, model, &error);
    const char **paths = (const char **)validation.paths->pdata;
    DetectOptions options = {.purpose = DETECT_FOR_COUNTING};
    Detections found;
    cr_assert_not(detector_run(detector, paths, 1, options, keep_result, &found, &error));
    assert_contains(error.message, "overflow");
    options.allow_overflow = true;
    cr_assert(detector_run(detector, paths, 1, options, keep_result, &found, &error));
    cr_assert_eq(found.count, 0);
    g_free(found.items);
}

Test(train, the_baseline_trains_for_a_number_of_steps_and_keeps_its_shape)
{
    TrainJob job = job_in("run", 0);
    job.settings.steps = 7;
    job.settings.backbone = "cspdarknet";
    job.settings.no_gcfm = true;
    cr_assert(must_train(job).finished);
    cr_assert_eq(updates, 7);
    g_autoptr(Model) model = must_load("run/" TRAIN_BEST_FILE);
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    cr_assert(graph_find_param(graph, "darknet.stem.conv.weight"));
    cr_assert_null(graph_find_param(graph, "gcfm.0.transform.weight"));

    job.settings.weights = "run/" TRAIN_BEST_FILE;
    job.settings.backbone = "nextvit";
    TrainResult result;
    cr_assert_not(train(device, &job, &result, &error));
    assert_contains(error.message, "other backbone");
}

Test(train, the_default_epochs_cover_a_photo_that_is_seen_in_crops)
{
    TrainJob job = job_in("run", 0);
    TrainSettings whole, cropped;
    job.settings = (TrainSettings){.size = 1280};
    g_autoptr(Model) first = starting_model(device, &job, &whole, &error);
    job.settings.size = 2560;
    g_autoptr(Model) second = starting_model(device, &job, &cropped, &error);
    cr_assert(first && second, "%s", error.message);
    cr_assert_eq(cropped.epochs, 4 * whole.epochs);
    cr_assert_eq(cropped.minutes, whole.minutes);
}

Test(train, chooses_a_budget_and_a_size_when_given_none)
{
    TrainJob job = job_in("run", 0);
    job.settings = (TrainSettings){0};
    interrupt = 1;
    const TrainResult result = must_train(job);
    cr_assert_not(result.finished);
    cr_assert(result.settled.minutes > 0 && result.settled.epochs > 0);
    cr_assert_eq(result.settled.size, 256);
    cr_assert_str_eq(result.settled.model, "n");
}

static float head_bias(const Model *model, int field)
{
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    return model->values[graph_find_param(graph, "head.1.bias")->offset + field];
}

Test(train, starts_from_a_model_with_other_classes)
{
    must_train(job_in("parent", 2));
    TrainJob job = job_in("child", 1);
    job.settings.weights = "parent/" TRAIN_BEST_FILE;
    job.classes = (const char *[]){"green", "blue", "red", NULL};
    job.train = validation.samples;
    job.train_count = validation.count;
    interrupt = 1;
    must_train(job);
    g_autoptr(Model) parent = must_load(job.settings.weights);
    g_autoptr(Model) child = must_load("child/" TRAIN_LAST_FILE);
    cr_assert_eq(child->values[100], parent->values[100]);
    cr_assert_eq(head_bias(child, FIELD_OBJECT), head_bias(parent, FIELD_OBJECT));
    cr_assert_eq(head_bias(child, FIELD_CLASSES + 2), head_bias(parent, FIELD_CLASSES));
    cr_assert_float_eq(head_bias(child, FIELD_CLASSES), log(0.3), 1e-4);
    cr_assert(model_trained_on(child, training.samples[0].hash), "an ancestor's photos count");

    job.settings.model = "s";
    TrainResult result;
    cr_assert_not(train(device, &job, &result, &error));
    assert_contains(error.message, "holds weights for model n");
}

Test(train, refuses_labels_with_nothing_to_learn_and_photos_that_are_gone)
{
    TrainJob job = job_in("run", 1);
    TrainResult result;
    remove(training.samples[5].path);
    cr_assert_not(train(device, &job, &result, &error));
    assert_contains(error.message, training.samples[5].path);
    for (int i = 0; i < training.count * DISCS_A_PHOTO; i++)
        training.truths[i].difficult = true;
    cr_assert_not(train(device, &job, &result, &error));
    assert_contains(error.message, "no boxes");
}

static void stop_at_once(Weights *weights)
{
    (void)weights;
    interrupt = true;
}

static void count_point(const TrainPoint *point, bool best, void *count)
{
    (void)point, (void)best;
    ++*(int *)count;
}

Test(train, schedules_a_part_of_train_as_it_would_the_whole)
{
    Sample many[400];
    for (size_t i = 0; i < G_N_ELEMENTS(many); i++)
        many[i] = training.samples[i % training.count];
    int points = 0;
    TrainJob job = job_in("part", 0);
    job.settings = (TrainSettings){"n", .recipe = "paper", .steps = 40, .size = 64, .batch = 4};
    job.whole = many;
    job.whole_count = 80;
    job.record = count_point;
    job.record_context = &points;
    must_train(job);
    cr_assert_eq(points, 2, "a validation for each pass over 80 photos, not %d", points);

    job.whole_count = G_N_ELEMENTS(many);
    job.settings.steps = 100000;
    after_update = stop_at_once;
    must_train(job);
    cr_assert_float_eq(last_rate, 0.01 / 300, 1e-9, "three passes of 100 steps warm up");
}

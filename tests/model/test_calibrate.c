// int8 and the plans for each core, from training to boxes.
#include "base/files.h"
#include "image/image.h"
#include "model/backend.h"
#include "model/contents.h"
#include "model/starter/starter.h"
#include "model/train/calibrate.h"
#include "model/train/train.h"
#include "model/train/validate.h"
#include "tests/model/discs.h"
#include "tests/support/sandbox.h"

#include <omp.h>

TestSuite(calibrate, .init = sandbox_enter, .fini = sandbox_leave);

static Error error;

static Model *trained_on(const Discs *training, const Discs *val)
{
    omp_set_num_threads(1);
    g_autoptr(Device) device = device_open("cpu", PRECISION_AUTO, NULL, &error);
    const TrainJob job = {{.epochs = 60, .size = 64, .batch = 4},
                          disc_classes,
                          training->samples,
                          val->samples,
                          training->count,
                          val->count,
                          .folder = "."};
    cr_assert(train(device, &job, &(TrainResult){0}, &error), "%s", error.message);
    Model *model = model_load(TRAIN_BEST_FILE, &error);
    cr_assert(model, "%s", error.message);
    return model;
}

static double score_in(Precision precision, int threads, const Model *model, const Discs *val)
{
    omp_set_num_threads(threads);
    g_autoptr(Device) device = device_open("cpu", precision, NULL, &error);
    Validator validator = validator_new(device, model, val->samples, val->count, SIZE_MAX);
    ScoreSummary first, again;
    cr_assert(validator_score(&validator, model, INFINITY, &first, &error), "%s", error.message);
    cr_assert(validator_score(&validator, model, INFINITY, &again, &error), "%s", error.message);
    validator_clear(&validator);
    cr_assert_eq(first.map50_95, again.map50_95, "a refreshed detector finds the same");
    return first.map50_95;
}

static bool calibrate(Model *model, const TrainJob *job, double seconds)
{
    PhotoCache photos = {job->train, job->train_count, .size = model->scale.size};
    photo_cache_open(&photos, 0);
    Validator validator = validator_new(NULL, model, job->val, job->val_count, 0);
    const bool ok = model_calibrate(model, job, &photos, &validator, seconds, &error);
    validator_clear(&validator);
    photo_cache_clear(&photos);
    return ok;
}

static bool defaults_to_int8(const Model *model, bool int8_is_faster)
{
    g_autoptr(Device) device = device_open("cpu", PRECISION_AUTO, NULL, &error);
    device->int8_is_faster = int8_is_faster;
    return g_str_equal(detector_precision(device, model), "int8");
}

static void assert_default_follows_the_loss(Model *model)
{
    model->int8_losses[0] = model->int8_losses[1] = 0.0049;
    cr_assert(defaults_to_int8(model, true));
    cr_assert_not(defaults_to_int8(model, false));
    model->int8_losses[0] = model->int8_losses[1] = 0.0051;
    cr_assert_not(defaults_to_int8(model, true));
}

Test(calibrate, training_stores_ranges_and_the_loss_that_detection_then_has)
{
    g_auto(Discs) training = discs_new(16, 64, 64, 16, 1), val = discs_new(80, 64, 64, 16, 2);
    g_autoptr(Model) model = trained_on(&training, &val);
    cr_assert(model_has_ranges(model));
    const double exact = score_in(PRECISION_FLOAT, 1, model, &val);
    const double rounded = score_in(PRECISION_INT8, 1, model, &val);
    cr_assert_gt(exact, 0.2);
    cr_assert_neq(exact, rounded);
    cr_assert_float_eq(exact, rounded, 0.04);
    g_autoptr(Device) cpu = device_open("cpu", PRECISION_AUTO, NULL, &error);
    const double loss = model->int8_losses[cpu->int8_weight_bits - FEWEST_WEIGHT_BITS];
    cr_assert(cpu->int8_is_faster ? fabs(loss - (exact - rounded)) < 1e-9 : isnan(loss));

    cr_assert_float_eq(score_in(PRECISION_FLOAT, 3, model, &val), exact, 1e-9, "a plan a core");
    cr_assert_float_eq(score_in(PRECISION_INT8, 3, model, &val), rounded, 1e-9, "a plan a core");
    assert_default_follows_the_loss(model);

    TrainJob job = {.train = training.samples, val.samples, training.count, 20};
    cr_assert(calibrate(model, &job, INFINITY));
    cr_assert(model_has_ranges(model));
    cr_assert_not(defaults_to_int8(model, true), "80 fruit cannot tell half a point");

    g_setenv("CIT_CPU_KERNELS", "portable", TRUE);
    job.val_count = val.count;
    cr_assert(calibrate(model, &job, INFINITY));
    cr_assert(model_has_ranges(model) && isnan(model->int8_losses[0]), "slow int8 is not tried");
    g_unsetenv("CIT_CPU_KERNELS");

    cr_assert(calibrate(model, &job, 0));
    cr_assert_not(model_has_ranges(model), "with no time, it is left undone");
    cr_assert_float_eq(score_in(PRECISION_INT8, 1, model, &val), exact, 0.04,
                       "with no ranges, it takes those of the photos given");
}

static void train_briefly(const Discs *discs, const char *weights, bool resume)
{
    omp_set_num_threads(1);
    g_autoptr(Device) device = device_open("cpu", PRECISION_AUTO, NULL, &error);
    const TrainJob job = {{.weights = weights, .epochs = 1, .size = 64, .batch = 2},
                          disc_classes,
                          discs->samples,
                          .train_count = discs->count,
                          .folder = ".",
                          .resume = resume};
    cr_assert(train(device, &job, &(TrainResult){0}, &error), "%s", error.message);
}

static void save(const Model *model, const char *path)
{
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(model, writer);
    cr_assert(safetensors_write(writer, path, &error), "%s", error.message);
}

Test(calibrate, is_made_up_for_after_a_kill_and_never_inherited)
{
    g_auto(Discs) discs = discs_new(4, 64, 64, 16, 1);
    train_briefly(&discs, NULL, false);
    shell_ok("cp %s unbroken", TRAIN_BEST_FILE);
    g_autoptr(Model) parent = model_load(TRAIN_BEST_FILE, &error);
    parent->int8_losses[0] = parent->int8_losses[1] = 0;
    save(parent, "parent");

    model_forget_ranges(parent);
    save(parent, TRAIN_BEST_FILE);
    train_briefly(&discs, NULL, true);
    shell_ok("cmp unbroken %s", TRAIN_BEST_FILE);

    train_briefly(&discs, "parent", false);
    g_autoptr(Model) best = model_load(TRAIN_BEST_FILE, &error);
    g_autoptr(Model) last = model_load(TRAIN_LAST_FILE, &error);
    cr_assert_not(defaults_to_int8(best, true));
    cr_assert_not(model_has_ranges(last));
}

Test(calibrate, fails_if_no_photo_can_be_read)
{
    g_autoptr(Model) model = starter_load(&error);
    const TrainJob job = {.train = &(Sample){"gone.jpg", .width = 64, .height = 64},
                          .train_count = 1};
    cr_assert_not(calibrate(model, &job, INFINITY));
    assert_contains(error.message, "gone.jpg");
    cr_assert_not(model_has_ranges(model));
}

Test(calibrate, many_cores_hold_no_more_large_photos_than_fit)
{
    const size_t gigabyte = 1 << 30;
    cr_assert_eq(detector_photos_at_once(640, 64, 16 * gigabyte), 64);
    const int large = detector_photos_at_once(MAX_SIZE, 64, 16 * gigabyte);
    cr_assert_leq(large * image_bytes(MAX_SIZE, MAX_SIZE), 2 * gigabyte);
    cr_assert_eq(detector_photos_at_once(MAX_SIZE, 64, 0), 1);
}

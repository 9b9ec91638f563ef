#include "base/files.h"
#include "model/backend.h"
#include "model/contents.h"
#include "model/train/pseudo_labels.h"
#include "model/train/self_training.h"
#include "tests/model/discs.h"
#include "tests/support/sandbox.h"

#include <omp.h>

enum { UNLABELLED = 6 };

static Device *device;
static Discs training, validation, hidden;
static Sample unlabelled[UNLABELLED];
static Error error;
static GString *notes;
static volatile sig_atomic_t interrupt;
static const char *interrupt_at; // a part of a note

static void ignore_advance(Progress *progress G_GNUC_UNUSED, const char *task G_GNUC_UNUSED,
                           double fraction G_GNUC_UNUSED, const char *detail G_GNUC_UNUSED)
{
}

static void take_note(Progress *progress G_GNUC_UNUSED, const char *line)
{
    g_string_append_printf(notes, "%s\n", line);
    interrupt = interrupt_at && strstr(line, interrupt_at);
}

static Progress progress = {.advance = ignore_advance, .note = take_note};

static void set_up(void)
{
    sandbox_enter();
    omp_set_num_threads(1);
    notes = g_string_new(NULL);
    device = device_open("cpu", PRECISION_AUTO, NULL, &error);
    cr_assert(device, "%s", error.message);
    training = discs_new(16, 64, 64, 16, 1);
    validation = discs_new(6, 64, 64, 16, 2);
    hidden = discs_new(UNLABELLED, 64, 64, 16, 3);
    for (int i = 0; i < UNLABELLED; i++)
        unlabelled[i] = (Sample){hidden.samples[i].path, 64, 64, .hash = hidden.samples[i].hash};
}

static void tear_down(void)
{
    discs_clear(&training);
    discs_clear(&validation);
    discs_clear(&hidden);
    g_string_free(notes, TRUE);
    device_close(device);
    sandbox_leave();
}

TestSuite(self_training, .init = set_up, .fini = tear_down);

static TrainJob job_in(const char *folder)
{
    cr_assert(folder_make(folder, &error));
    return (TrainJob){.settings = {.epochs = 80, .size = 64, .batch = 4},
                      .classes = disc_classes,
                      .train = training.samples,
                      .train_count = training.count,
                      .val = validation.samples,
                      .val_count = validation.count,
                      .unlabelled = unlabelled,
                      .unlabelled_count = UNLABELLED,
                      .folder = folder,
                      .resume = true,
                      .interrupt = &interrupt,
                      .progress = &progress};
}

static TrainResult must_train(TrainJob job)
{
    TrainResult result;
    interrupt = 0;
    cr_assert(train(device, &job, &result, &error), "%s", error.message);
    return result;
}

// No disc is taught as background, and every target is a disc. Returns the number of targets.
static int check_labels(const Sample *labelled)
{
    const Sample *truth = hidden.samples;
    while (truth->hash != labelled->hash)
        truth++;
    int targets = 0, true_targets = 0;
    for (int i = 0; i < labelled->truth_count; i++)
        targets += !labelled->truths[i].difficult;
    for (const Truth *disc = truth->truths; disc < truth->truths + DISCS_A_PHOTO; disc++) {
        int boxes = 0;
        for (int i = 0; i < labelled->truth_count; i++) {
            const Truth *label = &labelled->truths[i];
            const bool on_disc = box_iou(label->box, disc->box) > 0.5;
            boxes += on_disc;
            true_targets += on_disc && !label->difficult && label->class_index == disc->class_index;
        }
        cr_assert_gt(boxes, 0);
    }
    cr_assert_eq(true_targets, targets);
    return targets;
}

static void assert_labels_well(const Model *teacher)
{
    const TrainJob job = job_in("whole");
    g_autoptr(GArray) samples = samples_new();
    cr_assert(pseudo_labels_make(samples, device, teacher, &job,
                                 (LabellingLimits){UNLABELLED - 1, INFINITY, 8}, &error));
    cr_assert_leq(samples->len, UNLABELLED - 1);
    cr_assert_gt(samples->len, 1);
    for (guint i = 0; i < samples->len; i++)
        cr_assert_gt(check_labels(&g_array_index(samples, Sample, i)), 0);

    const LabellingLimits none[] = {{UNLABELLED, 0, 8}, {UNLABELLED, INFINITY, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(none); i++) {
        g_array_set_size(samples, 0);
        cr_assert(pseudo_labels_make(samples, device, teacher, &job, none[i], &error));
        cr_assert_eq(samples->len, 0);
    }

    // The teacher finds these discs, but at its own size they are under half as large.
    g_auto(Discs) far = discs_new(8, 144, 144, 16, 4);
    TrainJob of_far = job;
    of_far.unlabelled = far.samples;
    of_far.unlabelled_count = far.count;
    cr_assert(pseudo_labels_make(samples, device, teacher, &of_far,
                                 (LabellingLimits){far.count, INFINITY, 100}, &error));
    cr_assert_eq(samples->len, 0);
}

Test(self_training, learns_from_unlabelled_photos_and_resumes_bit_for_bit)
{
    shell_ok("echo broken > %s", unlabelled[0].path);
    const TrainResult result = must_train(job_in("whole"));
    cr_assert(result.pseudo_labelled > 0 && result.pseudo_labelled < UNLABELLED, "%s", notes->str);
    g_autoptr(Model) model = model_load("whole/" TRAIN_LAST_FILE, &error);
    int recorded = 0;
    for (int i = 0; i < UNLABELLED; i++)
        recorded += model_trained_on(model, unlabelled[i].hash);
    cr_assert_eq(recorded, result.pseudo_labelled);
    cr_assert_eq(model_fingerprints(model)->len, (guint)recorded);
    assert_labels_well(model);

    // Each validation pauses it: before, at and after the labelling.
    interrupt_at = "val mAP50 ";
    int pauses = 0;
    while (!must_train(job_in("paused")).finished)
        pauses++;
    cr_assert_geq(pauses, 9);
    shell_ok("cmp whole/%s paused/%s", TRAIN_BEST_FILE, TRAIN_BEST_FILE);
}

Test(self_training, ends_when_val_falls_behind_the_teacher)
{
    interrupt_at = "Also learning";
    cr_assert_not(must_train(job_in("run")).finished);
    // No model can find these.
    for (int i = 0; i < validation.count * DISCS_A_PHOTO; i++)
        validation.truths[i].box = (Box){0, 0, 3, 3};
    interrupt_at = "going on without them";
    cr_assert_not(must_train(job_in("run")).finished, "%s", notes->str);
    shell_ok("! grep -q pseudo_labels run/" TRAIN_LAST_FILE);
}

Test(self_training, needs_a_teacher_that_val_vouches_for)
{
    TrainJob job = job_in("run");
    job.settings.epochs = 3;
    cr_assert_eq(must_train(job).pseudo_labelled, 0);
    cr_assert(strstr(notes->str, "Left out the 6 unlabelled photos"), "%s", notes->str);
}

Test(self_training, gets_one_validation_even_where_the_clock_would_skip_them_all)
{
    const TrainJob job = job_in("run");
    Trainer trainer = {.job = &job, .state.settings = {.minutes = 600, .steps = 100, .batch = 4}};
    trainer.schedule = schedule_new(&trainer.state, &job, seconds_now());
    trainer.schedule.validation_seconds = 60;
    g_autoptr(GString) validated = g_string_new(NULL);
    for (int step = 1; step < 100; step++) {
        trainer.state.steps = step;
        const bool needed = self_training_needs_score(&trainer);
        if (schedule_take_validation(&trainer.schedule, step / 100.0, needed)) {
            g_string_append_printf(validated, "%d ", step);
            self_training_review(&trainer, &(TrainPoint){.map50 = 0.1}, 0);
        }
    }
    cr_assert_str_eq(validated->str, "30 ");
}

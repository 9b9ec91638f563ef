// The training loop.
#include "model/train/train.h"

#include "model/train/calibrate.h"
#include "model/train/pseudo_labels.h"
#include "model/train/self_training.h"

static bool is_interrupted(const Trainer *trainer)
{
    return trainer->job->interrupt && *trainer->job->interrupt;
}

static bool diverged(Trainer *trainer, Error *error)
{
    if (!saver_wait(&trainer->saver, error))
        return false;
    const bool saved = g_file_test(trainer->last_path, G_FILE_TEST_EXISTS);
    return fail(error,
                "the loss stopped being a finite number in epoch %d; %s%s. Try another "
                "--seed, a lower --lr or a larger --batch",
                schedule_epochs_done(&trainer->schedule) + 1,
                saved ? "the last good weights are in " : "no weights had been saved yet",
                saved ? trainer->last_path : "");
}

static bool collect_loss(Trainer *trainer, Error *error)
{
    if (!trainer->loss_awaited)
        return true;
    trainer->loss_awaited = false;
    const Session *session = &trainer->session;
    const float *terms = trainer->device->backend->fetch(session->plan, session->net.loss, error);
    if (!terms)
        return false;
    if (!all_finite(terms, LOSS_TERMS))
        return diverged(trainer, error);
    double total = 0;
    for (int i = 0; i < LOSS_TERMS; i++) {
        trainer->state.loss_sums[i] += terms[i];
        total += terms[i];
    }
    trainer->state.loss_count++;
    trainer->recent_loss += (trainer->recent_loss > 0 ? 0.02 : 1) * (total - trainer->recent_loss);
    return true;
}

// One batch's gradients. Each part is prepared while the device works on the one before.
static bool step(Trainer *trainer, Moment moment, Error *error)
{
    TrainState *state = &trainer->state;
    const Backend *backend = trainer->device->backend;
    const double mosaic_until = trainer->schedule.recipe->augmentation.mosaic_until;
    const bool mosaic = mosaic_until > 0 && moment.done <= mosaic_until;
    for (int first = 0; first < state->settings.batch; first += state->micro_batch) {
        if (!batches_stage(&trainer->batches, &trainer->session,
                           schedule_photos_seen(&trainer->schedule) + first, mosaic, error))
            return false;
        if (backend->send && !backend->send(trainer->session.plan, error))
            return false;
        if (!collect_loss(trainer, error) || !backend->run(trainer->session.plan, error))
            return false;
        trainer->loss_awaited = true;
    }
    state->steps++;
    return true;
}

static bool learn(Trainer *trainer, Error *error)
{
    const Schedule *schedule = &trainer->schedule;
    const Moment moment = schedule_moment(schedule);
    const int batches = recipe_batches_per_update(schedule->recipe, moment);
    for (int i = 0; i < batches && (i == 0 || schedule_moment(schedule).done < 1); i++)
        if (!step(trainer, moment, error))
            return false;
    const UpdateStep update = recipe_update(schedule->recipe, moment, trainer->matrices);
    trainer->state.updates++;
    return trainer->device->backend->update(trainer->weights, &update, error);
}

static bool read_average(Trainer *trainer, Error *error)
{
    float *values = trainer->model->values;
    return collect_loss(trainer, error) &&
           trainer->device->backend->read(trainer->weights, BUFFER_AVERAGE, values, error) &&
           (all_finite(values, layout_floats(&trainer->weights->layout)) ||
            diverged(trainer, error));
}

static bool save(Trainer *trainer, Error *error)
{
    Schedule *schedule = &trainer->schedule;
    trainer->state.seconds = schedule_elapsed(schedule);
    if (!read_average(trainer, error) ||
        !trainer->device->backend->read_record(trainer->weights, &trainer->state.record, error))
        return false;
    SafetensorsWriter *writer =
        checkpoint_take(trainer->model, trainer->weights, &trainer->state, error);
    if (!writer)
        return false;
    if (!trainer->state.finished)
        pseudo_labels_add_to(trainer->pseudo_labels, writer);
    if (!saver_start(&trainer->saver, writer, trainer->last_path, error))
        return false;
    schedule->saved_at = schedule_elapsed(schedule);
    schedule->save_seconds = schedule->saved_at - trainer->state.seconds;
    return true;
}

double train_chance_margin(int fruit)
{
    return 0.3 / sqrt(MAX(fruit, 1));
}

static void announce(const Trainer *trainer, const TrainPoint *point, bool best)
{
    g_autofree char *scores =
        isnan(point->map50) ? g_strdup("")
                            : g_strdup_printf("  val mAP50 %.3f  mAP50:95 %.3f%s", point->map50,
                                              point->map50_95, best ? "  best" : "");
    progress_note(trainer->job->progress, "epoch %3d  %3d:%02d  loss %.4f%s", point->epoch,
                  (int)point->seconds / 60, (int)point->seconds % 60,
                  point->box_loss + point->object_loss + point->class_loss, scores);
    if (trainer->job->record)
        trainer->job->record(point, best, trainer->job->record_context);
}

static bool save_best(Trainer *trainer, const Model *model, Error *error)
{
    SafetensorsWriter *writer = safetensors_writer_new();
    model_add_to(model, writer);
    return saver_start(&trainer->saver, writer, trainer->best_path, error);
}

// Ctrl-C leaves the run unfinished, and resuming it calibrates.
static bool calibrate_best(Trainer *trainer, Error *error)
{
    if (!saver_wait(&trainer->saver, error))
        return false;
    session_close(&trainer->session); // calibration may need its memory
    g_autoptr(Model) best = model_load(trainer->best_path, error);
    if (!best)
        return false;
    if (model_calibrate(best, trainer->job, &trainer->photos, &trainer->validator,
                        schedule_checking_seconds(&trainer->schedule), error))
        return save_best(trainer, best, error);
    trainer->state.finished = false;
    return is_interrupted(trainer);
}

// The first validation settles how many photos all of them score, so that their scores compare.
static bool score_on_val(Trainer *trainer, ScoreSummary *scores, Error *error)
{
    Validator *validator = &trainer->validator;
    const bool first = trainer->state.val_photos <= 0;
    const double seconds = first ? schedule_checking_seconds(&trainer->schedule) : INFINITY;
    if (!validator_score(validator, trainer->model, seconds, scores, error))
        return false;
    trainer->state.val_photos = validator->scored;
    if (first && validator->scored < validator->count)
        progress_note(trainer->job->progress,
                      "To leave the time for learning, this run validates on %d of the %d val "
                      "photos.",
                      validator->scored, validator->count);
    return true;
}

static bool validate(Trainer *trainer, Error *error)
{
    Schedule *schedule = &trainer->schedule;
    TrainState *state = &trainer->state;
    const double start = schedule_elapsed(schedule),
                 setup = validator_setup_seconds(&trainer->validator);
    ScoreSummary scores;
    const bool on_device = trainer->validator.trained;
    const bool ready = on_device ? collect_loss(trainer, error) : read_average(trainer, error);
    if (!ready || !score_on_val(trainer, &scores, error) || !saver_wait(&trainer->saver, error))
        return false;
    trainer->model->threshold = scores.threshold;
    const double count = (double)MAX(state->loss_count, 1), *sums = state->loss_sums;
    const TrainPoint point = {.epoch = schedule_epochs_done(schedule),
                              .seconds = schedule_elapsed(schedule),
                              .box_loss = sums[LOSS_BOX] / count,
                              .object_loss = sums[LOSS_OBJECT] / count,
                              .class_loss = sums[LOSS_CLASS] / count,
                              .map50 = scores.map50,
                              .map50_95 = scores.map50_95};
    memset(state->loss_sums, 0, sizeof state->loss_sums);
    state->loss_count = 0;
    // Among ten validations on a few photos, the best is mostly the luckiest. So the last weights
    // win unless they are clearly behind. With no scores, or equal ones, the later model wins.
    const double margin = train_chance_margin(validator_fruit(&trainer->validator));
    const double allowance = state->finished ? margin : 0;
    const bool best = !(train_fitness(&point) + allowance < train_fitness(&state->best));
    announce(trainer, &point, best);
    self_training_review(trainer, &point, margin);
    if (best) {
        state->best = point;
        if ((on_device && !read_average(trainer, error)) ||
            !save_best(trainer, trainer->model, error))
            return false;
    }
    schedule->validated_at = schedule_elapsed(schedule);
    // What was spent on compiling will not be spent again.
    schedule->validation_seconds =
        schedule->validated_at - start - (validator_setup_seconds(&trainer->validator) - setup);
    return true;
}

static bool run(Trainer *trainer, Error *error)
{
    const Schedule *schedule = &trainer->schedule;
    const TrainJob *job = trainer->job;
    TrainState *state = &trainer->state;
    while (!state->finished) {
        if (state->self_training == SELF_TRAINING_DUE &&
            !(read_average(trainer, error) && self_training_start(trainer, error)))
            return false;
        if (is_interrupted(trainer))
            return save(trainer, error);
        if (!learn(trainer, error))
            return false;
        const double done = schedule_moment(schedule).done;
        char detail[64];
        g_snprintf(detail, sizeof detail, "epoch %d, loss %.4f", schedule_epochs_done(schedule) + 1,
                   trainer->recent_loss);
        progress_advance(job->progress, TRAIN_TASK, done, detail);
        state->finished = done >= 1;
        const bool validating =
            schedule_take_validation(schedule, done, self_training_needs_score(trainer)) ||
            state->finished;
        if ((validating && !validate(trainer, error)) ||
            ((state->finished || schedule_wants_save(schedule, validating)) &&
             !save(trainer, error)))
            return false;
    }
    if (state->record.skipped)
        progress_note(job->progress,
                      "%d of %" G_GINT64_FORMAT
                      " updates were skipped, since their gradients were not finite.",
                      state->record.skipped, state->updates);
    return calibrate_best(trainer, error);
}

bool train(Device *device, const TrainJob *job, TrainResult *result, Error *error)
{
    Trainer trainer;
    const bool ok = trainer_open(&trainer, device, job, error) && run(&trainer, error) &&
                    saver_wait(&trainer.saver, error);
    progress_advance(job->progress, TRAIN_TASK, 1, NULL);
    const TrainState *state = &trainer.state;
    if (ok)
        *result = (TrainResult){
            .finished = state->finished,
            .settled = state->settings,
            .best = state->best,
            .epochs = schedule_epochs_done(&trainer.schedule),
            .seconds_left = schedule_seconds_left(&trainer.schedule),
            .photos_per_second = (double)schedule_photos_seen(&trainer.schedule) / state->seconds,
            .pseudo_labelled = state->pseudo_labelled,
        };
    trainer_clear(&trainer);
    return ok;
}

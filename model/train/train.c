// The training loop.
#include "model/train/train.h"

#include "base/memory.h"
#include "model/train/batches.h"
#include "model/train/calibrate.h"
#include "model/train/checkpoint.h"
#include "model/train/start.h"
#include "model/train/validate.h"

// A checkpoint is saved this often, or less if that would take over 2% of the time.
enum { SAVE_SECONDS = 30, SAVE_COST_DIVISOR = 50 };

// A run on the clock passes over a validation that would take over this share of its time.
#define VALIDATION_TIME_SHARE 0.04
// The warm-up takes at most this share of a run.
#define WARM_UP_SHARE 0.2
// Photos are decoded ahead for at most this share of the time that is left.
#define LOADING_TIME_SHARE 0.5

typedef struct {
    Device *device;
    const TrainJob *job;
    const Recipe *recipe;
    char *best_path, *last_path;
    TrainState state;
    Model *model; // its values are the moving average, as last read
    Weights *weights;
    GArray *matrices;
    Session session;
    PhotoCache photos;
    Batches batches;
    Validator validator;
    bool loss_awaited;
    double recent_loss;
    double started; // on the clock, as if the run had never paused
    double validated_at, validation_seconds, saved_at, save_seconds;
} Trainer;

static double elapsed(const Trainer *trainer)
{
    return seconds_now() - trainer->started;
}

static int64_t photos_seen(const Trainer *trainer)
{
    return trainer->state.steps * trainer->state.settings.batch;
}

static int epochs_done(const Trainer *trainer)
{
    const int done = (int)(photos_seen(trainer) / trainer->job->train_count);
    const int planned = trainer->state.settings.epochs;
    return planned ? MIN(done, planned) : done;
}

// The photos in one of the recipe's epochs.
static int recipe_epoch(const TrainJob *job)
{
    return job->whole_count ? job->whole_count : job->train_count;
}

// The schedule runs from the first step: a slow start must not use up the warm-up. The clock runs
// ahead by what the last validation, save and calibration will take.
static double share_of_time(const Trainer *trainer)
{
    const TrainState *state = &trainer->state;
    const double allowed = 60 * state->settings.minutes - state->setup_seconds;
    const double used = elapsed(trainer) - state->setup_seconds +
                        (1 + CALIBRATION_VALIDATIONS) * trainer->validation_seconds +
                        trainer->save_seconds;
    return used < allowed ? used / allowed : 1;
}

static Moment moment_of(const Trainer *trainer)
{
    const TrainState *state = &trainer->state;
    const TrainSettings *settings = &state->settings;
    const double epochs = (double)photos_seen(trainer) / trainer->job->train_count;
    double done = settings->epochs ? epochs / settings->epochs : 0;
    if (settings->steps)
        done = MAX(done, (double)state->steps / settings->steps);
    if (settings->minutes > 0 && state->steps > 0)
        done = MAX(done, share_of_time(trainer));
    const Recipe *recipe = trainer->recipe;
    const double warm_up_steps =
        MAX(recipe->warm_up_steps,
            (double)recipe->warm_up_epochs * recipe_epoch(trainer->job) / settings->batch);
    const double warmth = MAX((double)(state->steps + 1) / warm_up_steps, done / WARM_UP_SHARE);
    return (Moment){MIN(done, 1), MIN(warmth, 1), state->updates, settings->batch};
}

static bool diverged(const Trainer *trainer, Error *error)
{
    const bool saved = g_file_test(trainer->last_path, G_FILE_TEST_EXISTS);
    return fail(error,
                "the loss stopped being a finite number in epoch %d; %s%s. Try another "
                "--seed or a larger --batch",
                epochs_done(trainer) + 1,
                saved ? "the last good weights are in " : "no weights had been saved yet",
                saved ? trainer->last_path : "");
}

// Takes in the loss of the batch that the device was last given.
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
    const bool mosaic = moment.done <= trainer->recipe->augmentation.mosaic_until;
    for (int first = 0; first < state->settings.batch; first += state->micro_batch) {
        if (!batches_stage(&trainer->batches, &trainer->session, photos_seen(trainer) + first,
                           mosaic, error) ||
            (backend->send && !backend->send(trainer->session.plan, error)) ||
            !collect_loss(trainer, error) || !backend->run(trainer->session.plan, error))
            return false;
        trainer->loss_awaited = true;
    }
    state->steps++;
    return true;
}

static bool learn(Trainer *trainer, Error *error)
{
    const Moment moment = moment_of(trainer);
    const int batches = recipe_batches_per_update(trainer->recipe, moment);
    for (int i = 0; i < batches && (i == 0 || moment_of(trainer).done < 1); i++)
        if (!step(trainer, moment, error))
            return false;
    const UpdateStep update = recipe_update(trainer->recipe, moment, trainer->matrices);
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
    trainer->state.seconds = elapsed(trainer);
    if (!read_average(trainer, error) ||
        !trainer->device->backend->read_record(trainer->weights, &trainer->state.record, error) ||
        !checkpoint_save(trainer->last_path, trainer->model, trainer->weights, &trainer->state,
                         error))
        return false;
    trainer->saved_at = elapsed(trainer);
    trainer->save_seconds = trainer->saved_at - trainer->state.seconds;
    return true;
}

static double fitness(const TrainPoint *point)
{
    return 0.1 * point->map50 + 0.9 * point->map50_95;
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
        trainer->job->record(point, trainer->job->record_context);
}

static bool save_best(const Trainer *trainer, const Model *model, Error *error)
{
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(model, writer);
    return safetensors_write(writer, trainer->best_path, error);
}

static bool calibrate_best(const Trainer *trainer, Error *error)
{
    const TrainJob *job = trainer->job;
    g_autoptr(Model) best = model_load(trainer->best_path, error);
    return best &&
           model_calibrate(best, job->train, job->train_count, job->val, job->val_count,
                           job->progress, error) &&
           save_best(trainer, best, error);
}

static bool validate(Trainer *trainer, Error *error)
{
    TrainState *state = &trainer->state;
    const double start = elapsed(trainer), setup = validator_setup_seconds(&trainer->validator);
    ScoreSummary scores;
    if (!read_average(trainer, error) ||
        !validator_score(&trainer->validator, trainer->model, &scores, error))
        return false;
    trainer->model->threshold = scores.threshold;
    const double count = (double)MAX(state->loss_count, 1), *sums = state->loss_sums;
    const TrainPoint point = {epochs_done(trainer),     elapsed(trainer),
                              sums[LOSS_BOX] / count,   sums[LOSS_OBJECT] / count,
                              sums[LOSS_CLASS] / count, scores.map50,
                              scores.map50_95};
    memset(state->loss_sums, 0, sizeof state->loss_sums);
    state->loss_count = 0;
    // With no scores, or equal ones, the later model wins.
    const bool best = !(fitness(&point) < fitness(&state->best));
    if (best) {
        state->best = point;
        if (!save_best(trainer, trainer->model, error))
            return false;
    }
    trainer->validated_at = elapsed(trainer);
    // What was spent on compiling will not be spent again.
    trainer->validation_seconds =
        trainer->validated_at - start - (validator_setup_seconds(&trainer->validator) - setup);
    announce(trainer, &point, best);
    return true;
}

// Validations are spread evenly over the run, at most one an epoch.
static bool validation_is_due(Trainer *trainer, double done)
{
    TrainState *state = &trainer->state;
    const int epochs = state->settings.epochs, wanted = trainer->recipe->validations;
    const int passed = wanted ? (int)(done * (epochs ? MIN(wanted, epochs) : wanted))
                              : (int)(photos_seen(trainer) / recipe_epoch(trainer->job));
    if (passed <= state->validations)
        return false;
    state->validations = passed;
    const double since = elapsed(trainer) - trainer->validated_at;
    return state->settings.minutes <= 0 ||
           trainer->validation_seconds <= VALIDATION_TIME_SHARE * since;
}

static bool save_is_due(const Trainer *trainer, bool validated)
{
    const double since = elapsed(trainer) - trainer->saved_at;
    return (validated || since >= SAVE_SECONDS) &&
           since >= SAVE_COST_DIVISOR * trainer->save_seconds;
}

static bool run(Trainer *trainer, Error *error)
{
    const TrainJob *job = trainer->job;
    TrainState *state = &trainer->state;
    while (!state->finished) {
        if (job->interrupt && *job->interrupt)
            return save(trainer, error);
        if (!learn(trainer, error))
            return false;
        const double done = moment_of(trainer).done;
        char detail[64];
        g_snprintf(detail, sizeof detail, "epoch %d, loss %.4f", epochs_done(trainer) + 1,
                   trainer->recent_loss);
        progress_advance(job->progress, "Training", done, detail);
        state->finished = done >= 1;
        const bool validating = validation_is_due(trainer, done) || state->finished;
        if ((validating && !validate(trainer, error)) ||
            ((state->finished || save_is_due(trainer, validating)) && !save(trainer, error)))
            return false;
    }
    if (state->record.skipped)
        progress_note(job->progress,
                      "%d of %" G_GINT64_FORMAT
                      " updates were skipped, since their gradients were not finite.",
                      state->record.skipped, state->updates);
    return calibrate_best(trainer, error);
}

// Takes as much of a batch at once as memory allows; the parts' gradients add up.
static bool open_session(Trainer *trainer, Error *error)
{
    TrainState *state = &trainer->state;
    const int batch = state->settings.batch, side = trainer->model->scale.tile;
    const int truth_rows = batches_truth_rows(trainer->job->train, trainer->job->train_count);
    recipe_set_gains(trainer->recipe, side, &trainer->model->spec.head);
    while (!session_open(&trainer->session, trainer->weights, &trainer->model->spec,
                         (NetworkShape){state->micro_batch, side, side, truth_rows}, error)) {
        if (error->kind != ERROR_MEMORY || state->micro_batch == 1)
            return false;
        do
            state->micro_batch--;
        while (batch % state->micro_batch);
    }
    if (state->micro_batch < batch)
        progress_note(trainer->job->progress,
                      "To fit in memory, each batch of %d goes in parts of %d.", batch,
                      state->micro_batch);
    return true;
}

// Sets the model and the weights on the device, from the checkpoint or from the start.
static bool open_weights(Trainer *trainer, Error *error)
{
    TrainState *state = &trainer->state;
    g_autoptr(Safetensors) checkpoint = NULL;
    if (trainer->job->resume && g_file_test(trainer->last_path, G_FILE_TEST_EXISTS)) {
        checkpoint = safetensors_open(trainer->last_path, error);
        if (checkpoint)
            trainer->model = checkpoint_load(checkpoint, trainer->last_path, state, error);
    } else {
        trainer->model = starting_model(trainer->device, trainer->job, &state->settings, error);
        state->micro_batch = state->settings.batch;
    }
    const Model *model = trainer->model;
    if (!model)
        return false;
    if (!g_strv_equal(model_classes(model), trainer->job->classes))
        return fail(error, "%s: it has other classes than this run", trainer->last_path);
    const Backend *backend = trainer->device->backend;
    g_autoptr(Graph) params = agyolo_params(&model->spec);
    trainer->matrices =
        recipe_matrices(recipe_named(state->settings.recipe), model->architecture.name, params);
    trainer->weights = backend->weights_new(trainer->device, &params->layout, true, error);
    return trainer->weights &&
           backend->write(trainer->weights, BUFFER_AVERAGE, model->values, error) &&
           backend->write_record(trainer->weights, &state->record, error) &&
           (checkpoint ? checkpoint_restore(checkpoint, model, trainer->weights, error)
                       : backend->write(trainer->weights, BUFFER_VALUES, model->values, error));
}

// A third of the memory, less what the network takes of it. One large enough to leave nothing
// spends too long on a photo for decoding to matter.
static size_t cache_bytes(const Trainer *trainer)
{
    const size_t third = memory_available() / 3;
    const size_t taken =
        trainer->device->is_accelerator ? 0 : trainer->session.net.graph->arena_bytes;
    return third - MIN(third, taken);
}

static bool load_photos(Trainer *trainer, Error *error)
{
    const double allowed = 60 * trainer->state.settings.minutes;
    const double deadline =
        allowed > 0 ? seconds_now() + LOADING_TIME_SHARE * (allowed - elapsed(trainer)) : INFINITY;
    return photo_cache_fill(&trainer->photos, cache_bytes(trainer), deadline,
                            trainer->job->progress, error);
}

static void end_setup(Trainer *trainer)
{
    TrainState *state = &trainer->state;
    const double allowed = 60 * state->settings.minutes;
    state->setup_seconds = elapsed(trainer);
    if (allowed > 0 && state->setup_seconds > LOADING_TIME_SHARE * allowed)
        progress_note(trainer->job->progress,
                      "Getting ready took %.0f of the %.0f seconds allowed, which leaves little "
                      "for learning; give more --minutes.",
                      state->setup_seconds, allowed);
}

static bool prepare(Trainer *trainer, Error *error)
{
    const TrainJob *job = trainer->job;
    if (!train_check_settings(&job->settings, error) || !open_weights(trainer, error))
        return false;
    TrainSettings *settings = &trainer->state.settings;
    trainer->started -= trainer->state.seconds;
    trainer->validated_at = trainer->saved_at = trainer->state.seconds;
    trainer->recipe = recipe_named(settings->recipe);
    settings->recipe = trainer->recipe->name;
    const PhotoScale scale = trainer->model->scale;
    g_autofree char *crops = g_strdup_printf(" in crops of %d", scale.tile);
    progress_note(job->progress, "Model %s at %d px%s, batch %d, on %d photos; %s.",
                  settings->model, scale.size, scale.tile < scale.size ? crops : "",
                  settings->batch, job->train_count, device_description(trainer->device));
    if (!open_session(trainer, error))
        return false;
    trainer->validator = validator_new(trainer->device, trainer->model, job->val, job->val_count);
    trainer->photos =
        (PhotoCache){job->train, job->train_count, scale.size, .interrupt = job->interrupt};
    trainer->batches =
        (Batches){&trainer->photos, &trainer->recipe->augmentation, .seed = settings->seed};
    if (!load_photos(trainer, error))
        return false;
    if (trainer->state.steps == 0)
        end_setup(trainer);
    return true;
}

bool train(Device *device, const TrainJob *job, TrainResult *result, Error *error)
{
    Trainer trainer = {
        .device = device,
        .job = job,
        .best_path = g_build_filename(job->folder, TRAIN_BEST_FILE, NULL),
        .last_path = g_build_filename(job->folder, TRAIN_LAST_FILE, NULL),
        .state = {.settings = job->settings, .best = {.map50 = NAN, .map50_95 = NAN}},
        .started = seconds_now(),
    };
    const bool ok = prepare(&trainer, error) && run(&trainer, error);
    progress_advance(job->progress, "Training", 1, NULL);
    if (ok)
        *result = (TrainResult){trainer.state.finished, trainer.state.settings, trainer.state.best,
                                epochs_done(&trainer),
                                (double)photos_seen(&trainer) / trainer.state.seconds};
    validator_clear(&trainer.validator);
    batches_clear(&trainer.batches);
    photo_cache_clear(&trainer.photos);
    session_close(&trainer.session);
    weights_free(trainer.weights);
    g_clear_pointer(&trainer.matrices, g_array_unref);
    model_free(trainer.model);
    g_free(trainer.best_path);
    g_free(trainer.last_path);
    return ok;
}

#include "model/train/trainer.h"

#include "base/memory.h"
#include "base/words.h"
#include "model/train/job_size.h"
#include "model/train/pseudo_labels.h"
#include "model/train/start.h"

static bool compile_step(Trainer *trainer, NetworkShape shape, Error *error)
{
    const Network net = agyolo(&trainer->model->spec, shape, trainer->device->activation_type);
    net.graph->worth_tuning =
        train_repays_tuning(&trainer->state.settings, trainer->job->train_count);
    return session_compile(&trainer->session, trainer->weights, net, error);
}

// Takes as much of a batch at once as memory allows; the parts' gradients add up.
static bool open_session(Trainer *trainer, Error *error)
{
    TrainState *state = &trainer->state;
    const int batch = state->settings.batch, side = trainer->model->scale.tile;
    const int truth_rows = batches_truth_rows(trainer->job);
    recipe_set_gains(trainer->schedule.recipe, side, &trainer->model->spec.head);
    while (
        !compile_step(trainer, (NetworkShape){state->micro_batch, side, side, truth_rows}, error)) {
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
        if (trainer->model && trainer->device->is_accelerator && !trainer->job->settings.batch)
            state->settings.batch = train_accelerator_batch(
                &state->settings, trainer->model->scale.tile, trainer->job->train_count);
        state->micro_batch = state->settings.batch;
    }
    Model *model = trainer->model;
    if (!model)
        return false;
    model->trained =
        trained_scale_of(trainer->job->train, trainer->job->train_count, model->scale.size);
    if (!g_strv_equal(model_classes(model), trainer->job->classes))
        return fail(error, "%s: it has other classes than this run", trainer->last_path);
    if (checkpoint && !pseudo_labels_read(trainer->pseudo_labels, checkpoint, trainer->job, error))
        return false;
    const Backend *backend = trainer->device->backend;
    g_autoptr(Graph) params = agyolo_params(&model->spec);
    trainer->weights = backend->weights_new(trainer->device, &params->layout, true, error);
    if (!trainer->weights ||
        !backend->write(trainer->weights, BUFFER_AVERAGE, model->values, error) ||
        !backend->write_record(trainer->weights, &state->record, error))
        return false;
    if (checkpoint)
        return checkpoint_restore(checkpoint, model, trainer->weights, error);
    return backend->write(trainer->weights, BUFFER_VALUES, model->values, error);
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

bool trainer_load_pseudo_labelled(Trainer *trainer, Error *error)
{
    const GArray *samples = trainer->pseudo_labels;
    if (!samples->len)
        return true;
    trainer->pseudo_photos = (PhotoCache){(Sample *)samples->data, (int)samples->len,
                                          .size = trainer->model->scale.size};
    trainer->batches.pseudo_labelled = &trainer->pseudo_photos;
    return photo_cache_fill(&trainer->pseudo_photos, cache_bytes(trainer), INFINITY, NULL, error);
}

static bool load_photos(Trainer *trainer, Error *error)
{
    const TrainJob *job = trainer->job;
    trainer->photos = (PhotoCache){.samples = job->train,
                                   .count = job->train_count,
                                   .size = trainer->model->scale.size,
                                   .interrupt = job->interrupt};
    trainer->batches = (Batches){&trainer->photos, &trainer->schedule.recipe->augmentation,
                                 .seed = job->settings.seed};
    const size_t bytes = cache_bytes(trainer);
    if (!photo_cache_fill(&trainer->photos, bytes, schedule_loading_deadline(&trainer->schedule),
                          job->progress, error))
        return false;
    Validator *validator = &trainer->validator;
    *validator = validator_new(trainer->device, trainer->model, job->val, job->val_count,
                               bytes - trainer->photos.memory_bytes);
    if (trainer->device->backend->fold)
        validator->trained = trainer->weights;
    if (trainer->state.val_photos > 0)
        validator->scored = MIN(trainer->state.val_photos, validator->count);
    return trainer_load_pseudo_labelled(trainer, error);
}

static void announce(const Trainer *trainer)
{
    const TrainSettings *settings = &trainer->state.settings;
    const PhotoScale scale = trainer->model->scale;
    g_autofree char *crops = g_strdup_printf(" in crops of %d", scale.tile);
    progress_note(trainer->job->progress, "Model %s at %d px%s, batch %d, on %s; %s.",
                  settings->model, scale.size, scale.tile < scale.size ? crops : "",
                  settings->batch, counted(trainer->job->train_count, "photo"),
                  device_description(trainer->device));
}

bool trainer_open(Trainer *trainer, Device *device, const TrainJob *job, Error *error)
{
    const double start = seconds_now();
    *trainer = (Trainer){
        .device = device,
        .job = job,
        .best_path = g_build_filename(job->folder, TRAIN_BEST_FILE, NULL),
        .last_path = g_build_filename(job->folder, TRAIN_LAST_FILE, NULL),
        .state = {.settings = job->settings, .best = {.map50 = NAN, .map50_95 = NAN}},
        .pseudo_labels = samples_new(),
    };
    if (!train_check_settings(&job->settings, error) || !open_weights(trainer, error))
        return false;
    trainer->schedule = schedule_new(&trainer->state, job, start);
    trainer->state.settings.recipe = trainer->schedule.recipe->name;
    g_autoptr(Graph) params = agyolo_params(&trainer->model->spec);
    trainer->matrices =
        recipe_matrices(trainer->schedule.recipe, trainer->model->architecture.name, params);
    announce(trainer);
    if (job->started && !job->started(&trainer->state.settings, job->record_context, error))
        return false;
    if (!open_session(trainer, error) || !load_photos(trainer, error))
        return false;
    if (trainer->state.steps == 0)
        schedule_end_setup(&trainer->schedule, job->progress);
    return true;
}

void trainer_clear(Trainer *trainer)
{
    saver_wait(&trainer->saver, &(Error){0});
    validator_clear(&trainer->validator);
    batches_clear(&trainer->batches);
    photo_cache_clear(&trainer->photos);
    photo_cache_clear(&trainer->pseudo_photos);
    g_array_unref(trainer->pseudo_labels);
    session_close(&trainer->session);
    weights_free(trainer->weights);
    g_clear_pointer(&trainer->matrices, g_array_unref);
    model_free(trainer->model);
    g_free(trainer->best_path);
    g_free(trainer->last_path);
}

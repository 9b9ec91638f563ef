#include "model/train/self_training.h"

#include "base/words.h"
#include "model/train/pseudo_labels.h"

// The teacher is the first model that is validated in this part of the run, and is good enough.
#define EARLIEST_START 0.29
#define LATEST_START 0.71
#define LEAST_TEACHER_MAP50 0.5

// Labelling a photo costs about as much as learning from one. It adds at most this part to the
// work so far, and this part of a budget in minutes.
#define LABELLING_WORK 0.25
#define LABELLING_TIME 0.05
enum { MOST_PHOTOS = 2000 };

static bool is_waiting(const Trainer *trainer)
{
    return trainer->state.self_training == SELF_TRAINING_WAITING && trainer->job->unlabelled_count;
}

static bool is_time_to_start(const Trainer *trainer)
{
    const double done = schedule_moment(&trainer->schedule).done;
    return is_waiting(trainer) && done >= EARLIEST_START && done <= LATEST_START;
}

bool self_training_needs_score(const Trainer *trainer)
{
    return is_time_to_start(trainer) && !trainer->teacher_tried;
}

void self_training_review(Trainer *trainer, const TrainPoint *point, double margin)
{
    TrainState *state = &trainer->state;
    if (is_time_to_start(trainer)) {
        trainer->teacher_tried = true;
        if (point->map50 >= LEAST_TEACHER_MAP50) {
            state->self_training = SELF_TRAINING_DUE;
            state->teacher_fitness = train_fitness(point);
        }
    } else if (is_waiting(trainer) && state->finished) {
        progress_note(trainer->job->progress,
                      "Left out the %s: self-training needs a val mAP50 of %g in the "
                      "middle of the run.",
                      counted(trainer->job->unlabelled_count, "unlabelled photo"),
                      LEAST_TEACHER_MAP50);
    } else if (state->self_training == SELF_TRAINING_ON && !state->finished &&
               train_fitness(point) + margin < state->teacher_fitness) {
        state->self_training = SELF_TRAINING_OVER;
        trainer->batches.pseudo_labelled = NULL;
        photo_cache_clear(&trainer->pseudo_photos);
        g_array_set_size(trainer->pseudo_labels, 0);
        progress_note(trainer->job->progress,
                      "Val got worse with the unlabelled photos; going on without them.");
    }
}

// Scores must leave these photos out if they are labelled later.
static bool record_photos(Trainer *trainer, Error *error)
{
    const PhotoCache *photos = &trainer->pseudo_photos;
    g_autofree uint64_t *hashes = g_new(uint64_t, photos->count);
    g_autofree Fingerprint *fingerprints = g_new(Fingerprint, photos->count);
    for (int i = 0; i < photos->count; i++) {
        const Sample *sample = &photos->samples[i];
        g_auto(Image) spare = {0};
        const Image *image = photo_cache_get(photos, i, &spare, error);
        if (!image)
            return false;
        const double scale = (double)image->width / sample->width;
        const Box surest = box_transform(sample->truths[0].box, scale, scale, 0, 0);
        hashes[i] = sample->hash;
        fingerprints[i] = fingerprint_of_image(sample->hash, image, &surest, 1);
    }
    model_add_trained_on(trainer->model, hashes, photos->count);
    model_add_fingerprints(trainer->model, fingerprints, photos->count);
    return true;
}

bool self_training_start(Trainer *trainer, Error *error)
{
    const TrainJob *job = trainer->job;
    TrainState *state = &trainer->state;
    const double seconds = LABELLING_TIME * 60 * state->settings.minutes;
    const double affordable = LABELLING_WORK * (double)schedule_photos_seen(&trainer->schedule);
    const LabellingLimits limits = {.photos = (int)MIN(affordable, MOST_PHOTOS),
                                    .deadline = seconds > 0 ? seconds_now() + seconds : INFINITY,
                                    .boxes = batches_truth_rows(job) / MOSAIC_PHOTOS};
    if (!pseudo_labels_make(trainer->pseudo_labels, trainer->device, trainer->model, job, limits,
                            error))
        return false;
    if (job->interrupt && *job->interrupt) {
        g_array_set_size(trainer->pseudo_labels, 0);
        return true;
    }
    state->pseudo_labelled = (int)trainer->pseudo_labels->len;
    state->self_training = state->pseudo_labelled ? SELF_TRAINING_ON : SELF_TRAINING_OVER;
    progress_note(job->progress, "Also learning from %d of the %s, with the model's own boxes.",
                  state->pseudo_labelled, counted(job->unlabelled_count, "unlabelled photo"));
    return trainer_load_pseudo_labelled(trainer, error) && record_photos(trainer, error);
}

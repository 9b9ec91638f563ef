#include "model/train/validate.h"

#include "base/random.h"
#include "model/backend.h"
#include "model/contents.h"

#include <omp.h>

Validator validator_new(Device *device, const Model *model, const Sample *val, int count,
                        size_t cache_bytes)
{
    Validator validator = {device, .samples = g_new(Sample, count), .order = g_new(int, count)};
    for (int i = 0; i < count; i++)
        if (!model_trained_on(model, val[i].hash))
            validator.samples[validator.count++] = val[i];
    validator.scored = validator.count;
    random_permutation(&(Random){0}, validator.order, validator.count);
    validator.photos = (PhotoCache){validator.samples, validator.count, .size = model->scale.size};
    photo_cache_open(&validator.photos, cache_bytes);
    return validator;
}

void validator_clear(Validator *validator)
{
    photo_cache_clear(&validator->photos);
    g_free(validator->samples);
    g_free(validator->order);
    detector_free(validator->detector);
    *validator = (Validator){0};
}

void validator_use(Validator *validator, Device *device)
{
    g_clear_pointer(&validator->detector, detector_free);
    validator->device = device;
    validator->trained = NULL;
}

double validator_setup_seconds(const Validator *validator)
{
    return validator->detector ? detector_setup_seconds(validator->detector) : 0;
}

int validator_fruit(const Validator *validator)
{
    int fruit = 0;
    for (int i = 0; i < validator->scored; i++) {
        const Sample *sample = &validator->samples[validator->order[i]];
        for (int t = 0; t < sample->truth_count; t++)
            fruit += !sample->truths[t].difficult;
    }
    return fruit;
}

typedef struct {
    CachePart part;    // that the detector is working on
    Detections *found; // by sample
    bool *reached;
    bool all_read;
    Error *error;
} Gathered;

static void gather(int index, PhotoResult *result, void *context)
{
    Gathered *gathered = context;
    gathered->found[gathered->part.indices[index]] = result->found;
    gathered->reached[gathered->part.indices[index]] = true;
    if (!result->ok && gathered->all_read)
        *gathered->error = result->error;
    gathered->all_read &= result->ok;
}

int validation_next_step(int done, double spent, double seconds)
{
    const double fitting = done * (seconds - spent) / spent;
    return fitting < 1 ? 0 : (int)CLAMP(fitting / 2, 1, 8.0 * done);
}

// An accelerator's compiling is left out: it can take longer than all the photos do.
static double working_clock(const Validator *validator)
{
    return seconds_now() -
           (validator->device->is_accelerator ? validator_setup_seconds(validator) : 0);
}

static bool detect_in_time(Validator *validator, int first_step, double seconds, Gathered *gathered,
                           Error *error)
{
    // Early on, the norms' statistics lag behind the weights; that earns a low score and no more.
    const DetectOptions options = {DETECT_FOR_SCORING, .allow_overflow = true};
    const double start = working_clock(validator);
    int done = 0, step = isinf(seconds) ? validator->scored : first_step;
    while (step > 0) {
        gathered->part = (CachePart){&validator->photos, validator->order + done, step};
        if (!detector_run_on(validator->detector, photo_cache_source(&gathered->part), options,
                             gather, gathered, error) ||
            !gathered->all_read)
            return false;
        done += step;
        const double spent = working_clock(validator) - start;
        step = MIN(validation_next_step(done, spent, seconds), validator->scored - done);
    }
    validator->scored = done;
    return true;
}

// In the samples' own order, which settles ties as cit-eval does.
static ScoreSummary score_reached(const Validator *validator, const Gathered *gathered, int classes)
{
    g_autofree Sample *samples = g_new(Sample, validator->scored);
    g_autofree Detections *found = g_new(Detections, validator->scored);
    for (int i = 0, kept = 0; i < validator->count; i++) {
        if (gathered->reached[i]) {
            samples[kept] = validator->samples[i];
            found[kept++] = gathered->found[i];
        }
    }
    return score_summary(samples, found, validator->scored, classes);
}

bool validator_score(Validator *validator, const Model *model, double seconds, ScoreSummary *scores,
                     Error *error)
{
    *scores = (ScoreSummary){NAN, NAN, DEFAULT_THRESHOLD};
    if (validator->scored == 0)
        return true;
    const bool is_new = !validator->detector;
    if (is_new && !(validator->detector = detector_new(validator->device, model, error)))
        return false;
    if ((!is_new || validator->trained) &&
        !detector_refresh(validator->detector, model, validator->trained, error))
        return false;
    g_autofree Detections *found = g_new0(Detections, validator->count);
    g_autofree bool *reached = g_new0(bool, validator->count);
    Gathered gathered = {.found = found, .reached = reached, .all_read = true, .error = error};
    // The least that keeps every core busy.
    const bool tiled = model->scale.tile < model->scale.size;
    const int first_step = tiled ? 1 : MIN(omp_get_max_threads(), validator->scored);
    const bool ok = detect_in_time(validator, first_step, seconds, &gathered, error);
    if (ok)
        *scores = score_reached(validator, &gathered, model->spec.head.classes);
    for (int i = 0; i < validator->count; i++)
        g_free(found[i].items);
    return ok;
}

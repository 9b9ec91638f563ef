#include "model/train/validate.h"

#include "model/contents.h"

Validator validator_new(Device *device, const Model *model, const Sample *val, int count)
{
    Validator validator = {device, .samples = g_new(Sample, count)};
    for (int i = 0; i < count; i++)
        if (!model_trained_on(model, val[i].hash))
            validator.samples[validator.count++] = val[i];
    return validator;
}

void validator_clear(Validator *validator)
{
    g_free(validator->samples);
    detector_free(validator->detector);
    *validator = (Validator){0};
}

double validator_setup_seconds(const Validator *validator)
{
    return validator->detector ? detector_setup_seconds(validator->detector) : 0;
}

typedef struct {
    Detections *found;
    bool all_read;
    Error *error;
} Gathered;

static void gather(int index, PhotoResult *result, void *context)
{
    Gathered *gathered = context;
    gathered->found[index] = result->found;
    if (!result->ok && gathered->all_read)
        *gathered->error = result->error;
    gathered->all_read &= result->ok;
}

bool validator_score(Validator *validator, const Model *model, ScoreSummary *scores, Error *error)
{
    const int count = validator->count;
    *scores = (ScoreSummary){NAN, NAN, DEFAULT_THRESHOLD};
    if (count == 0)
        return true;
    if (validator->detector
            ? !detector_refresh(validator->detector, model, error)
            : !(validator->detector = detector_new(validator->device, model, error)))
        return false;
    g_autofree const char **paths = g_new(const char *, count);
    for (int i = 0; i < count; i++)
        paths[i] = validator->samples[i].path;
    g_autofree Detections *found = g_new0(Detections, count);
    Gathered gathered = {found, true, error};
    // Early on, the norms' statistics lag behind the weights; that earns a low score and no more.
    const DetectOptions options = {DETECT_FOR_SCORING, .allow_overflow = true};
    const bool ok =
        detector_run(validator->detector, paths, count, options, gather, &gathered, error) &&
        gathered.all_read;
    if (ok)
        *scores = score_summary(validator->samples, found, count, model->spec.head.classes);
    for (int i = 0; i < count; i++)
        g_free(found[i].items);
    return ok;
}

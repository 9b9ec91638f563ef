#include "model/train/calibrate.h"

#include "model/detect/ranges.h"
#include "model/train/validate.h"

// With fewer fruit, chance moves the loss by more than is allowed for it. More photos add little.
enum { FEWEST_VAL_FRUIT = 300, MOST_VAL_PHOTOS = 500 };

static bool measure_ranges(Model *model, Device *cpu, const Sample *train, int count, Error *error)
{
    g_autofree const char **paths = g_new(const char *, count);
    for (int i = 0; i < count; i++)
        paths[i] = train[i].path;
    g_autoptr(Weights) weights = detection_weights_new(cpu, &model->spec, model->values, error);
    if (weights)
        model->ranges = ranges_measure(weights, &model->spec, model->scale, paths, count, error);
    return model->ranges;
}

// Returns how many fruit are left.
static int thin_out(Validator *validator)
{
    const int kept = MIN(validator->count, MOST_VAL_PHOTOS);
    int fruit = 0;
    for (int i = 0; i < kept; i++) {
        const Sample sample = validator->samples[(int64_t)i * validator->count / kept];
        for (int t = 0; t < sample.truth_count; t++)
            fruit += !sample.truths[t].difficult;
        validator->samples[i] = sample;
    }
    validator->count = kept;
    return fruit;
}

// A CPU that is exact with some number of bits is so with fewer, and can stand in for others.
static bool measure_losses(Model *model, Validator *validator, Error *error)
{
    Device *cpu = validator->device;
    ScoreSummary exact, rounded;
    if (!validator_score(validator, model, &exact, error))
        return false;
    cpu->precision = PRECISION_INT8;
    for (int bits = cpu->int8_weight_bits; bits >= FEWEST_WEIGHT_BITS; bits--) {
        g_clear_pointer(&validator->detector, detector_free);
        cpu->int8_weight_bits = bits;
        if (!validator_score(validator, model, &rounded, error))
            return false;
        model->int8_losses[bits - FEWEST_WEIGHT_BITS] = exact.map50_95 - rounded.map50_95;
    }
    return true;
}

static bool try_int8(Model *model, Device *cpu, const TrainJob *job, Error *error)
{
    const double *loss = &model->int8_losses[cpu->int8_weight_bits - FEWEST_WEIGHT_BITS];
    Validator validator = validator_new(cpu, model, job->val, job->val_count);
    bool ok = true;
    if (thin_out(&validator) < FEWEST_VAL_FRUIT)
        progress_note(job->progress,
                      "int8 is not the default for these weights: it takes %d fruit in val to "
                      "measure what it costs.",
                      FEWEST_VAL_FRUIT);
    else if ((ok = measure_losses(model, &validator, error)))
        progress_note(job->progress, "int8 changes val mAP50:95 by %+.4f, so %s.", -*loss,
                      *loss < INT8_ALLOWED_LOSS ? "cit-detect uses it where it is faster"
                                                : "it is not the default");
    validator_clear(&validator);
    return ok;
}

bool model_calibrate(Model *model, const TrainJob *job, Error *error)
{
    model_forget_ranges(model);
    progress_note(job->progress, "Calibrating for int8, on the CPU.");
    g_autoptr(Device) cpu = cpu_backend.open(0, PRECISION_FLOAT, error);
    if (!cpu)
        return false;
    cpu->interrupt = job->interrupt;
    if (!measure_ranges(model, cpu, job->train, job->train_count, error))
        return false;
    if (cpu->int8_is_faster)
        return try_int8(model, cpu, job, error);
    progress_note(job->progress, "int8 is not the default for these weights: this CPU runs it too "
                                 "slowly to measure what it costs.");
    return true;
}

#include "model/train/calibrate.h"

#include "model/detect/ranges.h"

// With fewer fruit, chance moves the loss by more than is allowed for it. More photos add little.
enum { FEWEST_VAL_FRUIT = 300, MOST_VAL_PHOTOS = 500 };

#define NOT_DEFAULT "int8 is not the default for these weights: "
#define NO_TIME NOT_DEFAULT "there was no time to measure what it costs; more --minutes allow that."

static bool measure_ranges(Model *model, Device *cpu, const PhotoCache *train, double deadline,
                           Error *error)
{
    g_autofree int *all = g_new(int, train->count);
    for (int i = 0; i < train->count; i++)
        all[i] = i;
    const CachePart part = {train, all, train->count};
    g_autoptr(Weights) weights = detection_weights_new(cpu, &model->spec, model->values, error);
    if (weights)
        model->ranges = ranges_measure(weights, &model->spec, model->scale,
                                       photo_cache_source(&part), deadline, error);
    return model->ranges;
}

// A CPU that is exact with some number of bits is so with fewer, and can stand in for others.
static bool measure_losses(Model *model, Validator *val, double deadline, Error *error)
{
    Device *cpu = val->device;
    const int scorings = 1 + (cpu->int8_weight_bits - FEWEST_WEIGHT_BITS + 1);
    ScoreSummary exact, rounded;
    if (!validator_score(val, model, (deadline - seconds_now()) / scorings, &exact, error))
        return false;
    if (validator_fruit(val) < FEWEST_VAL_FRUIT)
        return true;
    cpu->precision = PRECISION_INT8;
    for (int bits = cpu->int8_weight_bits; bits >= FEWEST_WEIGHT_BITS; bits--) {
        cpu->int8_weight_bits = bits;
        validator_use(val, cpu);
        if (!validator_score(val, model, INFINITY, &rounded, error))
            return false;
        model->int8_losses[bits - FEWEST_WEIGHT_BITS] = exact.map50_95 - rounded.map50_95;
    }
    return true;
}

static bool try_int8(Model *model, Device *cpu, Validator *val, double deadline, Progress *progress,
                     Error *error)
{
    const double *loss = &model->int8_losses[cpu->int8_weight_bits - FEWEST_WEIGHT_BITS];
    val->scored = MIN(val->scored, MOST_VAL_PHOTOS);
    if (validator_fruit(val) < FEWEST_VAL_FRUIT) {
        progress_note(progress, NOT_DEFAULT "it takes %d fruit in val to measure what it costs.",
                      FEWEST_VAL_FRUIT);
        return true;
    }
    Device *own = val->device;
    validator_use(val, cpu);
    const bool ok = measure_losses(model, val, deadline, error);
    validator_use(val, own);
    if (ok && isnan(*loss))
        progress_note(progress, NO_TIME);
    else if (ok)
        progress_note(progress, "int8 changes val mAP50:95 by %+.4f, so %s.", -*loss,
                      *loss < INT8_ALLOWED_LOSS ? "cit-detect uses it where it is faster"
                                                : "it is not the default");
    return ok;
}

bool model_calibrate(Model *model, const TrainJob *job, const PhotoCache *train, Validator *val,
                     double seconds, Error *error)
{
    const double deadline = seconds_now() + seconds;
    model_forget_ranges(model);
    progress_note(job->progress, "Calibrating for int8, on the CPU.");
    g_autoptr(Device) cpu = cpu_backend.open(0, PRECISION_FLOAT, error);
    if (!cpu)
        return false;
    cpu->interrupt = job->interrupt;
    const bool measured = measure_ranges(model, cpu, train, deadline, error);
    if (seconds_now() > deadline) {
        progress_note(job->progress, NO_TIME);
        return true;
    }
    if (!measured)
        return false;
    if (cpu->int8_is_faster)
        return try_int8(model, cpu, val, deadline, job->progress, error);
    progress_note(job->progress,
                  NOT_DEFAULT "this CPU runs it too slowly to measure what it costs.");
    return true;
}

#include "model/train/job_size.h"

#include "model/train/recipe.h"
#include "model/workload.h"

#include <math.h>

enum { LARGEST_BATCH = 64, PLENTY_OF_STEPS = 10000 };

// Timing engines is estimated to cost as much as 2,000 steps, and to save a tenth of each.
enum { STEPS_THAT_REPAY_TUNING = 20000, MINUTES_THAT_REPAY_TUNING = 10 };

// Before the labels have chosen the size.
enum { USUAL_SIDE = 640 };

// A guess at a slow card's pace with model n, to count the steps of a run on the clock.
#define SLOW_CARD_PIXELS_A_MINUTE 3e9

// Infinite for a run that only the clock ends.
static double planned_pictures(const TrainSettings *settings, int batch, int photos)
{
    return fmin(settings->epochs ? (double)settings->epochs * photos : INFINITY,
                settings->steps ? (double)settings->steps * batch : INFINITY);
}

double train_cpu_seconds(const TrainSettings *settings, int photos)
{
    const double allowed = settings->minutes > 0 ? 60 * settings->minutes : INFINITY;
    const Recipe *recipe = recipe_named(settings->recipe);
    if (!recipe || settings->weights)
        return allowed;
    const Architecture *architecture =
        architecture_named(settings->model ? settings->model : recipe->model);
    const int batch = settings->batch ? settings->batch : recipe->batch;
    const double pictures = planned_pictures(settings, batch, photos);
    if (!architecture || isinf(pictures))
        return allowed;
    const int side = settings->size ? settings->size : USUAL_SIDE;
    return fmin(allowed, training_cpu_seconds(architecture, side, pictures));
}

int train_accelerator_batch(const TrainSettings *settled, int side, int photos)
{
    // The paper's recipe is kept to, and model s fills a card at any batch.
    if (recipe_named(settled->recipe) != recipe_named(NULL) || !g_str_equal(settled->model, "n") ||
        settled->steps)
        return settled->batch;
    double pictures = planned_pictures(settled, settled->batch, photos);
    if (settled->minutes > 0)
        pictures = fmin(pictures, settled->minutes * SLOW_CARD_PIXELS_A_MINUTE / side / side);
    int batch = settled->batch;
    while (2 * batch <= MIN(LARGEST_BATCH, photos) && pictures / (2 * batch) >= PLENTY_OF_STEPS)
        batch *= 2;
    return batch;
}

bool train_repays_tuning(const TrainSettings *settled, int photos)
{
    const double steps = planned_pictures(settled, settled->batch, photos) / settled->batch;
    return steps >= STEPS_THAT_REPAY_TUNING &&
           (settled->minutes <= 0 || settled->minutes >= MINUTES_THAT_REPAY_TUNING);
}

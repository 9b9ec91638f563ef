#include "model/train/schedule.h"

#include "model/train/calibrate.h"

// A checkpoint is saved this often, or less if that would take over 2% of the time.
enum { SAVE_SECONDS = 30, SAVE_COST_DIVISOR = 50 };

// A run on the clock gives at most this fraction of its time to each of four things: the first
// validation, the last, all the others together, and calibration. That is under a fifth in all.
#define CHECKING_FRACTION 0.04
// A run that its epochs end sooner has that fraction of its own length, or of this many seconds.
enum { SHORTEST_RUN_SECONDS = 120 };
// A job that leaves time leaves that fraction too, up to this many seconds.
enum { MOST_SECONDS_LEFT = 20 };
// The warm-up takes at most this fraction of a run.
#define WARM_UP_FRACTION 0.2
// Photos are decoded ahead for at most this fraction of the time that is left.
#define LOADING_TIME_FRACTION 0.5

Schedule schedule_new(TrainState *state, const TrainJob *job, double start)
{
    return (Schedule){.state = state,
                      .recipe = job->recipe ? job->recipe : recipe_named(state->settings.recipe),
                      .photos = job->train_count,
                      .whole_photos = job->whole_count ? job->whole_count : job->train_count,
                      .leaves_time = job->leaves_time,
                      .started = start - state->seconds,
                      .validated_at = state->seconds,
                      .saved_at = state->seconds};
}

double schedule_elapsed(const Schedule *schedule)
{
    return seconds_now() - schedule->started;
}

double schedule_seconds_left(const Schedule *schedule)
{
    const double allowed = 60 * schedule->state->settings.minutes;
    return allowed > 0 ? allowed - schedule_elapsed(schedule) : INFINITY;
}

int64_t schedule_photos_seen(const Schedule *schedule)
{
    return schedule->state->steps * schedule->state->settings.batch;
}

int schedule_epochs_done(const Schedule *schedule)
{
    const int done = (int)(schedule_photos_seen(schedule) / schedule->photos);
    const int planned = schedule->state->settings.epochs;
    return planned ? MIN(done, planned) : done;
}

// The schedule runs from the first step: a slow start must not use up the warm-up. The clock runs
// ahead by what the last validation, save and calibration will take.
static double fraction_of_time(const Schedule *schedule)
{
    const TrainState *state = schedule->state;
    const double whole = 60 * state->settings.minutes, share = CHECKING_FRACTION * whole;
    const double allowed =
        whole - state->setup_seconds - (schedule->leaves_time ? MIN(share, MOST_SECONDS_LEFT) : 0);
    const double calibration = MIN(CALIBRATION_VALIDATIONS * schedule->validation_seconds, share);
    const double used = schedule_elapsed(schedule) - state->setup_seconds +
                        schedule->validation_seconds + calibration + schedule->save_seconds;
    return used < allowed ? used / allowed : 1;
}

Moment schedule_moment(const Schedule *schedule)
{
    const TrainState *state = schedule->state;
    const TrainSettings *settings = &state->settings;
    const double epochs = (double)schedule_photos_seen(schedule) / schedule->photos;
    double done = settings->epochs ? epochs / settings->epochs : 0;
    if (settings->steps)
        done = MAX(done, (double)state->steps / settings->steps);
    if (settings->minutes > 0 && state->steps > 0)
        done = MAX(done, fraction_of_time(schedule));
    const Recipe *recipe = schedule->recipe;
    const double warm_up_steps =
        MAX(recipe->warm_up_steps,
            (double)recipe->warm_up_epochs * schedule->whole_photos / settings->batch);
    const double warm_up = MAX((double)(state->steps + 1) / warm_up_steps, done / WARM_UP_FRACTION);
    return (Moment){MIN(done, 1), MIN(warm_up, 1), state->updates, settings->batch,
                    settings->starter || settings->weights};
}

double schedule_loading_deadline(const Schedule *schedule)
{
    return seconds_now() + LOADING_TIME_FRACTION * schedule_seconds_left(schedule);
}

void schedule_end_setup(const Schedule *schedule, Progress *progress)
{
    TrainState *state = schedule->state;
    const double allowed = 60 * state->settings.minutes;
    state->setup_seconds = schedule_elapsed(schedule);
    if (allowed > 0 && state->setup_seconds > LOADING_TIME_FRACTION * allowed)
        progress_note(progress,
                      "Getting ready took %.0f of the %.0f seconds allowed, which leaves little "
                      "for learning; give more --minutes.",
                      state->setup_seconds, allowed);
}

double schedule_checking_seconds(const Schedule *schedule)
{
    const double allowed = 60 * schedule->state->settings.minutes;
    if (allowed <= 0)
        return INFINITY;
    const double expected = schedule_elapsed(schedule) / schedule_moment(schedule).done;
    return CHECKING_FRACTION * MIN(allowed, MAX(expected, SHORTEST_RUN_SECONDS));
}

// Validations are spread evenly over the run, at most one an epoch.
bool schedule_take_validation(const Schedule *schedule, double done, bool needed)
{
    TrainState *state = schedule->state;
    const int epochs = state->settings.epochs, wanted = schedule->recipe->validations;
    const int passed = wanted ? (int)(done * (epochs ? MIN(wanted, epochs) : wanted))
                              : (int)(schedule_photos_seen(schedule) / schedule->whole_photos);
    if (passed <= state->validations)
        return false;
    state->validations = passed;
    const double since = schedule_elapsed(schedule) - schedule->validated_at;
    return needed || state->settings.minutes <= 0 ||
           schedule->validation_seconds <= CHECKING_FRACTION * since;
}

bool schedule_wants_save(const Schedule *schedule, bool just_validated)
{
    const double since = schedule_elapsed(schedule) - schedule->saved_at;
    return (just_validated || since >= SAVE_SECONDS) &&
           since >= SAVE_COST_DIVISOR * schedule->save_seconds;
}

// Where a run stands in its budget, and when it validates and saves.
#pragma once

#include "model/train/checkpoint.h"
#include "model/train/recipe.h"

// Times count from `started`.
typedef struct {
    TrainState *state; // borrowed
    const Recipe *recipe;
    int photos;       // in an epoch
    int whole_photos; // in one of the recipe's epochs: see TrainJob.whole
    bool leaves_time; // see TrainJob
    double started;   // on seconds_now()'s clock, as if the run had never paused
    // When the last of each ended, and what the next will take.
    double validated_at, validation_seconds, saved_at, save_seconds;
} Schedule;

// For a run that was started or resumed at this time on seconds_now()'s clock.
Schedule schedule_new(TrainState *state, const TrainJob *job, double start);

double schedule_elapsed(const Schedule *schedule);
// INFINITY where there is no clock.
double schedule_seconds_left(const Schedule *schedule);
int64_t schedule_photos_seen(const Schedule *schedule);
int schedule_epochs_done(const Schedule *schedule);
Moment schedule_moment(const Schedule *schedule);

// Until when, on seconds_now()'s clock, photos may be decoded ahead.
double schedule_loading_deadline(const Schedule *schedule);
// Marks the moment before the first step, and notes if little time is left.
void schedule_end_setup(const Schedule *schedule, Progress *progress);

// How long one validation may take, and how long calibration; INFINITY where there is no clock.
double schedule_checking_seconds(const Schedule *schedule);

// Whether to validate now that this fraction of the run is done. Each turn comes up once. A
// run on the clock skips those that it cannot afford, unless they are `needed`.
bool schedule_take_validation(const Schedule *schedule, double done, bool needed);
bool schedule_wants_save(const Schedule *schedule, bool just_validated);

// How long work tells its caller what it is doing. The library never prints: cli/ supplies the
// callbacks. A NULL Progress is silent. Any thread may call these functions.
#pragma once

#include "base/error.h"

#include <glib.h>
#include <signal.h>

typedef struct Progress Progress;
struct Progress {
    void (*advance)(Progress *self, const char *task, double fraction, const char *detail);
    void (*note)(Progress *self, const char *line);
    volatile sig_atomic_t
        cancelled; // any thread may set it, to stop the job at its next safe point
};

bool progress_is_cancelled(const Progress *progress);

// Fails with ERROR_CANCELLED once the job is to stop.
bool progress_go_on(const Progress *progress, Error *error);

// `task` is `fraction` done; 1 ends it. `detail` may be NULL.
void progress_advance(Progress *progress, const char *task, double fraction, const char *detail);

// One line for the user, without its newline.
void progress_note(Progress *progress, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Seconds on a clock that never goes back.
double seconds_now(void);

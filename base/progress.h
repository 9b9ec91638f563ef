// How long work tells its caller what it is doing. The library never prints: cli/ supplies the
// callbacks. A NULL Progress is silent. Any thread may call these functions.
#pragma once

#include <glib.h>

typedef struct Progress Progress;
struct Progress {
    void (*advance)(Progress *self, const char *task, double fraction, const char *detail);
    void (*note)(Progress *self, const char *line);
};

// `task` is `fraction` done; 1 ends it. `detail` may be NULL.
void progress_advance(Progress *progress, const char *task, double fraction, const char *detail);

// One line for the user, without its newline.
void progress_note(Progress *progress, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Seconds on a clock that never goes back.
double seconds_now(void);

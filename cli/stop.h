// Ctrl-C and SIGTERM in the commands that train. A thread of its own waits for them, since a
// handler is not safe: one that runs during oneDNN 2's matrix product corrupts the heap.
#pragma once

#include <signal.h>

// Call it before any other thread is made. Until stop_defer, the signals act as they always do.
void stop_watch(void);

// From here the first signal only sets the flag that is returned. A second ends the program.
const volatile sig_atomic_t *stop_defer(void);
void stop_allow(void);

// In place of all those, for a worker. The flag becomes the number of the first signal, which may
// also be `another`. Later ones do nothing, since a terminal, a study and Slurm may each send one.
const volatile sig_atomic_t *stop_watch_as_worker(int another);

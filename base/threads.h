// How many threads a job may use.
#pragma once

// Lowers OpenMP's number of threads, for the calling thread's work, to what the container, the
// Slurm job and ulimit allow. OMP_NUM_THREADS overrides their cores, but not their memory.
void threads_fit_limits(void);

// How many more threads could be started, with some memory for each to work in.
int threads_affordable(void);

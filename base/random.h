// Seeded random numbers (SplitMix64). The state is passed, never global, and is the same on every
// platform, so that a seed always gives the same split and the same training run.
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_next(Random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

// An independent sequence for each (seed, stream): parallel work takes one stream an item.
static inline Random random_stream(uint64_t seed, uint64_t stream)
{
    Random mixer = {seed};
    mixer.state = random_next(&mixer) + stream;
    return (Random){random_next(&mixer)};
}

// In [low, high).
static inline double random_uniform(Random *random, double low, double high)
{
    return low + (high - low) * (double)(random_next(random) >> 11) * 0x1p-53;
}

// In [low, high), with every doubling as likely as any other.
static inline double random_log_uniform(Random *random, double low, double high)
{
    return exp(random_uniform(random, log(low), log(high)));
}

// In [0, count).
static inline int random_below(Random *random, int count)
{
    return (int)(((random_next(random) >> 32) * (uint64_t)count) >> 32);
}

static inline double random_normal(Random *random)
{
    const double radius = sqrt(-2 * log(1 - random_uniform(random, 0, 1)));
    return radius * cos(random_uniform(random, 0, 2 * M_PI));
}

// Fills `order` with 0 to count - 1, shuffled.
static inline void random_permutation(Random *random, int *order, int count)
{
    for (int i = 0; i < count; i++) {
        const int j = random_below(random, i + 1);
        order[i] = j == i ? i : order[j];
        order[j] = i;
    }
}

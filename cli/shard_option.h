// --shard, for a job that several machines share, as an argp child. Its key is 700.
#pragma once

#include "cli/command.h"

typedef struct {
    int number, count; // from 1; both are 0 without the option
} Shard;

// Its input is a zeroed Shard.
extern const struct argp SHARD_PARSER;

// Removes the inputs of other shards, and says so. Every shard must list the same inputs in the
// same order. Returns whether any are left.
bool shard_take(Shard shard, GPtrArray *inputs, Progress *progress);

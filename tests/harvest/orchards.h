// Saved counts and hand counts for the tests, in the sandbox.
#pragma once

#include "tests/support/json_output.h"

// Appends a line to counts.json. `more` is further keys, each after a comma.
void save_count(const char *path, int fruit, const char *more);

// Saves trees 1 to `trees` of the block. The camera counts 40 + 10 * tree.
void save_block(const char *block, int trees);

// Trees 1 to 8 of such a block. They hold about twice what the camera saw, and 1360 fruit in all.
#define HAND_COUNTS "tree,count\n1,104\n2,116\n3,136\n4,164\n5,184\n6,196\n7,216\n8,244\n"

// What cit-count makes of counts.json and hand.csv with these options. The caller releases it.
json_t *harvest_with(const char *options);

// cit-count must fail on counts.json with these options, and say that.
Outcome assert_refused(const char *options, const char *words);

// A command that marks counts.json as made by the starter with `--size 96 --conf 0.5`.
#define MARK_AS_STARTERS                                                                           \
    "sed -i 's/}$/, \"weights\": \"the starter model\", \"threshold\": 0.5, \"size\": 96}/' "      \
    "counts.json"

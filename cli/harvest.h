// What cit-count does with its counts: their totals and the harvest, printed and written to files.
#pragma once

#include "cli/command.h"
#include "cli/harvest_options.h"
#include "count/tally.h"

typedef struct CountResults CountResults;

// Whether the path is a file of saved `cit-count --json` results, and so needs no counting.
bool count_results_are_saved_in(const char *path);

// Refuses, before any slow work, what could not be totalled. `saved` are files of saved results,
// which it reads, and `to_count` the paths of the tallies to come. It borrows the options.
CountResults *count_results_new(const HarvestOptions *options, const CommonOptions *common,
                                const GPtrArray *saved, const GPtrArray *to_count, Error *error);
void count_results_free(CountResults *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CountResults, count_results_free)

// For a path of `to_count`: false if it has its tally already, as from a saved file.
bool count_results_wants(const CountResults *results, const char *path);

// Refuses saved tallies that were counted in another way than this empty one.
bool count_results_check_resumed(const CountResults *results, const Tally *planned, Error *error);

// Takes the tally, whose path is one of `to_count`. With --json its line is printed at once, so
// that a stopped job keeps it.
void count_results_add(CountResults *results, Tally *tally);

// Prints the rest, and writes the files that were asked for.
bool count_results_finish(CountResults *results, Error *error);

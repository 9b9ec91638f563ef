// What is to be totalled: saved tallies and those to come, each once and with its place.
#pragma once

#include "count/tally.h"
#include "count/totals/place.h"

typedef struct {
    char *path;
    Place place;
    Position position; // from its tags, which outrank the camera
    double trees;      // in the row that it shows, from its tags; else 0
    Tally *tally;      // NULL until it is counted
} Input;

typedef struct {
    GPtrArray *all; // of Input, in the order given
    GHashTable *by_path;
} Inputs;

// `saved` are files of saved tallies, and `to_count` the paths of the tallies to come. A path that
// comes twice is one input, and is refused if its two tallies differ.
Inputs *inputs_new(const GPtrArray *saved, const GPtrArray *to_count, Error *error);
void inputs_free(Inputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)

// NULL if there is none.
Input *inputs_find(const Inputs *inputs, const char *path);

// Gives each its place, from its path. `pattern` and `tags`, a file, may be NULL.
bool inputs_place(Inputs *inputs, const char *pattern, const char *tags, Error *error);

// The first of the Inputs whose tally has a tally_difference() from this one, or NULL.
const Input *inputs_counted_unlike(const GPtrArray *inputs, const Tally *tally);

// False unless all of the Inputs' tallies were counted alike. The error names two that were not.
bool inputs_check_alike(const GPtrArray *inputs, Error *error);

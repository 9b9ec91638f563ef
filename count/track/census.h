// The distinct fruit of one input: which of them count, and the number of each.
#pragma once

#include "count/tally.h"

#include <stdbool.h>

typedef struct {
    int id; // of its track; the lower, the earlier it was found
    int class_index;
    float nearness; // its size in the picture, steadied by its parallax
    float level;    // its mean place in the picture, from 0 at the bottom to 1 at the top
    float diameter; // in pixels, or NaN
} CensusEntry;

typedef struct Census Census;

// Only if it is `numbered` can census_number() be asked, which takes a little memory.
Census *census_new(bool numbered);
void census_free(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_free)

// For a new track, from 1.
int census_new_id(Census *census);

void census_enter(Census *census, CensusEntry entry);

// Two tracks were one fruit, which goes on under the lower id.
void census_join(Census *census, int id, int other_id);

// A photo clearly shows a fruit in the part that it shares with the photo before.
void census_note_shared(Census *census, bool recognized);

typedef struct {
    int on_ground, behind;    // fruit; of the others, those that seem to be in a row behind
    int shared, unrecognized; // as noted
} CensusRest;

// Adds to the tally the fruit that count by its method, after the last entry.
CensusRest census_close(Census *census, Tally *tally);

// After that: the number, from 1 in the order of finding, of a track's fruit; 0 if it is not
// counted.
int census_number(const Census *census, int id);

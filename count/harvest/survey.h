// What was filmed and what was counted by hand: all that a harvest needs but the camera's counts,
// so that a slip is refused before the videos are counted.
#pragma once

#include "count/totals/orchard.h"

// Beyond the hand counts that the lines themselves use up. With fewer, the noise is a guess.
enum { FEWEST_SPARE_COUNTS = 5 };

typedef struct {
    const char *block; // NULL stands for every block that has no value of its own
    double value;
} BlockValue;

enum { MOST_BLOCK_VALUES = 256 };

typedef struct {
    BlockValue each[MOST_BLOCK_VALUES];
    int count;
} BlockValues;

typedef struct {
    const char *hand_counts;  // a file
    double trees_per_row;     // or 0
    BlockValues trees, grams; // in a whole block, and of a mean fruit
    bool alike_blocks;        // one line serves all
} SurveyOptions;

typedef struct {
    Plot *plot;
    int line;          // of the fit
    GPtrArray *filmed; // the Plots whose fruit make up its total
    GPtrArray *counted;
    double filmed_trees, trees;
    double grams;           // or NaN
    const Plot *before_gap; // a row or tree whose next number is missing, unless `trees` was given
} SurveyedBlock;

// Where whole rows were counted by hand, each row takes the place of one tree.
typedef struct {
    Orchard *orchard;
    const SurveyOptions *options;
    Level level;        // of the hand-counted Plots
    GPtrArray *counted; // those
    SurveyedBlock *blocks;
    int block_count, line_count;
} Survey;

// It borrows both, and gives the orchard's plots their hand counts.
Survey *survey_new(Orchard *orchard, const SurveyOptions *options, Error *error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

// How many trees a filmed plot holds.
double survey_trees(const Survey *survey, const Plot *plot);

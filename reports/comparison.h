// Runs side by side on the same photos, and whether their differences are more than chance.
#pragma once

#include "reports/model_table.h"
#include "reports/report.h"

// One run, or several that repeat a training with other seeds or folds.
typedef struct {
    char *name;
    int first, count; // its evaluations
} RunGroup;

typedef enum {
    MEASURE_MAP50 = MAP50,
    MEASURE_MAP50_95 = MAP50_95,
    MEASURE_MAP_AT_IOU = MAP_AT_IOU,
    MEASURE_PRECISION,
    MEASURE_RECALL,
    MEASURE_F1,
    MEASURE_AP_SMALL,
    MEASURE_AP_MEDIUM,
    MEASURE_AP_LARGE,
    MEASURE_COUNT
} Measure;
extern const char *const MEASURE_KEYS[MEASURE_COUNT]; // in JSON and CSV

// A run group in one slice.
typedef struct GroupScores GroupScores;
struct GroupScores {
    const RunGroup *run_group;
    const ReportRow *row; // its first run's, for the slice's name and size
    double mean[MEASURE_COUNT];
    double spread[MEASURE_COUNT]; // the runs' standard deviation; NaN for one run
    Resampled *resampled;         // of the mean; may be NULL
    Interval interval[MAP_KINDS];
    const GroupScores *ungrouped; // as in ReportRow
};

typedef struct ScoreDifference ScoreDifference;
struct ScoreDifference {
    const GroupScores *of, *against;
    double value[MAP_KINDS]; // the first minus the second
    // Both are scored on each resample, and the spread of any repeated runs is added to that.
    Interval interval[MAP_KINDS];
    unsigned confounds;               // a bit for each Confound
    const ScoreDifference *ungrouped; // as in ReportRow
};

// Whether the interval leaves out 0.
static inline bool beyond_chance(const ScoreDifference *difference, MapKind kind)
{
    return difference->interval[kind].low > 0 || difference->interval[kind].high < 0;
}

// Whether it does so, also without the photos that share a group with train, and nothing that is
// known of the runs may explain that.
bool difference_is_real(const ScoreDifference *difference, MapKind kind);

// Up to this many run groups are compared pair by pair; of more, each with the first.
enum { MOST_COMPARED_IN_PAIRS = 4 };

typedef struct Comparison Comparison;
struct Comparison {
    const RunGroup *run_groups; // borrowed
    int group_count;
    int slice_count, band_count; // the bands follow the reports' rows, as further slices
    GPtrArray *evaluations;
    GPtrArray *reports;        // one for each evaluation
    GroupScores *group_scores; // by slice, then run group
    GArray *differences;       // by slice, then pair
    Comparison *ungrouped;     // of the reports' `ungrouped`, if they have them
};

// Borrows the evaluations, which hold the same photos in the same groups.
Comparison *comparison_new(const GArray *run_groups, const GPtrArray *evaluations,
                           ReportOptions options);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

static inline const Report *comparison_report(const Comparison *comparison, int evaluation)
{
    return comparison->reports->pdata[evaluation];
}

static inline bool has_repeats(const Comparison *comparison)
{
    return (int)comparison->reports->len > comparison->group_count;
}

// The differences in each slice.
static inline int pair_count(const Comparison *comparison)
{
    return (int)comparison->differences->len / (comparison->slice_count + comparison->band_count);
}

static inline const ReportBand *band_at(const Comparison *comparison, int evaluation, guint band)
{
    return report_band(comparison_report(comparison, evaluation), band);
}

static inline const GroupScores *group_scores_at(const Comparison *comparison, int slice,
                                                 int run_group)
{
    return &comparison->group_scores[slice * comparison->group_count + run_group];
}

// What only a band has, as the mean of a run group's runs, for the interval's ends too.
typedef struct {
    Interval recall_interval;
    double normalised_map;
} GroupBand;

GroupBand group_band(const Comparison *comparison, const RunGroup *run_group, guint band);

// One for each run group. The caller frees them.
NamedRepeats *comparison_models(const Comparison *comparison);

// Both run groups' names with `joint` between them. The caller frees it.
char *difference_name(const ScoreDifference *difference, const char *joint);

// Sets the difference's values and intervals from its two standings.
void difference_measure(ScoreDifference *difference);

// With `illustrated` it has charts, for which the options must have asked for curves.
Document *comparison_document(const Comparison *comparison, const char *title, bool illustrated);
void comparison_add_figures(const Comparison *comparison, Document *document);

// The standings and then the differences, on a 0 to 1 scale.
void comparison_print_csv(const Comparison *comparison, FILE *to);

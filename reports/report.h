// An evaluation broken down into slices, and into bands of how hidden each fruit is.
#pragma once

#include "reports/document.h"
#include "reports/evaluation.h"
#include "reports/interval.h"

#include <stdio.h>

enum { FEWEST_PHOTOS = 10 }; // a row with fewer is too small to trust

typedef struct {
    // Each is subset, class, size, folder or a tag's key, or several of those joined by commas,
    // which crosses them. NULL-terminated; may be NULL.
    const char *const *keys;
    bool bands, intervals;
    bool curves; // of precision against recall
    uint64_t seed;
} ReportOptions;

extern const Scores NO_SCORES; // no fruit, and every figure NaN

typedef struct ReportRow ReportRow;
struct ReportRow {
    char *by, *slice;   // the key and its value; both are "all" in the first row
    int photos, groups; // for a class, size or band, those that hold such fruit
    Scores scores;
    Interval interval[MAP_KINDS];
    Resampled *resampled; // behind the intervals; NULL without them
    double *curve;        // as precision_curve() gives it, or NULL
    int grouped;          // of its photos, those that share a group with train
    // The same row without those, which is this one if there are none. NULL if it has no others.
    const ReportRow *ungrouped;
};

typedef struct {
    FractionKind kind;
    int index; // among that fraction's bands
    // By "fruit occlusion", say, with a slice such as "10-30%". It has recall and mAPs only.
    ReportRow row;
    int found;
    int given; // fruit whose fraction is a person's, not an estimate
    Interval recall_interval;
    double normalised_map;
} ReportBand;

typedef struct Report Report;
struct Report {
    const Evaluation *evaluation; // borrowed
    GArray *rows, *bands;
    bool has_intervals, has_subsets;
    Report *ungrouped; // of the evaluation's `ungrouped`, if it has one
};

static inline const ReportRow *report_row(const Report *report, guint row)
{
    return &g_array_index(report->rows, ReportRow, row);
}

static inline const ReportBand *report_band(const Report *report, guint band)
{
    return &g_array_index(report->bands, ReportBand, band);
}

// The band without the photos that share a group with train.
static inline const ReportBand *ungrouped_band(const Report *report, guint band)
{
    return report_band(report->ungrouped ? report->ungrouped : report, band);
}

// A key that the dataset does not have is a usage error.
bool report_check_keys(const Dataset *dataset, const char *const *keys, Error *error);

// Whether any of them is `subset`, alone or crossed.
bool report_keys_have_subset(const char *const *keys);

// The keys have passed report_check_keys.
Report *report_new(const Evaluation *evaluation, ReportOptions options);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

static inline bool too_small(int photos)
{
    return photos < FEWEST_PHOTOS;
}

// "train", "val", "test" or "all".
const char *report_part_name(const Report *report);

// A document that names the run and its rules, and gives its headline figures.
Document *report_introduction(const Report *report);
void report_add_tables(const Report *report, Document *document);
// Both of those.
Document *report_document(const Report *report);
// Adds charts of the rows and bands, their curves, and the run's training curve of RunPoint.
void report_add_figures(const Report *report, const GArray *training, Document *document);
// The curves of those rows that have one, under `names`, or their slices' if that is NULL.
Figure *chart_curves(const ReportRow *const *rows, const char *const *names, int count);

// One table of the rows and then the bands, on a 0 to 1 scale.
void report_print_csv(const Report *report, FILE *to);

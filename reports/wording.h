// How scores are put in words and cells, alike in a report and a comparison.
#pragma once

#include "reports/fraction_table.h"
#include "reports/report.h"

#define SIZE_NOTE                                                                                  \
    "AP-S, AP-M, AP-L: mAP50:95 for boxes up to 32x32 pixels, up to 96x96, and larger."

enum { CSV_DECIMALS = 8 };

#define UNGROUPED "without the photos in a group with train"
#define NONE_UNGROUPED                                                                             \
    "Every scored photo shares a group with train, so there is no score without them."

// The mAPs that tables and charts show.
enum { SHOWN_MAP_COUNT = 2 };
extern const MapKind SHOWN_MAPS[SHOWN_MAP_COUNT];

// Such as "mAP50", or "mAP30" at the evaluation's IoU. Interned.
const char *map_name(const Evaluation *evaluation, MapKind kind);
// A column for each that is shown, and perhaps for its interval.
void table_map_columns(Table *table, const Evaluation *evaluation, bool intervals);

// Such as "COCO's".
const char *protocol_owner(Protocol protocol);
// Such as "71 photos in 6 independent groups". The caller frees it.
char *scored_photos_words(const Evaluation *evaluation);

// A document about `subject`, which says what photos it was scored on and by whose rules.
Document *scored_document(const char *subject, const Evaluation *const *evaluations, int count);

// As document_table(), and the caption says if the table is of an evaluation's `ungrouped`.
Table *scores_table(Document *document, const char *caption, bool ungrouped);

const char *threshold_reason(ThresholdSource source);
// Such as "at IoU 0.5 and a score of 0.3 or more (the best F1 on val)". The caller frees it.
char *operating_point_words(const Evaluation *evaluation);
// The same for several runs, whose thresholds may be `alike` in their source.
char *operating_points_words(const Evaluation *first, bool alike);
// For a table of what was counted there.
void legend_counts(Document *document, const Evaluation *evaluation);

// A line for each kind of photo that was left out, relabelled or pre-labelled, with `prefix` before
// it.
void add_photos_needing_care(Document *document, const Evaluation *evaluation, const char *prefix);

FractionCensus scored_fractions(const Evaluation *evaluation);
// How many of the fractions that sort the scored photos into subsets were given, and estimated.
void note_fraction_sources(Document *document, const Evaluation *evaluation);

// How a band's mAP treats other bands' fruit, and false detections.
void note_band_rules(Document *document, const Evaluation *evaluation);
// Says why, if the bands come before the subsets.
void explain_lead(Document *document, const Report *report);

void note_intervals(Document *document);
void note_too_small(Document *document, bool marked);

// The caller frees it.
char *interval_words(Interval interval);

void table_percent(Table *table, double fraction);
void table_interval(Table *table, Interval interval);
// Returns whether it marked the count as too small.
bool table_photo_count(Table *table, int photos);
// 0 is a missing value.
void table_known(Table *table, int64_t number);
// For CSV.
void table_truth(Table *table, bool truth);

// How scores are put in words and cells, alike in a report and a comparison.
#pragma once

#include "reports/document.h"
#include "reports/evaluation.h"
#include "reports/interval.h"

#define SIZE_NOTE                                                                                  \
    "AP-S, AP-M, AP-L: mAP50:95 for boxes up to 32x32 pixels, up to 96x96, and larger."

enum { CSV_DECIMALS = 8 };

#define UNGROUPED "without the photos in a group with train"
#define NONE_UNGROUPED                                                                             \
    "Every scored photo shares a group with train, so there is no score without them."

// A document about `subject`, which says what photos it was scored on and by whose rules.
Document *scored_document(const char *subject, const Evaluation *const *evaluations, int count);

// As document_table(), and the caption says if the table is of an evaluation's `ungrouped`.
Table *scores_table(Document *document, const char *caption, bool ungrouped);

const char *threshold_reason(ThresholdSource source);

// A line for each kind of photo that was left out, relabelled or pre-labelled, with `prefix` before
// it.
void add_photos_needing_care(Document *document, const Evaluation *evaluation, const char *prefix);

// How many of the fractions that sort the scored photos into subsets were given, and estimated.
void note_fraction_sources(Document *document, const Evaluation *evaluation);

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

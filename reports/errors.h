// Why a run fails: its errors by kind, photo and subset, at the evaluation's IoU and threshold.
#pragma once

#include "model/score/diagnose.h"
#include "reports/document.h"
#include "reports/evaluation.h"

// A detection far from every box that scores at least this may be a fruit that nobody labelled.
#define CONFIDENT_SCORE 0.5

// As JSON keys.
extern const char *const MATCH_NAMES[MATCH_COUNT];

// Of one photo, or of several.
typedef struct {
    int photos, grouped; // the second share a group with train
    int types[MATCH_COUNT];
    int detected; // every box that cit-detect counts, those on difficult fruit too
    int miscount; // the sum over photos of how far their count is out, either way
} ErrorTally;

static inline int tally_fruit(const ErrorTally *tally)
{
    return tally->types[MATCH_FOUND] + tally->types[MATCH_MISSED];
}

int tally_false_alarms(const ErrorTally *tally);

// Means over photos of detections minus fruit, without and with its sign. NaN with no photos.
double tally_count_error(const ErrorTally *tally);
double tally_count_bias(const ErrorTally *tally);

typedef struct {
    const Photo *photo;
    GArray *findings;
    ErrorTally tally;
} PhotoErrors;

typedef struct {
    const Photo *photo;
    Finding finding;
} Suspect;

typedef struct {
    const Evaluation *evaluation; // borrowed
    ErrorTally all, by_subset[SUBSET_COUNT];
    ErrorTally ungrouped; // of the photos that share no group with train
    // By label, then by detection. Each has one more than there are classes: the last is nothing.
    int *confusion;
    int flawed;       // photos with any error
    GArray *photos;   // of PhotoErrors: those with any, the most first
    GArray *suspects; // of Suspect: likely labelling misses, the most confident first
} Errors;

Errors *errors_new(const Evaluation *evaluation);
void errors_free(Errors *errors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Errors, errors_free)

// SUBSET_NONE is all photos.
static inline const ErrorTally *errors_of(const Errors *errors, Subset subset)
{
    return subset == SUBSET_NONE ? &errors->all : &errors->by_subset[subset];
}

// Adds the tables and, if `illustrated`, charts in place of the confusion table and the lists.
void errors_add_to(const Errors *errors, bool illustrated, Document *document);

// Sections of the worst photos and the likely labelling misses. Reads those photos' files.
void errors_add_galleries(const Errors *errors, Document *document);

// A row for all photos, and for each subset.
void errors_print_csv(const Errors *errors, FILE *to);

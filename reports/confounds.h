// How runs differ in ways that may explain a gap between them, whatever their networks are.
#pragma once

#include "reports/evaluation.h"

typedef enum {
    CONFOUND_START,
    CONFOUND_SIZE,
    CONFOUND_STEPS,
    CONFOUND_DATA,
    CONFOUND_CUT,   // the one that is behind had its detections cut shorter
    CONFOUND_BOXES, // its boxes are of another style than the labels
    CONFOUND_COUNT
} Confound;
extern const char *const CONFOUND_NAMES[CONFOUND_COUNT];

// One run, or its repeats.
typedef struct {
    const Evaluation *const *runs;
    int count;
} Repeats;

// A bit for each Confound. How an imported run was trained is unknown, and sets none.
unsigned confounds_between(Repeats ahead, Repeats behind);

// Their names, with `joint` between them. The caller frees it.
char *confound_names(unsigned confounds, const char *joint);

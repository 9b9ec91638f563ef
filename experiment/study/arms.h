// A study's arms: the values of the one thing in which its runs differ.
#pragma once

#include "base/progress.h"
#include "db/splits.h"
#include "experiment/runs/settings.h"

typedef enum {
    STUDY_SUBSETS,  // all of train, then each subset of it
    STUDY_ABLATION, // the paper's Table 4: each backbone, without and with GCFM
    STUDY_REPEATS,  // one arm
    STUDY_SETTINGS, // only the arms that the variations make
} StudyKind;
extern const char *const STUDY_NAMES[]; // NULL-terminated

enum { STUDY_DEFAULT_EPOCHS = 30, STUDY_MOST_RUNS = 1000 };

typedef struct {
    const char *name; // interned
    RunSettings settings;
} Arm;

// Why a study cannot be given this setting, or NULL.
const char *study_refusal(SettingId id);

// `variations` is of Arm, and begins empty. Each is replaced by one for each value of a text such
// as "lr=0.001,0.003", and holds only the varied settings. Faults are usage errors.
bool variations_add(GArray *variations, const char *text, Error *error);

// An Arm for each variation of each of the kind's arms. What a run would choose from its own photos
// is fixed from all of train. The caller unrefs the array.
GArray *arms_of(const Split *split, StudyKind kind, const RunSettings *shared,
                const GArray *variations, Progress *progress, Error *error);

// What can be checked of that without the dataset.
bool arms_check(StudyKind kind, const RunSettings *shared, const GArray *variations, Error *error);

// What training has made of a run so far. The trainer keeps it in the run's folder, and the dataset
// takes it from there, so a trainer needs no database.
#pragma once

#include "db/runs.h"
#include "experiment/runs/settings.h"

typedef struct {
    RunSettings settings; // in full, once training has begun
    RunOutcome outcome;   // its strings are interned
    GArray *points;       // of RunPoint
    double trained;       // the fraction that is done
    int pseudo_labelled;
    bool finished;
    const char *failure; // why the last attempt ended, or NULL; interned
} RunRecord;

RunRecord record_new(void);
void record_clear(RunRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunRecord, record_clear)

// Replaces any points from its epoch on: a resumed run may repeat some.
void record_add_point(RunRecord *record, RunPoint point);

// Fills a new record, which stays as it is if the folder has none.
bool record_read(const char *folder, RunRecord *record, Error *error);

// Writes the curves as CSV too.
bool record_write(const char *folder, const RunRecord *record, Error *error);

// Brings the stored run up to date, and finishes it if the record has.
bool record_store(Db *db, const Run *run, const RunRecord *record, Error *error);

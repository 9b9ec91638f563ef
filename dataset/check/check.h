// Every problem of a dataset.
#pragma once

#include "dataset/check/problems.h"
#include "formats/json_values.h"

typedef struct {
    GArray *problems; // of Problem, by kind and path
    int counts[PROBLEM_KINDS];
    int held_out;          // labelled photos in val and test
    int copies_of_train;   // those of them that are byte-for-byte copies of a training photo
    bool split_by_folders; // there is no split, so folders named train, val and test stood in
} Findings;

// The findings borrow from the dataset.
bool check_dataset(Db *db, const Dataset *dataset, Findings *findings, Error *error);
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

// The caller releases it.
json_t *findings_json(const Findings *findings);

// What is wrong with a dataset's photos and labels.
#pragma once

#include "db/dataset.h"
#include "ingest/duplicates.h"

// The gravest first.
typedef enum {
    PROBLEM_UNUSABLE,
    PROBLEM_MISSING,
    PROBLEM_LEAK,
    PROBLEM_DISAGREEMENT,
    PROBLEM_CLASS_SLIP,
    PROBLEM_DOUBLE_BOX,
    PROBLEM_REMARK,
    PROBLEM_DUPLICATE,
    PROBLEM_NEAR_DUPLICATE,
    PROBLEM_KINDS
} ProblemKind;

typedef struct {
    const char *name, *title;
    const char *remedy; // NULL where each message has its own
} ProblemKindInfo;
extern const ProblemKindInfo PROBLEM_INFO[PROBLEM_KINDS];

typedef struct {
    ProblemKind kind;
    char *path, *message;
    const Photo *other; // the second photo concerned, or NULL
} Problem;

// An empty array of Problems, which frees their strings.
GArray *problems_new(void);
void problem_add(GArray *problems, ProblemKind kind, const char *path, const Photo *other,
                 const char *format, ...) G_GNUC_PRINTF(5, 6);

// Adds those of single files: unusable, missing and repaired ones.
bool problems_of_files(Db *db, const Dataset *dataset, GArray *problems, Error *error);

// Adds duplicates, and the disagreements between their labels. Excluded photos do not count.
void problems_of_duplicates(const Dataset *dataset, const Duplicates *duplicates, GArray *problems);

// Adds pairs of boxes with an IoU above `max_iou`, and class names that are one slip apart.
void problems_of_labels(const Dataset *dataset, double max_iou, GArray *problems);

// What is wrong with a dataset's photos and labels.
#pragma once

#include "db/dataset.h"
#include "ingest/duplicates.h"

// The worst first: a leak makes scores wrong, while an unusable file is only left out.
typedef enum {
    PROBLEM_LEAK,
    PROBLEM_UNUSABLE,
    PROBLEM_MISSING,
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

// Sorts problems of one kind into findings, the commonest first. A finding is a GPtrArray of the
// problems that have one cause: all of a kind that has a remedy, and otherwise those whose messages
// differ only in numbers and file names. The caller unrefs the result.
GPtrArray *problems_by_cause(const Problem *problems, int count);

// Adds those of single files: unusable, missing and repaired ones.
bool problems_of_files(Db *db, const Dataset *dataset, GArray *problems, Error *error);

// Adds duplicates, and the disagreements between their labels. Excluded photos do not count.
void problems_of_duplicates(const Dataset *dataset, const Duplicates *duplicates, GArray *problems);

// Adds pairs of boxes with an IoU above `max_iou`, class names that are one slip apart, and the
// labels that dataset/check/doubtful_labels.h finds.
void problems_of_labels(const Dataset *dataset, double max_iou, GArray *problems);

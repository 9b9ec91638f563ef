// What people say of photos and fruit: fractions, subsets and tags, from text as they type it.
#pragma once

#include "db/dataset.h"

// What a key, or a column's title, stands for.
typedef struct {
    // A doubtful title looks like a fraction's, but is none that cit knows.
    enum { FIELD_FRACTION, FIELD_SUBSET, FIELD_TAG, FIELD_RESERVED, FIELD_DOUBTFUL } kind;
    FractionKind fraction;
    const char *title; // interned
    bool in_percent;   // so 35 is 35%
} Field;

Field field_titled(const char *title);
// Refuses a doubtful field, naming the titles that are accepted.
bool field_check(const Field *field, Error *error);

// One value of a field. NaN, SUBSET_NONE or NULL, whichever the field uses, is no value.
typedef struct {
    double fraction;
    Subset subset;
    const char *text; // interned
    bool withdraws;   // it is no value, and was written to say so
} Value;

#define NO_VALUE ((Value){NAN, SUBSET_NONE, NULL, false})

// What a person writes for a fraction or a subset to have cit's own estimate again.
#define WITHDRAWAL "auto"

// An empty text is no value; for a fraction, so are "n/a", "?" and their like.
bool value_parse(const Field *field, const char *text, Value *value, Error *error);
bool value_says_nothing(const Field *field, Value value);
bool values_agree(const Field *field, Value a, Value b);

// Whether fractions written as these texts can only be percentages: one is above 10, so they are
// not grades, and none lies between 0 and 1.
bool fractions_are_percentages(const char *const *texts, int count);

// How many values a call changed.
typedef struct {
    int fractions, subsets, tags;
    int skipped_rows; // of a table, that fit no photo or no box
    int skipped_columns;
} TagChanges;

// Stores the value where it is news, inside the caller's transaction; no value withdraws the old
// one. A fraction goes to `fruit`, or if that is NULL to every fruit of the photo.
void value_give(Db *db, const Field *field, Value value, const Photo *photo, const Fruit *fruit,
                const char *source, TagChanges *changes);

typedef struct {
    Field field;
    Value value;
} TagAssignment;

// Takes the two sides of KEY=VALUE. Anything amiss is a usage error.
bool assignment_parse(const char *key, const char *text, TagAssignment *assignment, Error *error);

// Takes a table's values, inside the caller's transaction, which a failure should roll back.
bool given_read_table(Db *db, const Dataset *dataset, const char *path, TagChanges *changes,
                      Progress *progress, Error *error);

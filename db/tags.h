// Stores hidden fractions, subsets and tags, inside the caller's transaction, whose commit reports
// any failure. `source` says by which road a person's value came. The snapshot is not changed.
#pragma once

#include "db/dataset.h"

// Stores the estimates of each of the photo's fruit.
void db_store_estimates(Db *db, const Photo *photo, const char *estimator);

// NaN, SUBSET_NONE and a NULL value withdraw what was given before. Each is false, and stores
// nothing, if that is the value already.
bool db_give_fraction(Db *db, const Fruit *fruit, FractionKind kind, double fraction,
                      const char *source);
bool db_give_subset(Db *db, const Photo *photo, Subset subset, const char *source);
bool db_give_tag(Db *db, const Photo *photo, Tag tag, const char *source);

void db_store_settings(Db *db, Settings settings);

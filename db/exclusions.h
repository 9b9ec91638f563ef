// Setting photos aside, and taking them back. Functions without an Error run inside the caller's
// transaction, whose db_commit reports their failure.
#pragma once

#include "db/dataset.h"

typedef enum {
    EXCLUDED_BLUR,
    EXCLUDED_EXPOSURE,
    EXCLUDED_DUPLICATE,
    EXCLUDED_MANUAL,
    EXCLUSION_KINDS
} ExclusionKind;
extern const char *const EXCLUSION_NAMES[];

typedef struct {
    const Photo *photo;
    ExclusionKind kind;
    char *reason;
    const Photo *keeper; // for a duplicate, the photo that stays in its place
} Exclusion;

// Stores the Exclusions as one batch. All but a manual one lapse when the photo's content changes,
// and when a person labels a photo that had no labels. A duplicate's also does while its keeper
// is missing.
void db_exclude(Db *db, const GArray *exclusions);

// Lifts the latest batch that is still in force, or every one.
void db_undo_exclusions(Db *db, bool all);

// Lifts the photo's exclusions, and spares it from screening from now on.
void db_keep_photo(Db *db, const Photo *photo);

// Marks the photos that db_keep_photo has spared. `kept` has an entry for each of the dataset's.
bool db_kept_photos(Db *db, const Dataset *dataset, bool *kept, Error *error);

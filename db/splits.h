// Stores splits. The snapshot holds the current one's placements.
#pragma once

#include "db/dataset.h"

typedef enum { SPLIT_BY_RATIO, SPLIT_BY_COUNTS, SPLIT_FROM_USER } SplitMethod;

typedef struct {
    SplitMethod method;
    double sizes[PART_COUNT]; // in proportion
    char *group_by;           // owned; one rule a line
    int folds;                // 0 for none
    int64_t seed;
} SplitSettings;

void split_settings_clear(SplitSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SplitSettings, split_settings_clear)

// Why a split has seen a photo and not taken it.
typedef enum {
    LEFT_IN = 0,
    LEFT_BRIDGE,   // it belongs with photos of two parts
    LEFT_SPARE,    // the counts asked for fewer photos
    LEFT_UNLISTED, // the user's own split does not name it
    LEFT_PICKED,   // it may join train only, but belongs with photos of val or test
    LEFT_CUT,      // it lies between two stretches of a long video
    LEFT_KINDS
} LeftOut;

// Reads the dataset's current split. `left_out` has a zeroed entry for each of its photos.
bool db_load_split(Db *db, const Dataset *dataset, SplitSettings *settings, LeftOut *left_out,
                   Error *error);

// Each fills `leaders` if `count` of them were stored under this stamp.
bool db_load_near_copies(Db *db, uint64_t stamp, int *leaders, int count);
bool db_load_overlaps(Db *db, uint64_t stamp, int *leaders, int count);

// These write inside the caller's transaction, whose commit reports any failure.

// Whether another process has made or extended a split since the snapshot was taken.
bool db_split_is_newer(Db *db, int64_t split, int placed_photos);
int64_t db_add_split(Db *db, const SplitSettings *settings);
void db_place_photo(Db *db, int64_t split, const Photo *photo); // by its part, fold and group
void db_leave_out_photo(Db *db, int64_t split, const Photo *photo, LeftOut reason);
void db_set_overlaps(Db *db, uint64_t stamp, const int *leaders, const int *near, int count);

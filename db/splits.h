// A split as a value, and in the store.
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

// Where a split has one photo.
typedef struct {
    Part part;
    int fold;      // from 1; 0 if it has none
    int64_t group; // shared by the photos that the split keeps together; 0 if it has no part
    LeftOut left_out;
    bool train_only; // as in Photo; placing photos extends it to near-copies
} Placement;

typedef struct {
    const Dataset *dataset; // borrowed
    int64_t id;             // 0 if it is not stored, as where the dataset has none
    SplitSettings settings;
    Placement *placements; // by the dataset's photo
} Split;

// One that places no photo.
Split *split_new(const Dataset *dataset);

// A stored one, or with an `id` of 0 the current one. Where there is none it is as split_new's.
Split *split_load(const Dataset *dataset, int64_t id, Error *error);

void split_free(Split *split);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Split, split_free)

static inline const Placement *placement_of(const Split *split, const Photo *photo)
{
    return &split->placements[photo - split->dataset->photos];
}

static inline Part part_of(const Split *split, const Photo *photo)
{
    return placement_of(split, photo)->part;
}

// Whether the photo is labelled, and in the part. PART_NONE stands for any.
static inline bool labelled_in(const Split *split, const Photo *photo, Part part)
{
    return photo->state == STATE_LABELLED && (part == PART_NONE || part_of(split, photo) == part);
}

// Whether the photo is labelled, and the split has not seen it yet.
static inline bool awaits_part(const Split *split, const Photo *photo)
{
    return photo->state == STATE_LABELLED && part_of(split, photo) == PART_NONE &&
           placement_of(split, photo)->left_out == LEFT_IN;
}

static inline bool is_at_cut(const Split *split, int photo)
{
    return split->placements[photo].left_out == LEFT_CUT;
}

// Makes the fold val, and the other folds train. False if it has no photo. Those of its photos
// that join train only get no part, since their groups are in val.
bool split_use_fold(Split *split, int fold);

// Each fills `leaders` if `count` of them were stored under this stamp.
bool db_load_near_copies(Db *db, uint64_t stamp, int *leaders, int count);
bool db_load_overlaps(Db *db, uint64_t stamp, int *leaders, int count);

// These write inside the caller's transaction, whose commit reports any failure.

// Whether another process has made or extended a split since this one was loaded.
bool db_split_is_newer(Db *db, int64_t split, int placed_photos);
int64_t db_add_split(Db *db, const SplitSettings *settings);
void db_place_photo(const Split *split, const Photo *photo);
void db_leave_out_photo(const Split *split, const Photo *photo);
void db_set_overlaps(Db *db, uint64_t stamp, const int *leaders, const int *near, int count);

// The whole dataset in memory, as it stood at one moment. dataset/load.h makes it, and nothing
// changes it afterwards. The Dataset owns every pointer in it. A split is apart, in db/splits.h.
#pragma once

#include "base/box.h"
#include "db/db.h"
#include "image/quality.h"

#include <math.h>

// Each enum has its names, as users see them and as they are stored, in a NULL-terminated list.
typedef enum {
    STATE_LABELLED,
    STATE_IN_PROGRESS,
    STATE_PRELABELLED,
    STATE_UNLABELLED,
    STATE_BROKEN,
    STATE_EXCLUDED,
    STATE_MISSING,
    STATE_COUNT
} PhotoState;
extern const char *const STATE_NAMES[];

typedef enum {
    SUBSET_NONE = -1,
    SUBSET_CLEAR,
    SUBSET_OCCLUSION,
    SUBSET_SEVERE_OCCLUSION,
    SUBSET_OVERLAP,
    SUBSET_SEVERE_OVERLAP,
    SUBSET_UNKNOWN,
    SUBSET_EMPTY,
    SUBSET_COUNT
} Subset;
extern const char *const SUBSET_NAMES[];

typedef enum { PART_NONE = -1, PART_TRAIN, PART_VAL, PART_TEST, PART_COUNT } Part;
extern const char *const PART_NAMES[];

typedef enum { FRACTION_OCCLUSION, FRACTION_OVERLAP, FRACTION_BEHIND, FRACTION_KINDS } FractionKind;
extern const char *const FRACTION_NAMES[];

typedef enum { FLAG_UNSET, FLAG_NO, FLAG_YES } Flag;

typedef struct {
    int64_t id; // the same in every revision that holds this fruit
    Box box;    // on the upright photo
    int class_index;
    bool difficult;
    uint8_t flags[FRACTION_KINDS];                           // a person's yes or no: a Flag
    double given[FRACTION_KINDS], estimated[FRACTION_KINDS]; // 0 to 1, or NaN
    double flag_edge; // the fraction from which "yes" is true; 0 where flags do not count
    double score;     // a model's, from the last label file that gave one; 0 if none has
} Fruit;

static inline Flag fruit_flag(const Fruit *fruit, FractionKind kind)
{
    return fruit->flag_edge > 0 ? fruit->flags[kind] : FLAG_UNSET;
}

// A person's value, else the estimate, kept on the side of the edge that a flag names, else NaN.
static inline double fruit_fraction(const Fruit *fruit, FractionKind kind)
{
    const double estimate = fruit->estimated[kind];
    if (!isnan(fruit->given[kind]))
        return fruit->given[kind];
    if (fruit_flag(fruit, kind) == FLAG_YES && estimate < fruit->flag_edge)
        return fruit->flag_edge;
    if (fruit_flag(fruit, kind) == FLAG_NO && estimate >= fruit->flag_edge)
        return 0.99 * fruit->flag_edge;
    return estimate;
}

typedef struct {
    const char *key, *value;
    bool automatic; // no person gave it
} Tag;

typedef struct {
    int64_t id;       // stays through edits and moves
    const char *path; // relative to the database: show and compare this
    const char *file; // open this
    PhotoState state;
    const char *reason; // why it is broken or excluded, else NULL

    // From the photo's content. All are 0 if it was never decoded.
    uint64_t hash;
    int width, height, orientation; // upright; EXIF's 1 to 8
    int64_t taken_ms;               // 0 if unknown
    Quality quality;
    Signature signature;

    int64_t revision;       // of the labels in force; 0 if there are none
    const char *label_path; // relative to the database, or NULL
    const char *model;      // who drew the boxes, while they are a pre-label; else NULL
    const Fruit *fruit;     // a fruit's index is its `position` in the revision
    int fruit_count;
    const Box *ignored; // regions to ignore, in the order of the file; they are not among the fruit
    int ignored_count;
    bool verified;                          // in its file, or in the dataset alone
    bool in_progress;                       // also where the photo is excluded
    bool from_prelabel;                     // the labels are a pre-label, or began as one
    const char *estimators[FRACTION_KINDS]; // what estimated this revision; NULL if nothing has

    // `subset` is a person's choice, else its folder's, else the rule's; SUBSET_NONE where that
    // awaits estimates. It is never stored, so it cannot go stale.
    Subset given_subset, subset;
    bool sorted_by_folder; // its folder's name gave `subset`

    bool train_only; // a model picked it, or a copy, so it is no fair sample
    int pick_round;  // from 1, if `cit-prelabel --next` picked it at all

    const Tag *tags; // people's, and `folder`, `date`, `hour` and `picked` unless people gave those
    int tag_count;
} Photo;

static inline bool photo_awaits_acceptance(const Photo *photo)
{
    return photo->state == STATE_PRELABELLED || photo->state == STATE_IN_PROGRESS;
}

static inline bool photo_subset_is_given(const Photo *photo)
{
    return photo->given_subset != SUBSET_NONE || photo->sorted_by_folder;
}

// How many of its fruit are not difficult.
int photo_targets(const Photo *photo);

// The subset rule's thresholds, as fractions. Their names in `settings` are these fields' names.
typedef struct {
    double hidden_from;     // a fruit is occluded, or overlapped, from this fraction
    double severe_above;    // and severely so above this
    double severe_fraction; // of a photo's occluded fruit
} Settings;

typedef struct {
    const Photo *photos; // in every state, ordered by path
    int photo_count;
    // The first `class_count` are those of labelled photos, in alphabetical order: a model's
    // classes. The others, up to a NULL, occur only on other photos or in past revisions.
    const char *const *classes;
    int class_count;
    Settings settings;
    bool has_subsets; // every labelled photo has its own
    int unestimated;  // photos whose occlusion was left for later
    Db *db;           // borrowed, for what is read only when needed
    struct DatasetStore *store;
} Dataset;

void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

// NULL if there is none.
const Photo *dataset_photo(const Dataset *dataset, int64_t id);

// The class's index, whatever its letter case and outer spaces, or -1.
int dataset_class(const Dataset *dataset, const char *name);

// The tag's value, whatever the key's letter case, or NULL.
const char *photo_tag(const Photo *photo, const char *key);

// The Fruit of any revision older than the snapshot, with their fractions. The caller unrefs them.
GArray *dataset_load_revision(Db *db, const Dataset *dataset, int64_t revision, Error *error);

// The Box of each of a revision's regions to ignore. The caller unrefs them.
GArray *dataset_load_ignored(Db *db, int64_t revision, Error *error);

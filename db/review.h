// One photo at a time, for cit-review, which cannot load the whole dataset at every key press.
#pragma once

#include "db/dataset.h"
#include "db/photos.h"

// Owns everything.
typedef struct {
    Dataset *dataset; // of this photo alone
    Photo stored;     // its entry there
    PhotoRecord record;
    PhotoInfo info; // zeros if it was never decoded
    bool finished;  // it has labels, and they were labelled before any acceptance
    bool as_stored;
    uint64_t original; // the hash of the file that the labels in force came from
    char *reviewer;    // who last changed or accepted them in cit-review, or NULL
    // The labels' boxes in the order of their file: a fruit, or NULL for the next of its regions.
    const Fruit **boxes;
    int box_count;
} ReviewPhoto;

// Its record's id is 0 if there is no such photo.
ReviewPhoto *db_review_photo(Db *db, int64_t id, bool with_fruit, Error *error);
void review_photo_free(ReviewPhoto *photo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReviewPhoto, review_photo_free)

typedef struct {
    int64_t id;
    bool same_content;
} LabelUser;

// The Sharers of a label file: the photos that are there and name it, `photo` among them.
GArray *db_review_label_users(Db *db, const ReviewPhoto *photo, Error *error);

// The Remarks that belong to photos, with their photo_id. The caller unrefs the array.
GArray *db_review_remarks(Db *db, Error *error);

// Keeps what is about to be replaced, inside the caller's transaction. `bytes` is NULL for no file.
void db_review_keep(Db *db, int64_t photo_id, const char *path, GBytes *bytes);

// Whether bytes of this hash were kept for this file; 0 asks for no file, and gives NULL.
// A failure is left for the next db_commit. The caller unrefs `bytes`.
bool db_review_kept(Db *db, int64_t photo_id, const char *path, uint64_t hash, GBytes **bytes);

// The functions below leave a failure for the next db_commit.

// The first name that is given for a revision stays.
void db_review_sign(Db *db, int64_t revision, const char *reviewer);

// From a photo's id, as a pointer, to who made its labels in force, where that is known. The caller
// unrefs it.
GHashTable *db_review_reviewers(Db *db);

// A score of 0 takes the model's away.
void db_review_set_score(Db *db, const Fruit *fruit, double score);

typedef struct {
    int64_t page;
    const char *reviewer;
    int seconds; // for which it holds
} Claim;

// Ends the page's claims, and all that have run out.
void db_review_release(Db *db, int64_t page);

// NULL if the photo was free and is now claimed; else the name of who has it. The caller frees it.
char *db_review_claim(Db *db, int64_t photo_id, const Claim *claim);

// Whether another page has claims under the same name.
bool db_review_has_namesake(Db *db, const Claim *claim);

// NULL unless the photo is accepted, and "" if it is not known by whom. The caller frees it.
char *db_review_accepted_by(Db *db, int64_t photo_id);

void db_review_dismiss(Db *db, const Photo *photo, Box box, const char *reviewer);

// The Box of each mistake that was dismissed on the photo as it is now. The caller unrefs them.
GArray *db_review_dismissed(Db *db, const Photo *photo);

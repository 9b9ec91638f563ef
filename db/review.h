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

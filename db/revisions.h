// Adding to a photo's label history. Functions without an Error run inside the caller's
// transaction, whose db_commit reports their failure.
#pragma once

#include "db/db.h"
#include "formats/prelabel.h"

// Keeps a label file's bytes, once however often it is called, and gives their hash.
uint64_t db_keep_original(Db *db, GBytes *bytes);

typedef struct {
    int64_t photo_id;
    uint64_t picture_hash;
    int width, height;    // of the upright photo
    const Labels *labels; // in its pixels, and inside it
    const char *source;   // one that the schema lists
    const char *path;     // of the label file, or NULL
    uint64_t original;    // from db_keep_original, or 0
    LabelOrigin origin;   // borrowed, from label_origin; zeros make the boxes a person's
    bool other_file;      // it is not the file that the latest revision came from
    const GArray *fruit;  // of int64_t, by box: the id that it is known to have, or 0; may be NULL
} NewRevision;

// The photo's latest revision if it says all that `revision` does, else 0. Boxes that a person
// accepted in cit stay accepted whatever their file says, and a person's own labels do not become
// a pre-label by equalling one.
int64_t db_same_revision(Db *db, const NewRevision *revision);

// Gives the new revision's id; putting it in force is the caller's step. A box that is not known
// takes over the identity of the earlier box that it lies on, and so all that people said of it.
// Boxes of IGNORE_CLASS become regions, and the others keep their order as its fruit.
int64_t db_add_revision(Db *db, const NewRevision *whole);

// Gives the revision's fruit the scores that its `labels` have. A fruit keeps its score when a file
// no longer has one, since LabelImg drops them all.
void db_keep_scores(Db *db, int64_t revision, const Labels *labels);

// Whether any revision has a region to ignore.
bool db_has_ignored_regions(Db *db);

// The Boxes of the photo's latest labels, in force or not; NULL if it has had none. The caller
// unrefs them.
GArray *db_last_boxes(Db *db, int64_t photo_id);

// From the class_name_key of a name in label files to the name to use. The caller unrefs it.
GHashTable *db_class_renames(Db *db, Error *error);
void db_set_class_renames(Db *db, GHashTable *renames);

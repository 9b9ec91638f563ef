// A label state is one photo's labels as they are now, in the dataset and on the disk alike.
#pragma once

#include "annotate/review/handlers.h"
#include "db/review.h"

typedef struct {
    ReviewPhoto *photo;  // its record's id is 0 if there is no such photo
    GArray *label_users; // of its label file
    bool owns_file;      // no different photo claims that file, and no other file disputes it
    GBytes *xml;         // the photo's own XML file, or NULL if it has none
    uint64_t version;    // changes with anything that a save could overwrite
    const char *refusal; // why it cannot be edited, or NULL
} LabelState;

// Ingests first if the photo's files have changed, and with `rescan` in any case: only a scan
// finds a label file that has appeared in some other folder.
bool label_state_load(const Exchange *call, bool rescan, LabelState *state, Error *error);
void label_state_clear(LabelState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabelState, label_state_clear)

json_t *label_state_json(const LabelState *state);

// 0 for no file.
uint64_t file_hash(GBytes *file);

// The path with .xml for its extension. The caller frees it.
char *xml_path_for(const char *path);

// The label file at a stored path, or NULL if none can be read there. The caller unrefs it.
GBytes *label_file_at(const Db *db, const char *path);

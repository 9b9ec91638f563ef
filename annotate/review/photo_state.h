// A sheet is one photo's labels as they are now, in the dataset and on the disk alike.
#pragma once

#include "db/review.h"
#include "annotate/review/handlers.h"

typedef struct {
    ReviewPhoto *photo;  // its record's id is 0 if there is no such photo
    GArray *sharers;     // of its label file
    bool owns_file;      // no different photo claims that file, and no other file disputes it
    GBytes *xml;         // the photo's own XML file, or NULL if it has none
    uint64_t version;    // changes with anything that a save could overwrite
    const char *refusal; // why it cannot be edited, or NULL
} Sheet;

// Ingests first if the photo's files have changed, and with `rescan` in any case: only a scan
// finds a label file that has appeared in some other folder.
bool sheet_load(const Call *call, bool rescan, Sheet *sheet, Error *error);
void sheet_clear(Sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

json_t *sheet_json(const Sheet *sheet);

// 0 for no file.
uint64_t file_hash(GBytes *file);

// The path with .xml for its extension. The caller frees it.
char *xml_path_for(const char *path);

// The label file at a stored path, or NULL if none can be read there. The caller unrefs it.
GBytes *label_file_at(const Db *db, const char *path);

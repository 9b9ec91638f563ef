// Finds photos by the names that people give them in tables and lists: a stem, a file name or a
// path, in any letter case and from any machine.
#pragma once

#include "db/dataset.h"

// The titles that a table's column of such names may have, as formats/csv.h's keys.
extern const char *const PHOTO_COLUMN[];

typedef struct {
    const char *name;
    const Photo *photo; // NULL if none fits, or several do equally well
    bool ambiguous;     // the latter
} PhotoName;

// Fills in each entry from its `name`. `home` is the folder, as a stored path, that relative paths
// most likely start from.
void photo_names_find(const Dataset *dataset, const char *home, PhotoName *names, int count);

// Why the entry has no photo, to follow its name in a message.
const char *photo_name_problem(const PhotoName *name);

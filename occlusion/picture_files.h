// Writes the pictures of cit-tag. Neither replaces a file that cit-tag did not draw.
#pragma once

#include "db/dataset.h"

// Whether the name ends as that of a JPEG or PNG file.
bool is_picture_name(const char *path);

// Whether a picture may be written there, for asking before the work.
bool tag_check_picture_path(const char *path, Error *error);

// Refuses a place where the next ingest would take the sheet for a photo.
bool tag_check_sheet_place(Db *db, const char *path, Error *error);

// A contact sheet of the fruit on `photos`, which holds Photo pointers.
bool tag_write_sheet(const char *path, const GPtrArray *photos, Settings settings,
                     Progress *progress, Error *error);

// The photo with boxes that has this path, file name or stem.
const Photo *tag_find_photo(const Db *db, const Dataset *dataset, const char *name, Error *error);

// Draws the photo's fractions into a folder beside the database. The caller frees the file's path.
char *tag_write_explanation(const Db *db, const Photo *photo, Settings settings, Error *error);

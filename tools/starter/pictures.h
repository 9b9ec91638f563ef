// The pictures that the starter model learns from, written as JPEG files. All fruit are class 0.
#pragma once

#include "base/error.h"
#include "model/sample.h"

enum { STARTER_SIZE = 384 };

// An empty array of Sample that owns their paths and truths.
GArray *pictures_new(void);

// Adds `views` pictures of each listed photo. The first is the photo as it is; the others are
// nearer views, most with fruit of citrus colours. All keep the hash of their photo.
bool pictures_add_photos(GArray *pictures, const char *photo_folder, const char *list_path,
                         int views, const char *folder, Error *error);

// Adds rendered citrus, from whole branches to single fruit.
bool pictures_add_scenes(GArray *pictures, int count, const char *folder, Error *error);

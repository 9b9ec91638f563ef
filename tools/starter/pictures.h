// The pictures that the starter model learns from, written as JPEG files. All fruit are class 0.
#pragma once

#include "base/error.h"
#include "model/sample.h"

enum { PICTURE_SIDE = 320 };

typedef struct {
    GArray *samples;      // of Sample; owns their paths and truths
    GArray *fingerprints; // of the photos that they show
} Pictures;

Pictures pictures_new(void);
void pictures_clear(Pictures *pictures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pictures, pictures_clear)

// Adds `views` pictures of each photo, which all keep its hash: from near and far, stretched, in
// other light and with other peels. With `views` 0 it adds the photos as they are.
bool pictures_add_photos(Pictures *pictures, const char *photo_folder, char **stems, int views,
                         const char *folder, Error *error);

// Adds rendered citrus, from whole branches to single fruit.
bool pictures_add_scenes(Pictures *pictures, int count, const char *folder, Error *error);

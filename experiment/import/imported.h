// Another detector's results on their way into the store.
#pragma once

#include "db/runs.h"

// One image that the detector was run on.
typedef struct {
    const Photo *photo; // NULL if the dataset lacks it
    double scale_x, scale_y;
    GArray *boxes; // of RunBox
} Imported;

// How well a photo's surest boxes, as many as it has fruit, lie on its labels. This only tells a
// right reading of a file from a wrong one; it is no score.
typedef struct {
    int boxes, placed;
    int named, misnamed; // placed, and of the label's class; of another of the dataset's
} Fit;

// Adds the fit of `boxes`, not yet scaled, on the image. `classes` gives the dataset's class for
// each of theirs, or is NULL.
void fit_add(Fit *fit, const Imported *image, const GArray *boxes, const int *classes);

// Whether the files left open which classes, or which photos, their numbers stand for.
typedef struct {
    bool classes, photos;
} Assumed;

// Mends what can only mean one thing, refuses what cannot be right, and notes what is unlikely.
// `images` is of Imported, whose boxes are on their photos.
bool imported_check(GArray *images, const int *classes, Assumed assumed, const char *path,
                    Progress *progress, Error *error);

// Adds to an earlier import of the same name, but never changes what that found in a photo.
bool imported_store(Db *db, const Run *run, const GArray *images, Progress *progress, Error *error);

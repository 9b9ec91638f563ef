// The photos that people have open, decoded, with the model's candidates for their fruit. A thread
// of its own prepares them, so that no click waits for the model. Any thread may call these.
#pragma once

#include "db/dataset.h"
#include "experiment/runs/weights.h"
#include "model/leaves/outline.h"
#include "model/sample.h"

typedef struct Preparer Preparer;
typedef struct PreparedPhoto PreparedPhoto;

Preparer *preparer_new(void);
void preparer_free(Preparer *preparer);

// Takes the model, before any photo is prepared. Without one there are no candidates.
void preparer_use_model(Preparer *preparer, ChosenModel *chosen, Progress *progress);

// The name of a candidate's class; NULL for the starter, which knows no kinds of fruit.
const char *preparer_class(const Preparer *preparer, int class_index);

// Puts the photo first in line, and returns at once.
PreparedPhoto *preparer_ask(Preparer *preparer, const Photo *photo);
void prepared_photo_unref(PreparedPhoto *photo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PreparedPhoto, prepared_photo_unref)

// Best first, down to very low scores; NULL until the model has seen the photo.
const Detections *prepared_candidates(PreparedPhoto *photo);

// As leaf_outline(), in the pixels of the photo at full size. It waits only for decoding.
bool preparer_outline(Preparer *preparer, PreparedPhoto *photo, Box box, FruitOutline *outline,
                      Error *error);

// A detector at rest: its architecture, classes and weights, as a safetensors file holds them.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct Model Model;

Model *model_load(const char *path, Error *error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

// NULL-terminated, in class_index order. The model owns them.
const char *const *model_classes(const Model *model);

// The score from which a detection counts: the best F1 on val, or 0.25 where there was no val.
double model_threshold(const Model *model);

// Whether it has been calibrated for int8.
bool model_has_ranges(const Model *model);

// The same for models with the same weights.
uint64_t model_digest(const Model *model);

// Whether the model or an ancestor trained on the photo with this content hash.
bool model_trained_on(const Model *model, uint64_t hash);

// The Fingerprint of each such photo. Weights of format 1 have none.
const GArray *model_fingerprints(const Model *model);

// How a run begins: its settings, with the choices filled in, and its first weights.
#pragma once

#include "model/contents.h"
#include "model/train/train.h"

// Fills the backbone from a file with timm's names for it.
bool load_backbone(Model *model, const Safetensors *file, Error *error);

// Sets what the model fixes: its name, backbone, GCFM, size and crop.
void settle_shape(const Model *model, TrainSettings *settled);

// `settled` receives the job's settings with nothing left to choose. Says what it chose.
Model *starting_model(const Device *device, const TrainJob *job, TrainSettings *settled,
                      Error *error);

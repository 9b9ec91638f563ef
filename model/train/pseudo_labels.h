// A teacher's detections, standing in for the labels of photos that have none.
#pragma once

#include "formats/safetensors.h"
#include "model/detect/detector.h"
#include "model/train/train.h"

// How far labelling goes: it ends at the first of these.
typedef struct {
    int photos;      // looked at
    double deadline; // on seconds_now()'s clock
    int boxes;       // a photo with more is left out
} LabellingLimits;

// Appends some of the job's unlabelled photos to `samples`, a samples_new(). Confident detections
// become targets, and doubtful ones are ignored in the loss. A photo with no target is left out:
// it may be one that the teacher cannot read. So is one whose fruit are too small at the teacher's
// size. The job's interrupt ends it early.
bool pseudo_labels_make(GArray *samples, Device *device, const Model *teacher, const TrainJob *job,
                        LabellingLimits limits, Error *error);

void pseudo_labels_add_to(const GArray *samples, SafetensorsWriter *writer);
// Appends those of the file's photos that the job still has as unlabelled.
bool pseudo_labels_read(GArray *samples, const Safetensors *file, const TrainJob *job,
                        Error *error);

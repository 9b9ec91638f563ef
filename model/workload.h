// Rough times of a job on this machine's CPU, to choose a device by. They count the network alone,
// since photos are decoded on the CPU either way, and assume fast cores.
#pragma once

#include "model/detect/detector.h"
#include "model/nets/architecture.h"

// It goes by the sizes of a few of the photos.
double detection_cpu_seconds(const Model *model, DetectOptions options, const char *const *paths,
                             int count);

// The same for so many pictures of one shape.
double detection_cpu_seconds_at(const Model *model, DetectOptions options, int width, int height,
                                double count);

// For this many square pictures, counting each time that one is seen.
double training_cpu_seconds(const Architecture *architecture, int side, double pictures);

// Grad-CAM: where in a photo the evidence for its detections lies.
#pragma once

#include "model/detect/detector.h"

typedef struct Explainer Explainer;

// A grid that is stretched over the whole upright photo.
typedef struct {
    int width, height;
    float *values; // owned; g_free. From 0 to 1, and all 0 if nothing was detected
} Heatmap;

// It borrows the device and the model.
Explainer *explainer_new(Device *device, const Model *model, Error *error);
void explainer_free(Explainer *explainer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explainer, explainer_free)

// Explains the object logits of every anchor that reaches the threshold. Each of the neck's
// three outputs is weighted by the mean gradient of its channels; the positive parts are added.
bool explainer_heatmap(Explainer *explainer, const char *path, DetectOptions pass, Heatmap *heatmap,
                       Error *error);

// Inside a Model, for the code in model/ that makes, stores and runs one.
#pragma once

#include "formats/safetensors.h"
#include "image/fingerprint.h"
#include "model/graph/quantise.h"
#include "model/model.h"
#include "model/nets/agyolo.h"
#include "model/trained_scale.h"

enum { MAX_CLASSES = 1000, MAX_SIZE = 8192, MAX_TILE = 2048 };

// How photos are shown to the network.
typedef struct {
    int size; // a photo's longer side is scaled to this
    int tile; // the network sees at most this much of each side at a time; at most `size`
} PhotoScale;

// A size or tile of 0 is the usual one.
static inline PhotoScale photo_scale_or(int size, int tile, PhotoScale usual)
{
    return (PhotoScale){size ? size : usual.size, tile ? tile : usual.tile};
}

struct Model {
    Architecture architecture;
    NetworkSpec spec; // points at `architecture`
    char **classes;
    PhotoScale scale;
    TrainedScale trained; // zeros in format 1: read it with model_trained_scale()
    bool for_any_photos;  // the scale says nothing of the photos that it will meet; not in the file
    double threshold;
    GArray *trained_on;   // of uint64_t, sorted, each once
    GArray *fingerprints; // of those photos, as far as they are known; sorted by hash, each once
    float *values;        // a flat buffer in the layout of agyolo_params()
    ChannelRange *ranges; // for int8 with these values; NULL until model_calibrate()
    // Of val mAP50:95 in int8, from FEWEST_WEIGHT_BITS up; NaN where it was not measured.
    double int8_losses[WEIGHT_BIT_CHOICES];
};

// int8 is the default where it loses less than this.
#define INT8_ALLOWED_LOSS 0.005

// With standard anchors, no scale and no values yet.
Model *model_new(const Architecture *architecture, const char *const *classes);

void model_forget_ranges(Model *model);

void model_add_trained_on(Model *model, const uint64_t *hashes, size_t count);
// The fingerprints need not be aligned.
void model_add_fingerprints(Model *model, const void *fingerprints, size_t count);

// Whether cit wrote this file.
bool is_model_file(const Safetensors *file);
Model *model_read(const Safetensors *file, const char *path, Error *error);
// Adds the model to a writer that is still empty.
void model_add_to(const Model *model, SafetensorsWriter *writer);

// One parameter between a flat buffer and a file, in which its name follows `prefix`.
bool param_read(const Safetensors *file, const char *prefix, const Param *param, float *values,
                Error *error);
// All of a network's.
bool params_read(const Safetensors *file, const char *prefix, const Graph *graph, float *values,
                 Error *error);
void params_add_to(SafetensorsWriter *writer, const char *prefix, const Graph *graph,
                   const float *values);

// A network's ranges for int8. The caller frees those that are read.
ChannelRange *ranges_read(const Safetensors *file, const Graph *graph, Error *error);
void ranges_add_to(SafetensorsWriter *writer, const Graph *graph, const ChannelRange *ranges);

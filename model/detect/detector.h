// Runs a model on photos.
#pragma once

#include "model/detect/source.h"
#include "model/device.h"
#include "model/model.h"
#include "model/sample.h"

typedef struct Detector Detector;

typedef enum {
    // Every box down to a score of 0.001, under each class that it may be: what AP needs.
    DETECT_FOR_SCORING,
    // Boxes from `threshold` up, each fruit once, under its best class.
    DETECT_FOR_COUNTING,
} DetectPurpose;

// A tiling is one of these, or the side of a tile in the photo's own pixels.
enum {
    TILING_FIXED = 0, // one pass, at the size and in the tiles of the options or else of the model
    TILING_AUTO = -1, // at the sizes that show each photo's fruit best
    TILING_NONE = -2, // whole, in one pass
};

enum { SMALLEST_TILING = 64 };

typedef struct {
    DetectPurpose purpose;
    double threshold;
    int size, tile;      // unless 0, these take the place of the model's PhotoScale
    bool allow_overflow; // scores that are not numbers count as no fruit, instead of failing
    int tiling;
    // Test-time augmentation: the best pass is averaged with a mirrored and a larger one.
    bool thorough;
    const Progress *progress; // only to be cancelled; may be NULL
    int most_refined; // unless 0, no pass is made above this size only because the fruit look small
} DetectOptions;

typedef struct {
    bool ok;     // false: the photo could not be read
    Error error; // why
    int width, height;
    Detections found; // best first
    int size, tile;   // of the pass that found most of them, as in DetectOptions
    int largest_size; // of the passes that gave any
} PhotoResult;

// Receives each photo's result on the caller's thread, and takes `result->found`. Photos that need
// more passes come later than the others.
typedef void (*PhotoResultSink)(int index, PhotoResult *result, void *context);

// What a detector would compute in: "int8", "bf16", "fp16" or "fp32".
const char *detector_precision(const Device *device, const Model *model);

// The detector borrows the device and copies what it needs of the model. In int8, for a model with
// no ranges, it measures them on the photos of its first run.
Detector *detector_new(Device *device, const Model *model, Error *error);
void detector_free(Detector *detector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Detector, detector_free)

// Takes the values of a model that is otherwise the same, which is cheaper than starting anew.
// With `trained`, it takes them from there, as detection_weights_follow() does.
bool detector_refresh(Detector *detector, const Model *model, const Weights *trained, Error *error);

// The time so far spent on compiling the network for each shape of photo met.
double detector_setup_seconds(const Detector *detector);

// How many photos of this size are decoded together: some for each core, as far as memory goes.
int detector_photos_at_once(int size, int cores, size_t free_bytes);

// Fails only if the device, the network, the measuring of ranges or the tiling does; an unreadable
// photo goes to `sink` like any other.
bool detector_run_on(Detector *detector, PhotoSource source, DetectOptions options,
                     PhotoResultSink sink, void *context, Error *error);
// The same on files.
bool detector_run(Detector *detector, const char *const *paths, int count, DetectOptions options,
                  PhotoResultSink sink, void *context, Error *error);

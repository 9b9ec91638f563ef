// The engines that cuDNN offers for a convolution, and execution plans made from them.
#pragma once

#include "cuda/convolution.h"

// What to plan for: a card that is present, or with no handle one that is only described.
typedef struct {
    cudnnHandle_t handle;
    Descriptor description;
} Card;

typedef struct {
    Descriptors *graph; // of the operation graph and the configuration
    Descriptor configuration;
    Way way;
    int number;       // cuDNN's for the engine, which it may offer with several settings
    bool is_fallback; // slow, and only for when nothing else runs
    bool compiles;    // building it takes a second or so, and the driver
} Offer;

// An array of Offer, cuDNN's best guess first. It holds only engines whose results are repeatable
// and as exact as the type allows, and may be empty.
GArray *engine_offers(const Card *card, const Convolution *conv, Way way, Error *error);

typedef struct {
    Descriptors *graph, *own;
    Descriptor plan;
    Way way;
    size_t workspace_bytes;
} Engine;

// An offer may well fail to build; the next one is then worth trying.
Engine *engine_build(const Card *card, const Offer *offer, Error *error);
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

// The engine with its compiled code, for the same card and version of cuDNN to load.
GBytes *engine_save(const Engine *engine, Error *error);
Engine *engine_load(const Card *card, GBytes *saved, Error *error);

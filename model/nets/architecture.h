// The shapes of AG-YOLO.
#pragma once

#include <stdbool.h>

enum { STEM_LAYERS = 4, STAGES = 4 };

// Photos go in with sides that are multiples of this: the coarsest level's stride.
enum { SIDE_MULTIPLE = 32 };

typedef struct {
    int channels, kernel, stride; // no channels: the stem has ended
} StemLayer;

// `repeats` times: `convolution_blocks` NCBs, then an NTB if `transformer_channels` is not 0.
typedef struct {
    int repeats, convolution_blocks, convolution_channels, transformer_channels;
    int key_pool; // tokens that the NTB averages into one key
} Stage;

typedef struct {
    const char *name;
    StemLayer stem[STEM_LAYERS];
    Stage stages[STAGES];
    int expansion;   // of an NCB's MLP
    float drop_rate; // of the last block's branches; it rises to this from 0
    int neck[3];     // channels at strides 8, 16 and 32
    bool anchor_free;
    int head_channels; // of a 3 x 3 convolution before each level's predictions; 0 for none
    // The paper's ablations.
    int darknet_channels; // if not 0, a CSPDarknet that starts this wide takes Next-ViT's place
    bool no_gcfm;
} Architecture;

// NULL if there is none of this name.
const Architecture *architecture_named(const char *name);

// Gives it the CSPDarknet that goes with its neck.
void architecture_use_darknet(Architecture *architecture);

// Whether a network can be built from it, as one read from a file may not be.
bool architecture_is_sound(const Architecture *architecture);

// The side in pixels to which larger fruit are shrunk for this network.
int architecture_fruit_side(const Architecture *architecture);

// A network's parameters: their names, shapes and places in one flat fp32 buffer.
#pragma once

#include "base/random.h"

#include <stdbool.h>
#include <stddef.h>

// The flat buffer holds the kinds one after another, in this order.
typedef enum {
    PARAM_WEIGHT,    // the only kind with weight decay
    PARAM_GAIN,      // a norm's gamma
    PARAM_BIAS,      // a convolution's bias or a norm's beta
    PARAM_STATISTIC, // a norm's running mean or variance; not trained
    PARAM_KINDS,
} ParamKind;

typedef enum { INIT_CONSTANT, INIT_NORMAL, INIT_UNIFORM } InitKind;

typedef struct {
    InitKind kind;
    float value; // the constant, the standard deviation or the bound
} Init;

enum { NO_PARAM = -1 };

// In memory a weight is [padded out][kernel][kernel][in], with zeros wherever it is padded.
// In a file it is [out][in][kernel][kernel], as PyTorch has it. Other kinds have in = kernel = 1.
typedef struct {
    char *name; // NULL for a bias that only folding fills: never trained or stored
    ParamKind kind;
    int rank; // in a file: 1, 2 or 4
    int out, in, kernel;
    int tap_stride, row_stride; // floats from one kernel position, or one output, to the next
    size_t offset;              // floats into the flat buffer, once laid out
    Init init;
} Param;

// Where each kind ends in the flat buffer. The same for every graph of one network.
typedef struct {
    size_t end[PARAM_KINDS];
} Layout;

static inline size_t layout_floats(const Layout *layout)
{
    return layout->end[PARAM_KINDS - 1];
}

// Floats in memory, and in a file.
size_t param_floats(const Param *param);
size_t param_stored_floats(const Param *param);

// Where the file's `index`th float lies in the flat buffer.
size_t param_locate(const Param *param, size_t index);

// Between a file's order, in bytes that may be unaligned, and the flat buffer.
void param_from_stored(const Param *param, const void *stored, float *values);
void param_to_stored(const Param *param, const float *values, void *stored);

bool all_finite(const float *values, size_t count);

// Sets each offset.
Layout params_lay_out(Param *params, int count);

// Gives the parameter its first values in a flat buffer that started as zeros.
void param_initialise(const Param *param, Random *random, float *values);

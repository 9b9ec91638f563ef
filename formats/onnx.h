// Writes ONNX models, in operator set 13. Values are known by name; the writer owns every name.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct Onnx Onnx;

// With the numbers that ONNX gives them.
typedef enum { ONNX_FLOAT = 1, ONNX_UINT8 = 2, ONNX_INT64 = 7, ONNX_BOOL = 9 } OnnxType;

typedef struct {
    const int64_t *items;
    int count;
} Ints;

#define INTS(...) ((Ints){(int64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((int64_t[]){__VA_ARGS__}))})
#define NO_INTS ((Ints){0})

Onnx *onnx_new(const char *name);
void onnx_free(Onnx *onnx);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Onnx, onnx_free)

// `shape` lists the sides, each a number or a name, as in "height,width,3".
const char *onnx_input(Onnx *onnx, const char *name, OnnxType type, const char *shape,
                       const char *meaning);
// Gives `value` a name of its own, and makes it an output.
void onnx_output(Onnx *onnx, const char *value, const char *name, OnnxType type, const char *shape,
                 const char *meaning);
void onnx_metadata(Onnx *onnx, const char *key, const char *text);

// Constants, which are copied. With no `name`, one is made up.
const char *onnx_floats(Onnx *onnx, const char *name, Ints shape, const float *values);
const char *onnx_float(Onnx *onnx, float value);
const char *onnx_integers(Onnx *onnx, Ints shape, const int64_t *values);
#define onnx_list(onnx, ...)                                                                       \
    onnx_integers(onnx, INTS(INTS(__VA_ARGS__).count), INTS(__VA_ARGS__).items)

// Appends a node and returns its one output. The inputs end at the first NULL; "" skips one.
const char *onnx_add_node(Onnx *onnx, const char *op, const char *const *inputs);
#define onnx_node(onnx, op, ...) onnx_add_node(onnx, op, (const char *[]){__VA_ARGS__, NULL})

// A graph for a Loop, which `outer` owns and whose values it can read. A file has one at most.
Onnx *onnx_body_new(Onnx *outer, const char *name);
// Appends the Loop over that graph, which is complete. It returns the last value of the first of
// the variables that the loop carries.
const char *onnx_add_loop(Onnx *onnx, const char *const *inputs);

// Attributes of the newest node.
void onnx_set_int(Onnx *onnx, const char *name, int64_t value);
void onnx_set_ints(Onnx *onnx, const char *name, Ints values);
void onnx_set_text(Onnx *onnx, const char *name, const char *text);

// Replaces no file but one that this function wrote and that nothing has changed since.
bool onnx_save(const Onnx *onnx, const char *path, Error *error);

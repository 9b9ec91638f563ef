// The safetensors format: a JSON header, then raw little-endian tensors.
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { SAFETENSOR_MAX_RANK = 4 };

typedef enum { SAFETENSOR_F32, SAFETENSOR_I64, SAFETENSOR_U8 } SafetensorType;

typedef struct {
    SafetensorType type;
    int rank;
    int64_t shape[SAFETENSOR_MAX_RANK];
} SafetensorShape;

typedef struct Safetensors Safetensors;

Safetensors *safetensors_open(const char *path, Error *error);
// From a file's bytes, of which it keeps a reference. Errors call it `name`.
Safetensors *safetensors_open_bytes(GBytes *bytes, const char *name, Error *error);
void safetensors_close(Safetensors *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Safetensors, safetensors_close)

// NULL if the file has no such key. The file owns what these return.
const char *safetensors_metadata(const Safetensors *file, const char *key);
bool safetensors_has(const Safetensors *file, const char *name);
size_t safetensors_data_bytes(const Safetensors *file);

// The tensor's bytes, which may be unaligned. It must have this type and shape, except that a
// length of -1 stands for any, and is filled in.
const void *safetensors_get(const Safetensors *file, const char *name, SafetensorShape *shape,
                            Error *error);

typedef struct SafetensorsWriter SafetensorsWriter;

SafetensorsWriter *safetensors_writer_new(void);
void safetensors_writer_free(SafetensorsWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SafetensorsWriter, safetensors_writer_free)

void safetensors_set_metadata(SafetensorsWriter *writer, const char *key, const char *value);
// Room for the tensor, to be filled before the next call. Add wider types first: that aligns all.
void *safetensors_add(SafetensorsWriter *writer, const char *name, SafetensorShape shape);
// Replaces the file atomically. The writer is then spent.
bool safetensors_write(SafetensorsWriter *writer, const char *path, Error *error);

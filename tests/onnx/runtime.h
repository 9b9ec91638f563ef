// A slow ONNX runtime, written from the operators' specification, for those that cit writes.
#pragma once

#include <glib.h>
#include <onnx.pb-c.h>
#include <stdbool.h>

enum { MAX_RANK = 6 };

typedef struct {
    int rank;
    int64_t sides[MAX_RANK];
    bool integral;
    size_t count;
    double items[];
} Array;

// Zeros, for g_free.
Array *array_new(int rank, const int64_t *sides);

// The result of one node, for g_free. Inputs that the node leaves out are NULL.
Array *run_node(const Onnx__NodeProto *node, const Array *const *in);

// Every value of the file's graph, by name. It takes `input`.
GHashTable *run_file(const char *path, Array *input);

// Of the last Loop that was run.
extern int trips_run;

// The text of an entry in the file's metadata, for g_free.
char *file_metadata(const char *path, const char *key);

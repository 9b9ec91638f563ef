// A target takes any bytes, and aborts where cit breaks a promise. It runs in a folder of its own.
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    void (*run)(GBytes *input);
    void (*start)(void); // or NULL. It may put seeds in corpus/
} FuzzTarget;

void fuzz_voc(GBytes *input);
void fuzz_editor(GBytes *input);
void fuzz_yolo(GBytes *input);
void fuzz_names(GBytes *input);
void fuzz_coco(GBytes *input);
void fuzz_results(GBytes *input);
void fuzz_csv(GBytes *input);
void fuzz_exif(GBytes *input);
void fuzz_safetensors(GBytes *input);
void fuzz_weights(GBytes *input);
void fuzz_weights_start(void);
void fuzz_review(GBytes *input);
void fuzz_review_start(void);

// For readers that take a path. It lasts until the next call.
const char *fuzz_file(GBytes *input);

// Up to its first NUL. The caller frees it.
char *fuzz_text(GBytes *input);

// Passes on a function's status, having checked that a failure came with a message.
bool fuzz_succeeded(bool status, const Error *error);

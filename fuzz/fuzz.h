// A target takes any bytes, and aborts where cit breaks a promise. It runs in a folder of its own.
#pragma once

#include "db/db.h"

// TARGET(name, start) is the function fuzz_name. `start` runs once before it, and may put seeds in
// corpus/. rules.mk reads the names from here.
#define EACH_TARGET(TARGET)                                                                        \
    TARGET(voc, NULL)                                                                              \
    TARGET(editor, NULL)                                                                           \
    TARGET(yolo, NULL)                                                                             \
    TARGET(marker, NULL)                                                                           \
    TARGET(names, NULL)                                                                            \
    TARGET(coco, NULL)                                                                             \
    TARGET(labelme, NULL)                                                                          \
    TARGET(cvat, NULL)                                                                             \
    TARGET(boxes, NULL)                                                                            \
    TARGET(results, NULL)                                                                          \
    TARGET(predictions, NULL)                                                                      \
    TARGET(csv, NULL)                                                                              \
    TARGET(tags, start_dataset)                                                                    \
    TARGET(split, start_dataset)                                                                   \
    TARGET(written, NULL)                                                                          \
    TARGET(photo, NULL)                                                                            \
    TARGET(exif, NULL)                                                                             \
    TARGET(safetensors, NULL)                                                                      \
    TARGET(weights, start_weights)                                                                 \
    TARGET(checkpoint, start_weights)                                                              \
    TARGET(review, start_review)

#define DECLARE_TARGET(name, start) void fuzz_##name(GBytes *input);
EACH_TARGET(DECLARE_TARGET)

void start_dataset(void);
void start_weights(void);
void start_review(void);

// cit.db, which holds this many rendered scenes from photos/. The caller closes it.
Db *fuzz_scenes(int count);

// For readers that take a folder. Makes the folder too.
void fuzz_write(const char *folder, const char *name, GBytes *input);

// For readers that take a path. It lasts until the next call.
const char *fuzz_file(GBytes *input);

// Up to its first NUL. The caller frees it.
char *fuzz_text(GBytes *input);

// Passes on a function's status, having checked that a failure came with a message.
bool fuzz_succeeded(bool status, const Error *error);

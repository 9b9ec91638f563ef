// Writes label files as cit-prelabel does, and changes them as LabelImg does.
#pragma once

#include "tests/ingest/folder.h"

// For a photo of 160 x 120. `boxes` is as for write_voc_file.
void write_prelabel(const char *path, const char *model, const char *boxes);

// Enters that file in its folder's list, as cit-prelabel does and cit 0.1.0 did not.
void list_prelabel(const char *path);

typedef enum { SAVE_UNTOUCHED, SAVE_VERIFIED, SAVE_WITH_NEW_BOX } Save;

// Rebuilds the file from its classes and boxes alone.
void save_in_labelimg(const char *path, Save save);

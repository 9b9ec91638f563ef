// Changes the boxes of a VOC file and nothing else: unknown elements, attributes and comments stay.
#pragma once

#include "formats/read_labels.h"

// What of an object differs from its file.
enum { EDIT_CORNERS = 1, EDIT_DIFFICULT = 2, EDIT_CLASS_AND_SHARES = 4 };

typedef struct {
    LabelBox box; // in the file's frame. Its `place` names the object that it was; -1 adds one
    int changes;  // EDIT_ bits
} ObjectEdit;

// Borrows everything.
typedef struct {
    const char *photo_path;
    int width, height;         // of the picture, in the file's frame
    bool set_size;             // the file's own size is wrong
    const char *frame;         // "stored" or "upright", to be stated in a <frame>; or NULL
    const ObjectEdit *objects; // with rising places. The file's other objects are removed
    int object_count;
    bool verified;
} VocEdit;

// `file` is one that read_voc takes, or NULL for a new one. The result is UTF-8, which is all that
// LabelImg reads. The caller unrefs it.
GBytes *edit_voc(GBytes *file, const VocEdit *edit, Error *error);

// Changes the boxes of a VOC file, with their polygons, and nothing else: unknown elements,
// attributes, comments and line ends stay.
#pragma once

#include "formats/read_labels.h"

// What of an object is written anew. EDIT_FRACTION is shifted left by the fraction's kind. A name
// may carry fractions as its suffix, so it goes together with all that the object has.
enum { EDIT_CORNERS = 1, EDIT_DIFFICULT = 2, EDIT_NAME = 4, EDIT_UNSCORED = 8, EDIT_FRACTION = 16 };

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
    bool verified, in_progress;
} VocEdit;

// `file` is one that read_voc takes, or NULL for a new one. The result is UTF-8, and spells its
// boxes as LabelImg needs them. The caller unrefs it.
GBytes *edit_voc(GBytes *file, const VocEdit *edit, Error *error);

// The file as accepted, with nothing else changed; NULL if it is no XML. The caller unrefs it.
GBytes *verify_voc(GBytes *file);

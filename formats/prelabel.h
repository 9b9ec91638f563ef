// Tells a model's untouched boxes from a person's.
//
// A pre-label's XML holds <prelabel><model>NAME</model><boxes>DIGEST</boxes></prelabel>, where the
// digest is of the boxes as written. Changing a box's place, class or `difficult` voids it, and so
// does verified="yes". An editor therefore keeps the element as it is: it then shows that the
// labels began as a model's. LabelImg drops it, so boxes are also compared with earlier pre-labels,
// and the file has the marker again as an extended attribute, which a save in place leaves alone.
#pragma once

#include "formats/read_labels.h"

// A set of boxes has the sum of their keys as its digest, so their order is free.
uint64_t prelabel_box_key(const char *class_name, Box box, bool difficult);

// Sets or removes the file's extended attribute. A file system that has no such attributes goes
// without.
void prelabel_attach_marker(const char *file, const char *model, uint64_t digest);
void prelabel_detach_marker(const char *file);

// Gives labels that have no marker the one that their file has attached, if it is of these boxes.
void prelabel_recall_marker(const char *file, Labels *labels);

typedef struct {
    const char *model; // interned
    GArray *keys;      // of uint64_t: its boxes', rising
} Prelabel;

// An empty list of Prelabels that owns their keys.
GArray *prelabels_new(void);

typedef struct {
    Prelabel untouched; // zeros unless the labels are a pre-label still
    bool derived;       // they are one, or show signs of having been one
    GArray *strange;    // their keys, if there is no marker and `earlier` is empty; or NULL
} LabelOrigin;

// `labels` are as read from their file, for an upright photo of this size. `earlier` holds the
// photo's Prelabels, newest first, or is NULL if no photo has any. Safe to call from several
// threads.
LabelOrigin label_origin(const Labels *labels, int width, int height, const GArray *earlier);

void label_origin_clear(LabelOrigin *origin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabelOrigin, label_origin_clear)

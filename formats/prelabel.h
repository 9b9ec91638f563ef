// Whose labels these are: a model's, a person's unfinished ones, or ground truth.
//
// The states of a photo that can be read, and the steps between them:
//
//    unlabelled ---- a first box in cit-review ----> in-progress ---- accepted ----> labelled
//        |                                               ^                               ^
//   cit-prelabel                            a box changed in cit-review                  |
//        |                                               |                               |
//        +---------------> prelabelled ------------------+                               |
//                               +------- accepted, or a box changed in another tool -----+
//
// Accepted means verified="yes" in the file, which Space writes in LabelImg and in cit-review, or
// `cit-prelabel --accept`. Undoing a step leads back. Labelled photos stay so when corrected.
//
// Definition: the "digest" of some boxes is the sum of their prelabel_box_key, so it does not
// depend on their order or on the file's format. A "marker" is a digest with the name of the model
// that drew those boxes. formats/marker.h says where markers are kept.
//
// Invariants:
//
// (1) Only labelled photos are split, trained on or scored.
// (2) Labels are a pre-label if, and only if, they are not accepted and their digest is that of a
//     marker, or their file holds no marker and says that a detector drew every box. label_origin
//     is the one place that decides it.
// (3) Saving, copying, converting or exporting a file changes no digest. For that, every
//     pre-label that cit writes has corners that LabelImg keeps as they are.
// (4) An editor leaves a marker in its file. Once void, it shows that the labels began as a
//     model's.
// (5) Labels that are in progress stay so, through a change in any tool, until they are accepted
//     or are a pre-label again. Their file says so, and where a tool drops that, db/revisions.c
//     carries it over from the revision before.
// (6) A pre-label never hides a person's labels: see ingest/update_prelabels.c.
#pragma once

#include "formats/marker_list.h"
#include "formats/read_labels.h"

uint64_t prelabel_box_key(const char *class_name, Box box, bool difficult);

// The nearest box that LabelImg would save unchanged. It may have no area.
Box prelabel_round_box(Box box, int width, int height);

typedef struct {
    const char *model; // interned
    GArray *keys;      // of uint64_t: its boxes', rising
} Prelabel;

// An empty list of Prelabels that owns their keys.
GArray *prelabels_new(void);

// What is known of a label file, beside what it holds. Borrows everything.
typedef struct {
    const char *path;          // as stored
    int width, height;         // of its upright photo
    const MarkerIndex *listed; // or NULL
    const MarkerIndex *stored; // of every pre-label that the dataset has had; or NULL
    const GArray *earlier;     // the Prelabels that the photo has had, newest first; or NULL
} LabelContext;

typedef struct {
    Prelabel untouched; // zeros unless the labels are a pre-label still
    bool in_progress;   // their file, or a marker, says so
    bool marked;        // their file or a list has a marker for them
    bool derived;       // they are a pre-label, or show signs of having been one
    bool drawn_by_cit;  // and that was no other tool's, so they lie on the upright photo
} LabelOrigin;

// `labels` are as read from their file. Safe to call from several threads.
LabelOrigin label_origin(const Labels *labels, const LabelContext *context);

void label_origin_clear(LabelOrigin *origin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabelOrigin, label_origin_clear)

// What the page wants a photo's labels to be, and the XML that says so.
//
// A change holds every box, and names the file that editing began with as its base. Each save is
// made from that file afresh, so a box that is deleted and brought back keeps its unknown elements.
#pragma once

#include "annotate/review/label_state.h"
#include "formats/read_labels.h"

typedef struct {
    uint64_t version, base; // of the label state that it replaces; of the XML it is made from, or 0
    bool restore;           // everything was undone, so the base itself is put back
    bool replace;           // labels that cannot be read may be replaced
    const char *reviewer;   // borrowed
    Labels *labels; // upright; a box's `place` is its index on the base's label state, or -1
    GArray *shown;  // of int: each box's index on the label state that it replaces, or -1
} Change;

// Anything amiss is a usage error.
bool change_parse(const json_t *body, Change *change, Error *error);
void change_clear(Change *change);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)

// `base` is NULL for a new file. Fails unless cit would read the result as the change's boxes, of
// which a repeat counts once: `read_back` gets them, each with its index in the change as `place`.
// The caller frees both.
GBytes *change_to_xml(Db *db, const LabelState *state, const Change *change, GBytes *base,
                      Labels **read_back, Error *error);

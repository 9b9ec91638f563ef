// The list of markers in each folder where cit writes pre-labels: a JSON object, by the label
// file's stem. It outlasts what an editor drops, and goes along with any copy of the folder.
#pragma once

#include "formats/marker.h"

#define MARKER_EXTENSION "prelabel"
#define MARKER_LIST_NAME "cit." MARKER_EXTENSION

enum { MAX_MARKER_LIST_BYTES = 256 << 20 };

// The markers of any number of lists, to be found by their boxes.
typedef GHashTable MarkerIndex;
MarkerIndex *marker_index_new(void);

// Also takes the STEM.prelabel of cit 0.1.0, which holds one marker. The error does not name the
// file.
bool marker_index_add(MarkerIndex *index, const char *list_path, GBytes *list, Error *error);

// The model's name must be interned.
void marker_index_set(MarkerIndex *index, const char *label_file, Marker marker);

// The interned name of the model that drew the boxes of the label file at `path`, or NULL.
const char *marker_index_find(const MarkerIndex *index, const char *path, int box_count,
                              uint64_t digest);

// Entries for lists: from a list's path to its JSON object.
typedef GHashTable MarkerLists;
MarkerLists *marker_lists_new(void);

// A NULL marker takes the label file off its folder's list.
void marker_lists_set(MarkerLists *lists, const char *label_file, const Marker *marker);

// Appends a list's JSON object as the text of its file.
void marker_list_write(GString *out, json_t *list);

// Puts the entries into the lists on the disk. A list that is left empty is removed.
bool marker_lists_save(MarkerLists *lists, Error *error);

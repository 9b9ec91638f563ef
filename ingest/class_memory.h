// LabelImg writes classes.txt anew at each save, from the classes of that session, and leaves the
// older label files as they are. So a YOLO file that has not changed keeps the list that it had.
#pragma once

#include "ingest/update.h"

typedef struct {
    Update *update;
    GHashTable *saved_under; // from a ClassList's names to a bool: whether a file under it changed
} ClassMemory;

ClassMemory class_memory_new(Update *update);
void class_memory_clear(ClassMemory *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClassMemory, class_memory_clear)

// The photo's source, with its earlier list if the present one would change a box's class. A list
// whose classes were merely renamed is followed.
LabelSource class_memory_source(ClassMemory *memory, const Found *photo);

// Notes the list by which a YOLO source was read. `file` is NULL if it was not.
void class_memory_store(const ClassMemory *memory, int64_t photo_id, const LabelSource *source,
                        GBytes *file);

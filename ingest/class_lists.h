// The lists that name YOLO's class numbers, and how the label files under each one count.
#pragma once

#include "ingest/update.h"

typedef struct ClassLists ClassLists;

// Reads the scan's lists. `stems` holds the photos' pairing_stems.
ClassLists *class_lists_new(Update *update, GHashTable *stems);
void class_lists_free(ClassLists *lists);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClassLists, class_lists_free)

// For a YOLO file: the nearest list at or above it. The Update owns what it points to.
ClassList class_lists_nearest(const ClassLists *lists, const char *path);

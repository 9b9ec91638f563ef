// Which format a label file is in, where its extension leaves that open.
#pragma once

#include "ingest/file_kind.h"

#include <glib.h>

// In the order in which they win over each other.
typedef enum {
    LABELS_VOC,
    LABELS_YOLO,
    LABELS_COCO,
    LABELS_LABELME,
    LABELS_CVAT,
    LABELS_CSV,
} LabelFormat;
extern const char *const LABEL_FORMAT_NAMES[];

// Enough of a file to tell its format.
enum { LABEL_START_BYTES = 8192 };

// `start` holds the file's first bytes, or all of them; NULL if it cannot be read.
LabelFormat label_format_of(FileKind kind, GBytes *start);

// Whether such a file names its photos itself. The others are for the photo of their own name.
static inline bool label_format_lists_photos(LabelFormat format)
{
    return format == LABELS_COCO || format == LABELS_CVAT || format == LABELS_CSV;
}

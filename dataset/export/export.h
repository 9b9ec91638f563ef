// The dataset with its split, laid out as other tools read it.
#pragma once

#include "db/filter.h"

typedef enum { EXPORT_VOC, EXPORT_YOLO, EXPORT_COCO } ExportFormat;

// Photos that the split does not hold are exported as a part of their own.
enum { PART_UNSPLIT = PART_COUNT, EXPORT_PARTS };
extern const char *const EXPORT_PART_NAMES[];

typedef struct {
    ExportFormat format;
    const char *folder;
    PhotoFilter filter; // without states, it picks labelled photos
    int width, height;  // of every photo; or 0, and then
    int long_side;      // that of every photo, which keeps its shape; or 0
    int fold;           // this fold becomes val and the others train; or 0
} ExportRequest;

typedef struct {
    int photos[EXPORT_PARTS], boxes[EXPORT_PARTS];
} ExportSummary;

// Checks the request, then brings subsets and split up to date. Replaces an earlier export in the
// folder, and nothing else.
bool export_dataset(Db *db, const ExportRequest *request, ExportSummary *summary,
                    Progress *progress, Error *error);

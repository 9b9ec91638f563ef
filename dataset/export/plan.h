// What an export holds: each photo's name, part, size and boxes there.
#pragma once

#include "dataset/export/export.h"
#include "formats/write_labels.h"

typedef struct {
    const Photo *source;
    int part;
    const char *stem;       // no other photo of the export has it, in any letter case
    const char *label_path; // of its own label file, or NULL
    PhotoToWrite written;   // its path is relative to the export's folder
} ExportedPhoto;

typedef struct {
    ExportedPhoto *photos;
    int count;
    const char **classes; // the first `class_count` of the dataset's, and then IGNORE_CLASS
    int class_count;
    BoxToWrite *boxes;
    GStringChunk *strings;
} ExportPlan;

// `picked` holds Photo pointers. The caller clears the plan.
ExportPlan export_plan_make(const Split *split, const GPtrArray *picked,
                            const ExportRequest *request);
void export_plan_clear(ExportPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExportPlan, export_plan_clear)

// Whether the pixels must be turned or scaled, so that the file cannot simply be copied.
bool export_changes_pixels(const ExportedPhoto *photo);

// Writes an export's photos, labels and lists.
#pragma once

#include "dataset/export/plan.h"

// The hidden list by which a folder is known for an earlier export.
#define EXPORT_LIST_NAME ".cit-export"

bool export_write_files(const ExportPlan *plan, const ExportSummary *summary,
                        const ExportRequest *request, Progress *progress, Error *error);

// A folder that a command fills and may fill again. A hidden list of the files and their hashes
// tells cit's own files, which the next filling clears away, from everyone else's, which stay.
#pragma once

#include "base/error.h"

typedef struct OutputFolder OutputFolder;

// Readies `path` for the files `names` (char *, relative to it) and removes what `list_name` says
// was written there before. Touches nothing and fails if a file that cit did not write is in the
// way, or if somebody has changed one that it did.
OutputFolder *output_folder_open(const char *path, const char *list_name, const GPtrArray *names,
                                 Error *error);

// `name` must be one of the names given. Safe to call from several threads.
bool output_folder_write(OutputFolder *folder, const char *name, const void *bytes, size_t size,
                         Error *error);

void output_folder_close(OutputFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFolder, output_folder_close)

// Settings as a YAML file, with a line such as `lr: 0.001` for each.
#pragma once

#include "experiment/runs/settings.h"

// Any fault in the file is a usage error that names its line.
bool settings_read(const char *path, RunSettings *settings, Error *error);

// A file that reads back as these settings. The caller frees it.
char *settings_file_text(const RunSettings *settings);

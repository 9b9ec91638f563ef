// Tallies as `cit-count --json` prints them, one a line, and read back from a file of those.
#pragma once

#include "base/error.h"
#include "count/tally.h"
#include "formats/json_values.h"

// The one key of the line that follows the tallies where a harvest was asked for.
#define HARVEST_KEY "harvest"

json_t *tally_json(const Tally *tally);

// The line for an input that could not be read, so that later totals know that they lack it.
json_t *unread_json(const char *path);

// Whether the file looks like JSON, by its name or its start.
bool tallies_are_saved_in(const char *path);

// An array of Tally, which frees them. The error does not name the file.
GPtrArray *tallies_parse(GBytes *file, Error *error);
GPtrArray *tallies_read(const char *path, Error *error);

// Totals for other programs: a record for each row of a table, written as CSV or GeoJSON.
#pragma once

#include "base/progress.h"
#include "count/totals/totals.h"
#include "formats/json_values.h"

#include <stdio.h>

// An array of objects, which all have the same keys.
json_t *totals_records(const Totals *totals, TotalsBy by);

// The same for the plots given.
json_t *plot_records(const Totals *totals, const GPtrArray *plots);

// The key is `first` and `second` joined. NaN is null.
void record_put(json_t *record, const char *first, const char *second, double value, int decimals);

void records_print_csv(const json_t *records, FILE *to);

// Refuses a path that cannot be written, or holds anything but an earlier map of cit's.
bool geojson_check_path(const char *path, Error *error);

// A point for each record. One without a position has no geometry; if none has one, it refuses.
bool geojson_write(const json_t *records, const char *path, Progress *progress, Error *error);

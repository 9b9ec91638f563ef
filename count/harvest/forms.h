// A harvest for people, in a document, and for other programs, as records.
#pragma once

#include "count/harvest/harvest.h"
#include "formats/json_values.h"
#include "reports/document.h"

// The main figures, in large type. Only a page shows them.
void harvest_add_headlines(Document *document, const Harvest *harvest);

// The table of blocks, and below it how good the fit is and what to do next.
void harvest_add_table(Document *document, const Harvest *harvest);

// Sentences on what casts doubt on it, which that table ends with. The caller unrefs them.
GPtrArray *harvest_warnings(const Harvest *harvest);

// Hand counts against camera counts, with the lines.
void harvest_add_figure(Document *document, const Harvest *harvest);

// Adds the block's figures to its record, as totals_records() makes them by block.
void harvest_extend_records(const Harvest *harvest, json_t *blocks);

// The fit, the whole and each block.
json_t *harvest_json(const Harvest *harvest);

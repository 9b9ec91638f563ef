// Totals for people, as tables and sentences of a document.
#pragma once

#include "count/totals/totals.h"
#include "reports/document.h"

// Its scope says which model counted.
Document *totals_document(const Totals *totals, const char *title);

void totals_add_table(Document *document, const Totals *totals, TotalsBy by);

// The table of inputs, and those for the levels and classes that add anything up.
void totals_add_summary(Document *document, const Totals *totals);

// The tables of classes, blocks, rows and trees, as far as there are any.
void totals_add_every_level(Document *document, const Totals *totals);

// The spread of the diameters, and what a reader of the totals must know.
void totals_add_notes(Document *document, const Totals *totals);

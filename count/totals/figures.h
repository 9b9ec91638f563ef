// Totals as pictures: the map, and the fruit's diameters.
#pragma once

#include "count/totals/totals.h"
#include "reports/document.h"

// Adds those for which there is anything to draw. The map is by GPS, or else by row and tree.
void totals_add_figures(Document *document, const Totals *totals);

#include "reports/model_table.h"

#include "formats/text.h"
#include "reports/wording.h"

enum { START_ROOM = 36 };

static void add_known(Table *table, double value, int decimals)
{
    table_number(table, value > 0 ? value : NAN, decimals);
}

static void add_threshold(Table *table, Repeats repeats)
{
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < repeats.count; i++) {
        low = fmin(low, repeats.runs[i]->threshold);
        high = fmax(high, repeats.runs[i]->threshold);
    }
    if (low == high)
        table_format(table, "%.4g", low);
    else
        table_format(table, "%.2f-%.2f", low, high);
}

void add_model_table(Document *document, const NamedRepeats *models, int count)
{
    const Provenance *timed = NULL;
    bool any_weights = false;
    for (int i = 0; i < count; i++) {
        const Provenance *provenance = &models[i].repeats.runs[0]->provenance;
        any_weights |= provenance->cost.parameters > 0;
        timed = provenance->speed.photos ? provenance : timed;
    }
    const bool alone = count == 1;
    if (alone && !any_weights)
        return;
    Table *table = document_table(document, alone ? "The model" : "The models");
    table_columns(table, alone ? "network,start" : "run", ALIGN_LEFT);
    table_columns(table, "threshold,size (px),params (M),GFLOPs,weights (MB)", ALIGN_RIGHT);
    if (timed)
        table_column(table, "ms a photo", ALIGN_RIGHT);
    if (timed && !alone)
        table_column(table, "in", ALIGN_LEFT);
    for (int i = 0; i < count; i++) {
        const Provenance *provenance = &models[i].repeats.runs[0]->provenance;
        g_autofree char *start =
            provenance->start ? text_printable(provenance->start, START_ROOM) : NULL;
        table_text(table, alone ? provenance->network : models[i].name);
        if (alone)
            table_text(table, start);
        add_threshold(table, models[i].repeats);
        table_known(table, provenance->size);
        add_known(table, (double)provenance->cost.parameters / 1e6, 2);
        add_known(table, provenance->cost.flops / 1e9, 2);
        add_known(table, (double)provenance->cost.bytes / 1e6, 1);
        if (timed)
            add_known(table, 1000 * provenance->speed.seconds, 1);
        if (timed && !alone)
            table_text(table, provenance->speed.computed_in);
    }
    if (!any_weights)
        return;
    document_note(document,
                  "FLOPs: two for each multiply-add, in one pass over a square photo of that size. "
                  "Weights are in fp32.");
    if (timed)
        document_note(document, "Time: from file to boxes, after a warm-up, on %s%s%s.",
                      timed->speed.device, alone ? ", in " : "",
                      alone ? timed->speed.computed_in : "");
    else
        document_advice(document, "`--speed` adds the time for a photo.");
}

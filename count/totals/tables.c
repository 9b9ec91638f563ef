#include "count/totals/tables.h"

#include "base/words.h"

Document *totals_document(const Totals *totals, const char *title)
{
    const GPtrArray *inputs = totals->orchard->inputs;
    const Tally *first = ((const Input *)inputs->pdata[0])->tally;
    g_autoptr(GString) scope = g_string_new(NULL);
    Error unlike;
    if (!inputs_check_alike(inputs, &unlike)) {
        g_string_printf(scope, "These counts cannot be compared: %s", unlike.message);
        return document_new(title, scope->str);
    }
    if (first->weights)
        g_string_printf(
            scope, "The camera counts once each fruit that %s finds with a score of %.6g or more",
            first->weights, first->threshold);
    else
        g_string_assign(scope, "The camera counts each fruit once");
    if (first->method.near_row)
        g_string_append(scope, ", in the near row only");
    if (first->method.ground)
        g_string_append_printf(scope, ", above the lowest %.3g%% of the picture",
                               100 * first->method.ground);
    return document_new(title, scope->str);
}

static bool is_shown(const Orchard *orchard, Level level, Level deepest)
{
    return orchard->has[level] || level == deepest;
}

static void table_name_columns(Table *table, const Orchard *orchard, Level deepest)
{
    for (Level level = 0; level <= deepest; level++)
        if (is_shown(orchard, level, deepest))
            table_column(table, LEVEL_NAMES[level], ALIGN_LEFT);
}

static void table_names(Table *table, const Orchard *orchard, Level deepest,
                        char *const names[LEVELS])
{
    for (Level level = 0; level <= deepest; level++)
        if (is_shown(orchard, level, deepest))
            table_text(table, names[level]);
}

static void add_sum_columns(Table *table, const Totals *totals)
{
    const guint classes = totals->classes->len;
    table_column(table, classes > 1 ? "total" : "fruit", ALIGN_RIGHT);
    for (guint i = 0; classes > 1 && i < classes; i++)
        table_column(table, totals->classes->pdata[i], ALIGN_RIGHT);
    g_autofree char *title = g_strconcat("median ", totals->unit, NULL);
    if (totals->all.diameters->len)
        table_column(table, title, ALIGN_RIGHT);
}

static void add_sum(Table *table, const Totals *totals, const Sum *sum)
{
    table_number(table, sum->fruit, 0);
    for (guint i = 0; totals->classes->len > 1 && i < totals->classes->len; i++)
        table_format(table, "%.0f (%.0f%%)", sum->by_class[i],
                     100 * sum->by_class[i] / fmax(sum->fruit, 1));
    if (totals->all.diameters->len)
        table_number(table, sum_diameter(sum, 0.5), 1);
}

static void fill_inputs(Table *table, const Totals *totals)
{
    const Orchard *orchard = totals->orchard;
    table_column(table, "input", ALIGN_LEFT);
    for (Level level = 0; level < LEVELS; level++)
        if (orchard->has[level])
            table_column(table, LEVEL_NAMES[level], ALIGN_LEFT);
    table_column(table, "frames", ALIGN_RIGHT);
    add_sum_columns(table, totals);
    for (guint i = 0; i < orchard->inputs->len; i++) {
        Input *input = orchard->inputs->pdata[i];
        g_auto(Sum) sum = totals_sum(totals, &(GPtrArray){(void *[]){input}, 1});
        table_text(table, input->path);
        for (Level level = 0; level < LEVELS; level++)
            if (orchard->has[level])
                table_text(table, input->place.names[level]);
        table_number(table, sum.frames, 0);
        add_sum(table, totals, &sum);
    }
}

static void fill_plots(Table *table, const Totals *totals, Level level)
{
    const GPtrArray *plots = totals->orchard->plots[level];
    const bool by_hand = totals->has_harvest && level == LEVEL_TREE;
    const bool predicted = totals->has_harvest && level != LEVEL_BLOCK;
    table_name_columns(table, totals->orchard, level);
    table_column(table, "inputs", ALIGN_RIGHT);
    add_sum_columns(table, totals);
    if (by_hand)
        table_column(table, "hand count", ALIGN_RIGHT);
    if (predicted)
        table_column(table, "predicted", ALIGN_RIGHT);
    for (guint i = 0; i < plots->len; i++) {
        const Plot *plot = plots->pdata[i];
        g_auto(Sum) sum = totals_sum(totals, plot->inputs);
        table_names(table, totals->orchard, level, plot->names);
        table_number(table, sum.inputs, 0);
        add_sum(table, totals, &sum);
        if (by_hand)
            table_number(table, plot->hand_count, 0);
        if (predicted)
            table_number(table, plot->predicted, 0);
    }
}

static void fill_classes(Table *table, const Totals *totals)
{
    table_column(table, "class", ALIGN_LEFT);
    table_columns(table, "fruit,%", ALIGN_RIGHT);
    for (guint i = 0; i < totals->classes->len; i++) {
        table_text(table, totals->classes->pdata[i]);
        table_number(table, totals->all.by_class[i], 0);
        table_number(table, 100 * totals->all.by_class[i] / totals->all.fruit, 1);
    }
}

static void fill_diameters(Table *table, const Totals *totals)
{
    const Histogram bins = sum_histogram(&totals->all);
    table_column(table, totals->unit, ALIGN_LEFT);
    table_columns(table, "fruit,%", ALIGN_RIGHT);
    for (int i = 0; i < bins.count; i++) {
        table_format(table, "%g to %g", bins.first + i * bins.step,
                     bins.first + (i + 1) * bins.step);
        table_number(table, bins.fruit[i], 0);
        table_number(table, 100.0 * bins.fruit[i] / totals->all.diameters->len, 1);
    }
}

void totals_add_table(Document *document, const Totals *totals, TotalsBy by)
{
    g_autofree char *caption = g_strconcat("Camera counts by ", TOTALS_BY_NAMES[by], NULL);
    Table *table = document_table(document, caption);
    if (by == BY_INPUT)
        fill_inputs(table, totals);
    else if (by == BY_CLASS)
        fill_classes(table, totals);
    else if (by == BY_DIAMETER)
        fill_diameters(table, totals);
    else
        fill_plots(table, totals, (Level)by);
}

static bool adds_up(const Orchard *orchard, Level level)
{
    const GPtrArray *plots = orchard->plots[level];
    bool several = false;
    for (guint i = 0; i < plots->len; i++)
        several |= ((const Plot *)plots->pdata[i])->inputs->len > 1;
    return several && (plots->len > 1 || level == LEVEL_TREE);
}

static bool has_fractions(const Totals *totals)
{
    return totals->classes->len > 1 && totals->all.fruit;
}

void totals_add_summary(Document *document, const Totals *totals)
{
    totals_add_table(document, totals, BY_INPUT);
    for (int level = LEVEL_TREE; level >= 0; level--)
        if (adds_up(totals->orchard, (Level)level))
            totals_add_table(document, totals, (TotalsBy)level);
    if (has_fractions(totals) && totals->all.inputs > 1)
        totals_add_table(document, totals, BY_CLASS);
}

void totals_add_every_level(Document *document, const Totals *totals)
{
    if (has_fractions(totals))
        totals_add_table(document, totals, BY_CLASS);
    for (Level level = 0; level < LEVELS; level++)
        if (totals->orchard->plots[level]->len > (level == LEVEL_BLOCK))
            totals_add_table(document, totals, (TotalsBy)level);
}

void totals_add_notes(Document *document, const Totals *totals)
{
    const Orchard *orchard = totals->orchard;
    const Sum *all = &totals->all;
    int apart = 0;
    for (guint i = 0; i < orchard->plots[LEVEL_TREE]->len; i++)
        apart += ((const Plot *)orchard->plots[LEVEL_TREE]->pdata[i])->apart;
    if (orchard->inputs->len > 1)
        document_note(document, "The camera counted %.0f fruit in %s.", all->fruit,
                      counted(all->inputs, "input"));
    if (apart)
        document_note(document,
                      "That leaves out %s filmed apart, whose fruit are in the rows' videos too.",
                      counted(apart, "tree"));
    if (all->diameters->len)
        document_note(document,
                      "The median diameter of %u well-visible fruit is %.1f %s, and 80%% lie "
                      "between %.1f and %.1f.",
                      all->diameters->len, sum_diameter(all, 0.5), totals->unit,
                      sum_diameter(all, 0.1), sum_diameter(all, 0.9));
    for (guint i = 0; i < orchard->inputs->len; i++) {
        const Input *input = orchard->inputs->pdata[i];
        if (input->tally->damaged)
            document_note(document, "%s is damaged, so its count may be too low.", input->path);
    }
}

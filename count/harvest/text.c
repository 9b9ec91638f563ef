#include "formats/text.h"
#include "count/harvest/forms.h"

static const char *unit_of(const Harvest *harvest)
{
    return LEVEL_NAMES[harvest->survey->level];
}

static void add_headline(GString *markup, const char *label, double value, const char *suffix,
                         const char *detail)
{
    if (!isnan(value))
        text_append_markup(markup,
                           "<div><span>%s</span><strong>%.0f%s</strong><small>%s</small></div>\n",
                           label, value, suffix, detail);
}

static void add_amount_headline(GString *markup, const char *label, Amount amount,
                                const char *suffix)
{
    g_autofree char *detail =
        g_strdup_printf("95%% interval: %.0f to %.0f", amount.low, amount.high);
    add_headline(markup, label, amount.value, suffix, detail);
}

void harvest_add_headlines(Document *document, const Harvest *harvest)
{
    g_autoptr(GString) markup = g_string_new("<div class=\"headlines\">\n");
    g_autofree char *one = g_strconcat("for one ", unit_of(harvest), NULL);
    g_autofree char *now = g_strdup_printf("more %ss to count by hand", unit_of(harvest));
    g_autofree char *fruit =
        g_strdup_printf("Fruit of %.0f %ss", harvest->all.trees, unit_of(harvest));
    add_amount_headline(markup, fruit, harvest->all.fruit, "");
    add_amount_headline(markup, "Weight", harvest->all.kg, " kg");
    add_headline(markup, "Leave-one-out error", 100 * fit_summary(harvest->fit).left_out_fraction,
                 "%", one);
    add_headline(markup, "To halve the interval", harvest->all.more_to_halve, "", now);
    document_markup(document, g_string_append(markup, "</div>\n")->str);
}

static void add_amount(Table *table, Amount amount)
{
    table_number(table, amount.value, 0);
    if (isnan(amount.value))
        table_text(table, NULL);
    else
        table_format(table, "%.0f to %.0f", amount.low, amount.high);
}

static void add_yield(Table *table, const char *name, Yield yield, bool weighed)
{
    table_text(table, name);
    table_number(table, yield.trees, 0);
    table_number(table, yield.hand_counts, 0);
    table_number(table, yield.camera, 0);
    add_amount(table, yield.fruit);
    if (weighed)
        add_amount(table, yield.kg);
    table_number(table, yield.more_to_halve, 0);
}

static void add_fit_notes(Document *document, const Harvest *harvest)
{
    const FitSummary fit = fit_summary(harvest->fit);
    const char *unit = unit_of(harvest);
    const double intercept = fit_predict(harvest->fit, 0, (Stand){1, 0});
    g_autofree char *level =
        harvest->survey->line_count > 1
            ? g_strdup("+ a number for each block")
            : g_strdup_printf("%c %.1f", intercept < 0 ? '-' : '+', fabs(intercept));
    document_note(document, "The fit: hand count = %.2f x camera count %s (r = %.2f).", fit.slope,
                  level, fit.correlation);
    document_note(document, "Its leave-one-out error is %.1f fruit a %s, or %.1f%%.",
                  fit.left_out_error, unit, 100 * fit.left_out_fraction);
    const Yield all = harvest->all;
    if (!isnan(all.more_to_halve))
        document_note(document, "To halve the interval, count about %.0f more %s%s by hand.",
                      all.more_to_halve, unit, all.more_to_halve == 1 ? "" : "s");
    else if (all.fruit.high > all.fruit.low)
        document_note(document, "Hand counts alone cannot halve the interval: film more trees.");
}

GPtrArray *harvest_warnings(const Harvest *harvest)
{
    const Survey *survey = harvest->survey;
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < survey->block_count; i++) {
        g_autofree char *words = place_words(survey->blocks[i].plot->names);
        if (isnan(harvest->blocks[i].fruit.value))
            g_ptr_array_add(
                warnings,
                g_strdup_printf(
                    "Nothing was counted by hand in %s, so it has no harvest. Count there "
                    "too, or give --alike-blocks if it hides its fruit as the others do.",
                    words));
    }
    const Plot *gap = NULL;
    for (int i = 0; i < survey->block_count && !gap; i++)
        gap = survey->blocks[i].before_gap;
    if (gap) {
        g_autofree char *words = place_words(gap->names);
        g_ptr_array_add(
            warnings, g_strdup_printf("The numbers have a gap after %s. This harvest "
                                      "holds only what was filmed; for whole blocks, give --trees.",
                                      words));
    }
    bool apart = false;
    for (guint i = 0; i < survey->counted->len; i++)
        apart |= ((const Plot *)survey->counted->pdata[i])->apart;
    if (apart)
        g_ptr_array_add(
            warnings,
            g_strdup("This harvest is too low if the single trees' videos show their neighbours, "
                     "or are slower than the rows'. The interval does not allow for that."));
    if (harvest->outlier)
        g_ptr_array_add(warnings, harvest_outlier_words(harvest));
    if (harvest->unlike) {
        const SurveyedBlock *block = harvest->unlike;
        g_autofree char *words = place_words(block->plot->names);
        g_ptr_array_add(
            warnings,
            g_strdup_printf(
                "In %s the camera counted %.0f fruit a %s, which is unlike all "
                "that were counted by hand. Check the number of trees, and count typical ones too.",
                words, plot_fruit(block->plot) / block->filmed_trees, unit_of(harvest)));
    }
    if (harvest->beyond) {
        g_autofree char *words = place_words(harvest->beyond->names);
        g_ptr_array_add(warnings, g_strdup_printf("The load of %s is far above any that was "
                                                  "counted by hand. Count a heavy one too.",
                                                  words));
    }
    return warnings;
}

void harvest_add_table(Document *document, const Harvest *harvest)
{
    const Survey *survey = harvest->survey;
    const bool weighed = survey->options->grams.count;
    Table *table = document_table(document, "Harvest by block");
    table_column(table, "block", ALIGN_LEFT);
    table_column(table, survey->level == LEVEL_TREE ? "trees" : "rows", ALIGN_RIGHT);
    table_columns(table, "by hand,camera,fruit,95% interval", ALIGN_RIGHT);
    if (weighed)
        table_columns(table, "kg,95% interval", ALIGN_RIGHT);
    table_column(table, "more to halve", ALIGN_RIGHT);
    for (int i = 0; i < survey->block_count; i++)
        add_yield(table, survey->blocks[i].plot->names[LEVEL_BLOCK], harvest->blocks[i], weighed);
    if (survey->block_count > 1) {
        table_gap(table);
        add_yield(table, "all", harvest->all, weighed);
    }
    add_fit_notes(document, harvest);
    document_note(document, weighed ? "The weight's interval takes the mean fruit mass as exact."
                                    : "For the weight, give --fruit-mass GRAMS.");
    g_autoptr(GPtrArray) warnings = harvest_warnings(harvest);
    for (guint i = 0; i < warnings->len; i++)
        document_text(document, "%s", (const char *)warnings->pdata[i]);
}

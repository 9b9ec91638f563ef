// A comparison's tables and charts.
#include "reports/charts.h"
#include "reports/comparison.h"
#include "reports/text.h"
#include "reports/wording.h"

enum { NAME_ROOM = 18, MOST_GRID_COLUMNS = 10 };

static const Evaluation *evaluation_at(const Comparison *comparison, int index)
{
    return ((const Report *)comparison->reports->pdata[index])->evaluation;
}

static bool has_repeats(const Comparison *comparison)
{
    return (int)comparison->reports->len > comparison->contender_count;
}

static void add_mean(Table *table, const Standing *standing, Measure measure)
{
    if (isnan(standing->spread[measure]))
        table_percent(table, standing->mean[measure]);
    else
        table_format(table, "%.1f±%.1f", 100 * standing->mean[measure],
                     100 * standing->spread[measure]);
}

static void add_introduction(const Comparison *comparison, Document *document)
{
    const ReportRow *all = standing_at(comparison, 0, 0)->row;
    document_text(document, "Every run is scored on the same %d photos, with %d fruit%s.",
                  all->photos, all->scores.fruit,
                  too_small(all->photos) ? ": too few to support a conclusion" : "");
    const Evaluation *first = evaluation_at(comparison, 0);
    bool alike = true;
    for (guint i = 0; i < comparison->reports->len; i++)
        alike &= evaluation_at(comparison, (int)i)->threshold_source == first->threshold_source;
    document_text(document, "P and R are at IoU 0.5 and each run's threshold (%s).",
                  threshold_reason(alike ? first->threshold_source : THRESHOLD_FROM_VAL));
    for (guint i = 0; i < comparison->reports->len; i++) {
        const Evaluation *evaluation = evaluation_at(comparison, (int)i);
        g_autofree char *prefix = g_strconcat(evaluation->run->name, ". ", NULL);
        if (!alike && evaluation->threshold_source == THRESHOLD_DEFAULT)
            document_text(document, "%sIts threshold is %g, %s.", prefix, evaluation->threshold,
                          threshold_reason(THRESHOLD_DEFAULT));
        if (!evaluation->run->finished)
            document_text(document, "%sIts training is unfinished.", prefix);
        add_photos_needing_care(document, evaluation, prefix);
    }
}

static void add_overall(const Comparison *comparison, Document *document)
{
    Table *table = document_table(document, "Scores on all photos");
    table_column(table, "run", ALIGN_LEFT);
    if (has_repeats(comparison))
        table_column(table, "n", ALIGN_RIGHT);
    table_columns(table, "P,R,mAP50,95% CI,mAP50:95,95% CI,AP-S,AP-M,AP-L", ALIGN_RIGHT);
    for (int i = 0; i < comparison->contender_count; i++) {
        const Standing *standing = standing_at(comparison, 0, i);
        table_text(table, standing->contender->name);
        if (has_repeats(comparison))
            table_number(table, standing->contender->count, 0);
        add_mean(table, standing, MEASURE_PRECISION);
        add_mean(table, standing, MEASURE_RECALL);
        for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
            add_mean(table, standing, (Measure)kind);
            table_interval(table, standing->interval[kind]);
        }
        for (Measure measure = MEASURE_AP_SMALL; measure < MEASURE_COUNT; measure++)
            table_percent(table, standing->mean[measure]);
    }
    if (has_repeats(comparison))
        document_note(document, "Mean ± standard deviation over n runs.");
    document_note(document, SIZE_NOTE);
    note_intervals(document);
}

// A matrix of contenders by slices, from `first` for as many as fit a line. Returns the next.
static int add_matrix(const Comparison *comparison, MapKind kind, int first, Document *document)
{
    g_autofree char *caption = g_strdup_printf("%s of each run, by slice", MAP_NAMES[kind]);
    Table *table = document_table(document, caption);
    table_column(table, "run", ALIGN_LEFT);
    const int narrowest = has_repeats(comparison) ? 10 : 6;
    int end = first;
    for (int width = NAME_ROOM; end < comparison->slice_count; end++) {
        g_autofree char *title =
            text_printable(standing_at(comparison, end, 0)->row->slice, 2 * NAME_ROOM);
        width += 2 + MAX(narrowest, text_width(title));
        if (width > LINE_WIDTH)
            break;
        table_column(table, title, ALIGN_RIGHT);
    }
    for (int i = 0; i < comparison->contender_count; i++) {
        table_text(table, comparison->contenders[i].name);
        for (int slice = first; slice < end; slice++)
            add_mean(table, standing_at(comparison, slice, i), (Measure)kind);
    }
    bool marked = false;
    table_gap(table);
    table_text(table, "photos");
    for (int slice = first; slice < end; slice++)
        marked |= table_photo_count(table, standing_at(comparison, slice, 0)->row->photos);
    table_text(table, "fruit");
    for (int slice = first; slice < end; slice++)
        table_number(table, standing_at(comparison, slice, 0)->row->scores.fruit, 0);
    note_too_small(document, marked);
    return end;
}

static const ReportBand *band_at(const Comparison *comparison, int report, guint band)
{
    return &g_array_index(((const Report *)comparison->reports->pdata[report])->bands, ReportBand,
                          band);
}

// The mean of a contender's runs, for the interval's ends too.
static ReportBand mean_band(const Comparison *comparison, const Contender *contender, guint band)
{
    ReportBand mean = *band_at(comparison, contender->first, band);
    mean.recall = 0;
    mean.recall_interval = (Interval){0, 0};
    for (int run = 0; run < contender->count; run++) {
        const ReportBand *one = band_at(comparison, contender->first + run, band);
        mean.recall += one->recall / contender->count;
        mean.recall_interval.low += one->recall_interval.low / contender->count;
        mean.recall_interval.high += one->recall_interval.high / contender->count;
    }
    return mean;
}

// Contenders by the bands of one share, which start at `first`. Returns where they end.
static guint add_bands(const Comparison *comparison, guint first, guint count, Document *document)
{
    const ShareKind kind = band_at(comparison, 0, first)->kind;
    g_autofree char *caption =
        g_strdup_printf("Recall of each run, by each fruit's %s", SHARE_NAMES[kind]);
    Table *table = document_table(document, caption);
    table_column(table, "run", ALIGN_LEFT);
    guint end = first;
    for (; end < count && band_at(comparison, 0, end)->kind == kind; end++)
        table_column(table, band_at(comparison, 0, end)->name, ALIGN_RIGHT);
    for (int i = 0; i < comparison->contender_count; i++) {
        const Contender *contender = &comparison->contenders[i];
        table_text(table, contender->name);
        for (guint band = first; band < end; band++)
            table_percent(table, mean_band(comparison, contender, band).recall);
        table_text(table, "  95% CI");
        for (guint band = first; band < end; band++)
            table_interval(table, mean_band(comparison, contender, band).recall_interval);
    }
    bool marked = false;
    table_gap(table);
    table_text(table, "photos");
    for (guint band = first; band < end; band++)
        marked |= table_photo_count(table, band_at(comparison, 0, band)->photos);
    table_text(table, "fruit");
    for (guint band = first; band < end; band++)
        table_number(table, band_at(comparison, 0, band)->fruit, 0);
    note_too_small(document, marked);
    return end;
}

static const char *verdict_of(const Difference *difference)
{
    static const char *const verdicts[] = {"neither", "mAP50", "mAP50:95", "both"};
    int real = 0;
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        real |= (difference->interval[kind].low > 0 || difference->interval[kind].high < 0) << kind;
    return isnan(difference->interval[MAP50].low) ? NULL : verdicts[real];
}

static char *pair_name(const Difference *difference, const char *joint)
{
    return g_strconcat(difference->of->contender->name, joint, difference->against->contender->name,
                       NULL);
}

static void add_difference(Table *table, const Difference *difference)
{
    g_autofree char *name = pair_name(difference, " minus ");
    table_text(table, name);
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        const Interval interval = difference->interval[kind];
        table_format(table, "%+.1f", 100 * difference->value[kind]);
        if (isnan(interval.low))
            table_text(table, NULL);
        else // rounded outwards
            table_format(table, "%+.1f to %+.1f", floor(1000 * interval.low) / 10,
                         ceil(1000 * interval.high) / 10);
    }
    table_text(table, verdict_of(difference));
}

static void add_differences(const Comparison *comparison, Document *document)
{
    Table *table = NULL;
    const Difference *all = (const Difference *)comparison->differences->data;
    const guint pairs = comparison->differences->len / comparison->slice_count;
    for (guint i = 0; i < comparison->differences->len; i++) {
        const ReportRow *row = all[i].of->row;
        if (row->scores.fruit == 0)
            continue;
        if (i % pairs == 0) {
            g_autofree char *caption = i ? g_strdup_printf("Differences in %s %s (%d photos)",
                                                           row->by, row->slice, row->photos)
                                         : g_strdup("Differences on all photos");
            table = document_table(document, caption);
            table_column(table, "runs", ALIGN_LEFT);
            table_columns(table, "mAP50,95% CI,mAP50:95,95% CI,real in", ALIGN_RIGHT);
        }
        add_difference(table, &all[i]);
        if (i + 1 == pairs)
            document_note(
                document,
                "Real: the interval leaves out 0, as 1 in 20 does by chance. It covers the "
                "choice of photos, the same for both runs, %s.",
                has_repeats(comparison)
                    ? "and the spread of those that were repeated"
                    : "but not the luck of one training, which `cit-study --seeds` measures");
    }
}

static void add_difference_chart(const Comparison *comparison, MapKind kind, Document *document)
{
    const int pairs = (int)comparison->differences->len / comparison->slice_count;
    g_autofree Estimate *estimates = g_new(Estimate, pairs);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < pairs; i++) {
        const Difference *one = &g_array_index(comparison->differences, Difference, i);
        g_ptr_array_add(names, pair_name(one, " − "));
        estimates[i] = (Estimate){names->pdata[i], one->value[kind], one->interval[kind],
                                  .colour = (int)(one->of - comparison->standings)};
    }
    g_autofree char *name = g_strconcat("differences-", MEASURE_KEYS[kind], NULL);
    g_autofree char *caption =
        g_strdup_printf("Differences in %s, with paired 95%% intervals", MAP_NAMES[kind]);
    document_figure(document, name, caption,
                    chart_estimates(estimates, pairs, MAP_NAMES[kind], true));
}

static void add_matrix_chart(const Comparison *comparison, const char *const *names, MapKind kind,
                             Document *document)
{
    const int rows = MIN(comparison->contender_count, MOST_CHART_ROWS);
    int slices[MOST_GRID_COLUMNS], columns = 0;
    const char *titles[MOST_GRID_COLUMNS];
    for (int slice = 0; slice < comparison->slice_count && columns < MOST_GRID_COLUMNS; slice++) {
        titles[columns] = standing_at(comparison, slice, 0)->row->slice;
        slices[columns] = slice;
        columns += standing_at(comparison, slice, 0)->row->scores.fruit > 0;
    }
    if (columns < 2)
        return;
    double values[MOST_CHART_ROWS * MOST_GRID_COLUMNS], shades[G_N_ELEMENTS(values)];
    for (int at = 0; at < rows * columns; at++) {
        shades[at] = standing_at(comparison, slices[at % columns], at / columns)->mean[kind];
        values[at] = 100 * shades[at];
    }
    g_autofree char *name = g_strconcat("matrix-", MEASURE_KEYS[kind], NULL);
    g_autofree char *caption = g_strdup_printf("%s of each run, by slice", MAP_NAMES[kind]);
    document_figure(
        document, name, caption,
        chart_grid(&(Grid){names, titles, rows, columns, "Run", "Scored on", values, shades, 1}));
}

static void add_charts(const Comparison *comparison, Document *document)
{
    const int count = comparison->contender_count;
    g_autofree const char **names = g_new0(const char *, count);
    g_autofree const ReportRow **rows = g_new0(const ReportRow *, count);
    g_autofree Estimate *estimates = g_new(Estimate, count);
    for (int i = 0; i < count; i++) {
        const Standing *standing = standing_at(comparison, 0, i);
        names[i] = standing->contender->name;
        rows[i] = standing->row;
        estimates[i] =
            (Estimate){names[i], standing->mean[MAP50], standing->interval[MAP50], .colour = i};
    }
    document_section(document, "Charts");
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        add_matrix_chart(comparison, names, kind, document);
    for (MapKind kind = 0; kind < MAP_KINDS && count > 1; kind++)
        add_difference_chart(comparison, kind, document);
    document_figure(document, "map50", "mAP50 of each run, with 95% intervals",
                    chart_estimates(estimates, count, "mAP50", false));
    document_figure(document, "pr-by-run",
                    has_repeats(comparison)
                        ? "Precision against recall at IoU 0.5, of each first run"
                        : "Precision against recall at IoU 0.5",
                    chart_curves(rows, names, count));
}

Document *comparison_document(const Comparison *comparison, const char *title, bool illustrated)
{
    Document *document = scored_document(title, evaluation_at(comparison, 0));
    add_introduction(comparison, document);
    document_section(document, "Scores");
    add_overall(comparison, document);
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        for (int slice = 1; slice < comparison->slice_count;)
            slice = add_matrix(comparison, kind, slice, document);
    const Report *first = comparison->reports->pdata[0];
    if (shows_subsets(first->rows))
        note_share_sources(document, first->evaluation);
    const guint bands = first->bands->len;
    for (guint band = 0; band < bands;)
        band = add_bands(comparison, band, bands, document);
    if (illustrated)
        add_charts(comparison, document);
    if (comparison->differences->len)
        document_section(document, "Differences");
    add_differences(comparison, document);
    return document;
}

// `against` is NULL for a contender's own scores.
static void add_csv_row(Table *table, const Comparison *comparison, const Standing *standing,
                        const char *against, Interval recall)
{
    const Report *report = comparison->reports->pdata[0];
    table_text(table, standing->contender->name);
    table_text(table, against);
    table_text(table, report_part_name(report));
    table_text(table, PROTOCOL_NAMES[report->evaluation->protocol]);
    table_text(table, standing->row->by);
    table_text(table, standing->row->slice);
    table_number(table, standing->contender->count, 0);
    table_number(table, standing->row->photos, 0);
    table_number(table, standing->row->scores.fruit, 0);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        table_number(table, standing->mean[measure], CSV_DECIMALS);
        table_number(table, standing->spread[measure], CSV_DECIMALS);
    }
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        table_number(table, standing->interval[kind].low, CSV_DECIMALS);
        table_number(table, standing->interval[kind].high, CSV_DECIMALS);
    }
    table_number(table, recall.low, CSV_DECIMALS);
    table_number(table, recall.high, CSV_DECIMALS);
    table_text(table, too_small(standing->row->photos) ? "true" : "false");
}

static void add_csv_band(Table *table, const Comparison *comparison, const Contender *contender,
                         guint index)
{
    const ReportBand band = mean_band(comparison, contender, index);
    g_autofree char *by = g_strconcat("fruit ", SHARE_NAMES[band.kind], NULL);
    const ReportRow row = {by, (char *)band.name, band.photos, .scores.fruit = band.fruit};
    Standing standing = {contender, &row, .interval = {{NAN, NAN}, {NAN, NAN}}};
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        standing.mean[measure] = standing.spread[measure] = NAN;
    standing.mean[MEASURE_RECALL] = band.recall;
    add_csv_row(table, comparison, &standing, NULL, band.recall_interval);
}

void comparison_print_csv(const Comparison *comparison, FILE *to)
{
    const Interval none = {NAN, NAN};
    g_autoptr(Table) table = table_new();
    table_columns(table, "run,against,split,protocol,by,slice", ALIGN_LEFT);
    table_columns(table, "runs,photos,fruit", ALIGN_RIGHT);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        g_autofree char *titles =
            g_strdup_printf("%s,%s_sd", MEASURE_KEYS[measure], MEASURE_KEYS[measure]);
        table_columns(table, titles, ALIGN_RIGHT);
    }
    table_columns(table, "map50_low,map50_high,map50_95_low,map50_95_high", ALIGN_RIGHT);
    table_columns(table, "recall_low,recall_high,too_small", ALIGN_RIGHT);
    for (int i = 0; i < comparison->slice_count * comparison->contender_count; i++)
        add_csv_row(table, comparison, &comparison->standings[i], NULL, none);
    for (guint band = 0; band < ((const Report *)comparison->reports->pdata[0])->bands->len; band++)
        for (int i = 0; i < comparison->contender_count; i++)
            add_csv_band(table, comparison, &comparison->contenders[i], band);
    for (guint i = 0; i < comparison->differences->len; i++) {
        const Difference *difference = &g_array_index(comparison->differences, Difference, i);
        Standing gap = *difference->of;
        for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
            gap.mean[measure] -= difference->against->mean[measure];
            gap.spread[measure] = NAN;
        }
        for (MapKind kind = 0; kind < MAP_KINDS; kind++)
            gap.interval[kind] = difference->interval[kind];
        add_csv_row(table, comparison, &gap, difference->against->contender->name, none);
    }
    table_print_csv(table, to);
}

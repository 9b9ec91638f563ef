// A report for the terminal, and as CSV.
#include "reports/report.h"
#include "reports/table.h"

enum { LINE_WIDTH = 100, CSV_DECIMALS = 8 };

static void add_columns(Table *table, Alignment alignment, const char *titles)
{
    g_auto(GStrv) each = g_strsplit(titles, ",", -1);
    for (int i = 0; each[i]; i++)
        table_column(table, each[i], alignment);
}

static void add_percent(Table *table, double share)
{
    table_number(table, 100 * share, 1);
}

// Rounded outwards, so that it never looks narrower than it is.
static void add_interval(Table *table, Interval interval)
{
    if (isnan(interval.low))
        table_text(table, NULL);
    else
        table_format(table, "%.0f-%.0f", floor(100 * interval.low),
                     fmin(ceil(100 * interval.high), 100));
}

// Returns whether it marked the count as too small.
static bool add_photo_count(Table *table, int photos)
{
    const bool marked = photos && too_small(photos);
    table_format(table, "%s%d", marked ? "* " : "", photos);
    return marked;
}

static bool print_rows(const Report *report, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_limit_width(table, LINE_WIDTH);
    table_column(table, "slice", ALIGN_LEFT);
    add_columns(table, ALIGN_RIGHT,
                report->has_intervals
                    ? "photos,fruit,P,R,mAP50,95% CI,mAP50:95,95% CI,AP-S,AP-M,AP-L"
                    : "photos,fruit,P,R,mAP50,mAP50:95,AP-S,AP-M,AP-L");
    bool marked = false;
    for (guint i = 0; i < report->rows->len; i++) {
        const ReportRow *row = &g_array_index(report->rows, ReportRow, i);
        if (i > 0 && !g_str_equal(row->by, row[-1].by))
            table_gap(table);
        table_text(table, row->slice);
        marked |= add_photo_count(table, row->photos);
        table_number(table, row->scores.fruit, 0);
        add_percent(table, row->scores.precision);
        add_percent(table, row->scores.recall);
        add_percent(table, row->scores.map50);
        if (report->has_intervals)
            add_interval(table, row->map50_interval);
        add_percent(table, row->scores.map50_95);
        if (report->has_intervals)
            add_interval(table, row->map50_95_interval);
        for (FruitSize size = SIZE_SMALL; size < SIZE_COUNT; size++)
            add_percent(table, row->scores.ap_by_size[size]);
    }
    table_print(table, to);
    return marked;
}

static bool print_bands(const Report *report, FILE *to)
{
    g_autoptr(Table) table = table_new();
    add_columns(table, ALIGN_LEFT, "each fruit's,share");
    add_columns(table, ALIGN_RIGHT, "photos,fruit,found,R,95% CI,given,estimated");
    bool marked = false, unknown_fruit = false;
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = &g_array_index(report->bands, ReportBand, i);
        const bool first = i == 0 || band->kind != band[-1].kind;
        const bool unknown = g_str_equal(band->name, "unknown");
        unknown_fruit |= unknown && band->fruit;
        if (first && i > 0)
            table_gap(table);
        table_text(table, first ? SHARE_NAMES[band->kind] : "");
        table_text(table, band->name);
        marked |= add_photo_count(table, band->photos);
        table_number(table, band->fruit, 0);
        table_number(table, band->found, 0);
        add_percent(table, band->recall);
        add_interval(table, band->recall_interval);
        table_number(table, unknown ? NAN : band->given, 0);
        table_number(table, unknown ? NAN : band->fruit - band->given, 0);
    }
    fputc('\n', to);
    table_print(table, to);
    if (unknown_fruit)
        fputs("\nShares that are unknown can be given with `cit-tag --from CSV`.", to);
    return marked;
}

static void print_count(FILE *to, const char *heading, int photos, const char *explanation)
{
    if (photos)
        fprintf(to, "%s: %d photo%s %s.\n", heading, photos, photos == 1 ? "" : "s", explanation);
}

static void print_heading(const Report *report, FILE *to)
{
    static const char *const reasons[] = {[THRESHOLD_FROM_VAL] = "the best F1 on val",
                                          [THRESHOLD_GIVEN] = "from --conf",
                                          [THRESHOLD_DEFAULT] = "the default, as val gives none"};
    const Evaluation *evaluation = report->evaluation;
    const Run *run = evaluation->run;
    fprintf(to, "Run %s", run->name);
    if (run->subset != SUBSET_NONE)
        fprintf(to, " (subset %s)", SUBSET_NAMES[run->subset]);
    fprintf(to, "%s on %s, by COCO's rules, in percent.\n",
            run->imported   ? " (imported)"
            : run->finished ? ""
                            : " (unfinished)",
            evaluation->part == PART_NONE ? "all labelled photos" : report_part_name(report));
    fprintf(to, "P and R are at IoU 0.5 and a score of %.12g or more (%s).\n",
            evaluation->threshold, reasons[evaluation->threshold_source]);
    print_count(to, "Left out", evaluation->leaked,
                "that the weights trained on, or with a copy in train; see cit-check");
    print_count(to, "Left out", evaluation->undetected, "for which this run has no detections");
    print_count(to, "Rescored", evaluation->relabelled,
                "relabelled since the run's detections were made");
    print_count(to, "Changed", evaluation->relabelled_in_training,
                "relabelled since the run trained or validated on them");
    fputc('\n', to);
}

void report_print(const Report *report, FILE *to)
{
    print_heading(report, to);
    bool marked = print_rows(report, to);
    if (report->bands->len)
        marked |= print_bands(report, to);
    fputs("\nAP-S, AP-M, AP-L: mAP50:95 for boxes up to 32x32 pixels, up to 96x96, and larger.\n",
          to);
    if (report->has_intervals)
        fprintf(to, "95%% CI: from %d resamples of the groups of photos; it needs %d groups.\n",
                RESAMPLE_COUNT, FEWEST_GROUPS);
    if (marked)
        fprintf(to, "* Under %d photos: too small to support a conclusion.\n", FEWEST_PHOTOS);
}

static void add_csv_row(Table *table, const Report *report, const ReportRow *row, Interval recall)
{
    const Scores *scores = &row->scores;
    const double figures[] = {scores->precision,
                              scores->recall,
                              recall.low,
                              recall.high,
                              scores->map50,
                              row->map50_interval.low,
                              row->map50_interval.high,
                              scores->map50_95,
                              row->map50_95_interval.low,
                              row->map50_95_interval.high,
                              scores->ap_by_size[SIZE_SMALL],
                              scores->ap_by_size[SIZE_MEDIUM],
                              scores->ap_by_size[SIZE_LARGE]};
    table_text(table, report->evaluation->run->name);
    table_text(table, report_part_name(report));
    table_text(table, row->by);
    table_text(table, row->slice);
    table_number(table, row->photos, 0);
    table_number(table, scores->fruit, 0);
    table_text(table, too_small(row->photos) ? "true" : "false");
    table_format(table, "%.12g", report->evaluation->threshold);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        table_number(table, figures[i], CSV_DECIMALS);
}

void report_print_csv(const Report *report, FILE *to)
{
    const Interval none = {NAN, NAN};
    g_autoptr(Table) table = table_new();
    add_columns(table, ALIGN_LEFT, "run,split,by,slice");
    add_columns(table, ALIGN_RIGHT,
                "photos,fruit,too_small,threshold,precision,recall,recall_low,recall_high,map50,"
                "map50_low,map50_high,map50_95,map50_95_low,map50_95_high,ap_small,ap_medium,"
                "ap_large");
    for (guint i = 0; i < report->rows->len; i++)
        add_csv_row(table, report, &g_array_index(report->rows, ReportRow, i), none);
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = &g_array_index(report->bands, ReportBand, i);
        g_autofree char *by = g_strconcat("fruit ", SHARE_NAMES[band->kind], NULL);
        const Scores scores = {band->fruit, NAN, band->recall, NAN, NAN, {NAN, NAN, NAN, NAN}};
        add_csv_row(table, report,
                    &(ReportRow){by, (char *)band->name, band->photos, scores, none, none},
                    band->recall_interval);
    }
    table_print_csv(table, to);
}

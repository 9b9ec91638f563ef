// A report as one table, for a spreadsheet.
#include "reports/report.h"
#include "reports/wording.h"

static const Scores NO_SCORES = {.fruit = 0,
                                 .precision = NAN,
                                 .recall = NAN,
                                 .map50 = NAN,
                                 .map50_95 = NAN,
                                 .ap_by_size = {NAN, NAN, NAN, NAN}};

static ReportRow band_as_row(const ReportBand *band, const char *by)
{
    ReportRow row = {.by = (char *)by,
                     .slice = (char *)band->name,
                     .photos = band->photos,
                     .scores = NO_SCORES,
                     .map50_interval = {NAN, NAN},
                     .map50_95_interval = {NAN, NAN}};
    row.scores.fruit = band->fruit;
    row.scores.recall = band->recall;
    return row;
}

static void add_row(Table *table, const Report *report, const ReportRow *row, Interval recall)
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
    table_truth(table, too_small(row->photos));
    table_format(table, "%.12g", report->evaluation->threshold);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        table_number(table, figures[i], CSV_DECIMALS);
    table_text(table, PROTOCOL_NAMES[report->evaluation->protocol]);
    table_number(table, row->grouped, 0);
    const Scores *apart = row->ungrouped ? &row->ungrouped->scores : &NO_SCORES;
    const double without[] = {apart->precision, apart->recall, apart->map50, apart->map50_95};
    for (size_t i = 0; i < G_N_ELEMENTS(without); i++)
        table_number(table, without[i], CSV_DECIMALS);
    table_known(table, matches_cap(report->evaluation->matches));
    table_truth(table, is_cut(report->evaluation));
}

void report_print_csv(const Report *report, FILE *to)
{
    const Interval none = {NAN, NAN};
    g_autoptr(Table) table = table_new();
    table_columns(table, "run,split,by,slice", ALIGN_LEFT);
    table_columns(table,
                  "photos,fruit,too_small,threshold,precision,recall,recall_low,recall_high,map50,"
                  "map50_low,map50_high,map50_95,map50_95_low,map50_95_high,ap_small,ap_medium,"
                  "ap_large,protocol,grouped_with_train,precision_ungrouped,recall_ungrouped,"
                  "map50_ungrouped,map50_95_ungrouped,cap,cut_short",
                  ALIGN_RIGHT);
    for (guint i = 0; i < report->rows->len; i++)
        add_row(table, report, &g_array_index(report->rows, ReportRow, i), none);
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = &g_array_index(report->bands, ReportBand, i);
        g_autofree char *by = g_strconcat("fruit ", FRACTION_NAMES[band->kind], NULL);
        ReportRow row = band_as_row(band, by);
        const ReportRow apart = band_as_row(ungrouped_band(report, i), by);
        row.grouped = row.photos - apart.photos;
        row.ungrouped = &apart;
        add_row(table, report, &row, band->recall_interval);
    }
    table_print_csv(table, to);
}

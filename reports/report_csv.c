// A report as one table, for a spreadsheet.
#include "reports/report.h"
#include "reports/wording.h"

static void add_numbers(Table *table, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_number(table, numbers[i], CSV_DECIMALS);
}

// Only a band has the last two.
static void add_row(Table *table, const Report *report, const ReportRow *row, Interval recall,
                    double normalised)
{
    const Scores *scores = &row->scores;
    const double figures[] = {scores->precision,
                              scores->recall,
                              recall.low,
                              recall.high,
                              scores->map50,
                              row->interval[MAP50].low,
                              row->interval[MAP50].high,
                              scores->map50_95,
                              row->interval[MAP50_95].low,
                              row->interval[MAP50_95].high,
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
    add_numbers(table, figures, G_N_ELEMENTS(figures));
    table_text(table, PROTOCOL_NAMES[report->evaluation->protocol]);
    table_number(table, row->grouped, 0);
    const Scores *apart = row->ungrouped ? &row->ungrouped->scores : &NO_SCORES;
    const double without[] = {apart->precision, apart->recall, apart->map50, apart->map50_95};
    add_numbers(table, without, G_N_ELEMENTS(without));
    table_known(table, matches_cap(report->evaluation->matches));
    table_truth(table, is_cut(report->evaluation));
    table_number(table, row->groups, 0);
    table_format(table, "%g", report->evaluation->iou);
    const double at_iou[] = {scores->f1, scores->map_at_iou, row->interval[MAP_AT_IOU].low,
                             row->interval[MAP_AT_IOU].high, normalised};
    add_numbers(table, at_iou, G_N_ELEMENTS(at_iou));
}

void report_print_csv(const Report *report, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_columns(table, "run,split,by,slice", ALIGN_LEFT);
    table_columns(table,
                  "photos,fruit,too_small,threshold,precision,recall,recall_low,recall_high,map50,"
                  "map50_low,map50_high,map50_95,map50_95_low,map50_95_high,ap_small,ap_medium,"
                  "ap_large,protocol,grouped_with_train,precision_ungrouped,recall_ungrouped,"
                  "map50_ungrouped,map50_95_ungrouped,cap,cut_short,groups,iou,f1,map_at_iou,"
                  "map_at_iou_low,map_at_iou_high,map_normalised",
                  ALIGN_RIGHT);
    for (guint i = 0; i < report->rows->len; i++)
        add_row(table, report, report_row(report, i), (Interval){NAN, NAN}, NAN);
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = report_band(report, i);
        add_row(table, report, &band->row, band->recall_interval, band->normalised_map);
    }
    table_print_csv(table, to);
}

// A report's charts.
#include "reports/bands.h"
#include "reports/charts.h"
#include "reports/wording.h"

static void add_row_chart(const Report *report, MapKind kind, Document *document)
{
    g_autoptr(GArray) estimates = g_array_new(FALSE, FALSE, sizeof(Estimate));
    const char *name = map_name(report->evaluation, kind);
    int colour = 0;
    for (guint i = 0; i < report->rows->len; i++) {
        const ReportRow *row = &g_array_index(report->rows, ReportRow, i);
        colour += i > 0 && !g_str_equal(row->by, row[-1].by);
        const Estimate estimate = {row->slice, scores_map(&row->scores, kind), row->interval[kind],
                                   colour, too_small(row->photos)};
        if (row->scores.fruit)
            g_array_append_val(estimates, estimate);
    }
    g_autofree char *caption =
        g_strdup_printf("%s of %s, with 95%% intervals", name,
                        estimates->len > MOST_CHART_ROWS ? "the first slices" : "each slice");
    document_figure(document, name, caption,
                    chart_estimates((Estimate *)estimates->data, (int)estimates->len, name, false));
}

// Of recall, or else of mAP.
static void add_band_chart(const Report *report, bool recall, Document *document)
{
    g_autoptr(GArray) estimates = g_array_new(FALSE, FALSE, sizeof(Estimate));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = report_band(report, i);
        const ReportRow *row = &band->row;
        g_ptr_array_add(names, g_strconcat(FRACTION_NAMES[band->kind], " ", row->slice, NULL));
        const Estimate estimate = {
            names->pdata[i], recall ? row->scores.recall : row->scores.map_at_iou,
            recall ? band->recall_interval : row->interval[MAP_AT_IOU],
            (const int[FRACTION_KINDS]){1, 5, 2}[band->kind], too_small(row->photos)};
        if (row->scores.fruit && band_is_shown(report, i))
            g_array_append_val(estimates, estimate);
    }
    const char *title = recall ? "Recall" : map_name(report->evaluation, MAP_AT_IOU);
    g_autofree char *name = g_strconcat(title, "-by-share", NULL);
    g_autofree char *caption =
        g_strconcat(title, " by how hidden each fruit is, with 95% intervals",
                    recall ? "" : "; a band with few fruit scores lower", NULL);
    if (estimates->len)
        document_figure(
            document, name, caption,
            chart_estimates((Estimate *)estimates->data, (int)estimates->len, title, false));
}

Figure *chart_curves(const ReportRow *const *rows, const char *const *names, int count)
{
    PlotPoint points[MOST_SERIES][RECALL_POINTS];
    Series series[MOST_SERIES];
    int drawn = 0;
    for (int row = 0; row < count && drawn < MOST_SERIES; row++) {
        if (!rows[row]->curve)
            continue;
        for (int i = 0; i < RECALL_POINTS; i++)
            points[drawn][i] = (PlotPoint){i, 100 * rows[row]->curve[i]};
        series[drawn] =
            (Series){names ? names[row] : rows[row]->slice, points[drawn], RECALL_POINTS};
        drawn++;
    }
    return chart_lines(series, drawn, "Recall", "Precision");
}

// A chart for each key, with the curve of all photos in each.
static void add_curves(const Report *report, Document *document)
{
    const ReportRow *rows = (const ReportRow *)report->rows->data;
    for (guint first = 1, end = 1; first < report->rows->len; first = end) {
        g_autoptr(GPtrArray) drawn = g_ptr_array_new();
        g_ptr_array_add(drawn, (ReportRow *)rows);
        for (; end < report->rows->len && g_str_equal(rows[end].by, rows[first].by); end++)
            if (rows[end].curve)
                g_ptr_array_add(drawn, (ReportRow *)&rows[end]);
        g_autofree char *name = g_strconcat("pr-by-", rows[first].by, NULL);
        g_autofree char *caption =
            g_strdup_printf("Precision against recall at IoU %g, by %s%s", report->evaluation->iou,
                            rows[first].by, drawn->len > MOST_SERIES ? " (the first slices)" : "");
        document_figure(
            document, name, caption,
            chart_curves((const ReportRow *const *)drawn->pdata, NULL, (int)drawn->len));
    }
}

static void add_training(const GArray *training, Document *document)
{
    enum { LOSSES = 3, SCORES = 2 };
    static const char *const names[] = {"box", "object", "class", "mAP50", "mAP50:95"};
    const int count = (int)training->len;
    g_autofree PlotPoint *points = g_new(PlotPoint, (size_t)(LOSSES + SCORES) * count);
    Series series[LOSSES + SCORES];
    for (int line = 0; line < LOSSES + SCORES; line++) {
        series[line] = (Series){names[line], points + line * count, count};
        for (int i = 0; i < count; i++) {
            const RunPoint at = g_array_index(training, RunPoint, i);
            const double values[] = {at.box_loss, at.object_loss, at.class_loss, 100 * at.map50,
                                     100 * at.map50_95};
            points[line * count + i] = (PlotPoint){at.epoch, values[line]};
        }
    }
    document_figure(document, "training-loss", "Loss in training",
                    chart_lines(series, LOSSES, "Epoch", "Loss"));
    if (!isnan(g_array_index(training, RunPoint, 0).map50))
        document_figure(document, "training-val", "Scores on val in training, by COCO's rules",
                        chart_lines(series + LOSSES, SCORES, "Epoch", "mAP"));
}

void report_add_figures(const Report *report, const GArray *training, Document *document)
{
    document_section(document, "Charts");
    const bool bands_first = bands_lead(report);
    if (!bands_first)
        add_row_chart(report, MAP_AT_IOU, document);
    add_band_chart(report, true, document);
    add_band_chart(report, false, document);
    if (bands_first)
        add_row_chart(report, MAP_AT_IOU, document);
    add_curves(report, document);
    if (training->len)
        add_training(training, document);
    add_row_chart(report, MAP50_95, document);
}

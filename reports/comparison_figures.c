// A comparison's charts.
#include "reports/charts.h"
#include "reports/comparison.h"
#include "reports/wording.h"

enum { MOST_GRID_COLUMNS = 10 };

static void add_difference_chart(const Comparison *comparison, MapKind kind, Document *document)
{
    const int pairs = pair_count(comparison);
    g_autofree Estimate *estimates = g_new(Estimate, pairs);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < pairs; i++) {
        const ScoreDifference *one = &g_array_index(comparison->differences, ScoreDifference, i);
        g_ptr_array_add(names, difference_name(one, " − "));
        estimates[i] = (Estimate){names->pdata[i], one->value[kind], one->interval[kind],
                                  .colour = (int)(one->of - comparison->group_scores)};
    }
    const char *title = map_name(comparison->evaluations->pdata[0], kind);
    g_autofree char *name = g_strconcat("differences-", title, NULL);
    g_autofree char *caption =
        g_strdup_printf("Differences in %s, with paired 95%% intervals", title);
    document_figure(document, name, caption, chart_estimates(estimates, pairs, title, true));
}

static void add_matrix_chart(const Comparison *comparison, const char *const *names, MapKind kind,
                             Document *document)
{
    const int rows = MIN(comparison->group_count, MOST_CHART_ROWS);
    int slices[MOST_GRID_COLUMNS], columns = 0;
    const char *titles[MOST_GRID_COLUMNS];
    for (int slice = 0; slice < comparison->slice_count && columns < MOST_GRID_COLUMNS; slice++) {
        titles[columns] = group_scores_at(comparison, slice, 0)->row->slice;
        slices[columns] = slice;
        columns += group_scores_at(comparison, slice, 0)->row->scores.fruit > 0;
    }
    if (columns < 2)
        return;
    double values[MOST_CHART_ROWS * MOST_GRID_COLUMNS], shades[G_N_ELEMENTS(values)];
    for (int at = 0; at < rows * columns; at++) {
        shades[at] = group_scores_at(comparison, slices[at % columns], at / columns)->mean[kind];
        values[at] = 100 * shades[at];
    }
    const char *title = map_name(comparison->evaluations->pdata[0], kind);
    g_autofree char *name = g_strconcat("matrix-", title, NULL);
    g_autofree char *caption = g_strdup_printf("%s of each run, by slice", title);
    document_figure(document, name, caption,
                    chart_grid(&(Grid){.row_names = names,
                                       .column_names = titles,
                                       .rows = rows,
                                       .columns = columns,
                                       .row_title = "Run",
                                       .column_title = "Scored on",
                                       .values = values,
                                       .shades = shades,
                                       .decimals = 1}));
}

void comparison_add_figures(const Comparison *comparison, Document *document)
{
    const int count = comparison->group_count;
    g_autofree const char **names = g_new0(const char *, count);
    g_autofree const ReportRow **rows = g_new0(const ReportRow *, count);
    g_autofree Estimate *estimates = g_new(Estimate, count);
    for (int i = 0; i < count; i++) {
        const GroupScores *group_scores = group_scores_at(comparison, 0, i);
        names[i] = group_scores->run_group->name;
        rows[i] = group_scores->row;
        estimates[i] = (Estimate){names[i], group_scores->mean[MAP_AT_IOU],
                                  group_scores->interval[MAP_AT_IOU], .colour = i};
    }
    document_section(document, "Charts");
    for (int i = 0; i < SHOWN_MAP_COUNT; i++)
        add_matrix_chart(comparison, names, SHOWN_MAPS[i], document);
    for (int i = 0; i < SHOWN_MAP_COUNT && count > 1; i++)
        add_difference_chart(comparison, SHOWN_MAPS[i], document);
    const Evaluation *first = comparison->evaluations->pdata[0];
    const char *title = map_name(first, MAP_AT_IOU);
    g_autofree char *of_maps = g_strconcat(title, " of each run, with 95% intervals", NULL);
    g_autofree char *of_curves =
        g_strdup_printf("Precision against recall at IoU %g%s", first->iou,
                        has_repeats(comparison) ? ", of each first run" : "");
    document_figure(document, title, of_maps, chart_estimates(estimates, count, title, false));
    document_figure(document, "pr-by-run", of_curves, chart_curves(rows, names, count));
}

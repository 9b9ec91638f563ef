#include "count/harvest/forms.h"
#include "reports/axis.h"

enum { LEFT = 58, TOP = 10, BOTTOM = 280, LEGEND = BOTTOM + 58, KEYS_A_ROW = 4, KEY_WIDTH = 112 };

// Neighbours get the colours that differ most.
static guint block_colour(int index)
{
    static const int order[MOST_SERIES] = {1, 2, 5, 6, 4, 3, 0, 7};
    return series_colour(order[index % MOST_SERIES]);
}

// The block's line, over the camera counts that it is used for.
static void line_ends(const Harvest *harvest, const SurveyedBlock *block, PlotPoint ends[2])
{
    ends[0].x = INFINITY;
    ends[1].x = 0;
    const GPtrArray *const lists[] = {block->filmed, block->counted};
    for (int list = 0; list < 2; list++)
        for (guint i = 0; i < lists[list]->len; i++) {
            const Plot *plot = lists[list]->pdata[i];
            const double camera = plot_fruit(plot) / survey_trees(harvest->survey, plot);
            ends[0].x = fmin(ends[0].x, camera);
            ends[1].x = fmax(ends[1].x, camera);
        }
    const double intercept = fit_predict(harvest->fit, block->line, (Stand){1, 0}),
                 slope = fit_summary(harvest->fit).slope;
    for (int end = 0; end < 2; end++) {
        ends[end].x = fmax(ends[end].x, -intercept / slope);
        ends[end].y = intercept + slope * ends[end].x;
    }
}

static void draw_block(Figure *figure, const Harvest *harvest, int index, Axis x, Axis y)
{
    const Survey *survey = harvest->survey;
    const SurveyedBlock *block = &survey->blocks[index];
    const guint colour = block_colour(index);
    PlotPoint ends[2];
    line_ends(harvest, block, ends);
    for (int end = 0; end < 2; end++)
        ends[end] = (PlotPoint){axis_place(x, ends[end].x), axis_place(y, ends[end].y)};
    if (!isnan(ends[0].y))
        figure_line(figure, ends, 2, survey->line_count > 1 ? colour : INK, 1.5);
    for (guint i = 0; i < block->counted->len; i++) {
        const Plot *plot = block->counted->pdata[i];
        figure_dot(figure,
                   (PlotPoint){axis_place(x, plot_fruit(plot)), axis_place(y, plot->hand_count)},
                   4.5, colour);
    }
}

void harvest_add_figure(Document *document, const Harvest *harvest)
{
    const Survey *survey = harvest->survey;
    PlotPoint most = {0, 0};
    for (int i = 0; i < survey->block_count; i++) {
        PlotPoint ends[2];
        line_ends(harvest, &survey->blocks[i], ends);
        most = (PlotPoint){fmax(most.x, ends[1].x), fmax(most.y, ends[1].y)};
    }
    for (guint i = 0; i < survey->counted->len; i++)
        most.y = fmax(most.y, ((const Plot *)survey->counted->pdata[i])->hand_count);
    const Axis x = axis_around(0, most.x, LEFT, CHART_WIDTH - 16),
               y = axis_around(0, most.y, BOTTOM, TOP);
    const int keys =
        survey->block_count > 1 && survey->block_count <= MOST_SERIES ? survey->block_count : 0;
    const int legend_rows = (keys + KEYS_A_ROW - 1) / KEYS_A_ROW;
    Figure *figure = figure_new(CHART_WIDTH, LEGEND + 20 * legend_rows - 8);
    draw_axis(figure, x, false, BOTTOM, TOP, "camera count");
    draw_axis(figure, y, true, LEFT, x.end, "hand count");
    for (int i = 0; i < survey->block_count; i++)
        draw_block(figure, harvest, i, x, y);
    for (int i = 0; i < keys; i++) {
        const int legend_row = i / KEYS_A_ROW;
        const PlotPoint key = {LEFT + KEY_WIDTH * (i % KEYS_A_ROW), LEGEND + 20 * legend_row};
        g_autofree char *words = place_words(survey->blocks[i].plot->names);
        figure_dot(figure, key, 4.5, block_colour(i));
        figure_text(figure, (PlotPoint){key.x + 10, key.y}, ANCHOR_START, INK, words, 14);
    }
    document_figure(document, "fit", "Hand counts against camera counts", figure);
}

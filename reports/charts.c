#include "reports/charts.h"

#include "formats/text.h"
#include "reports/axis.h"

#include <math.h>

enum { WIDTH = CHART_WIDTH, ROW_HEIGHT = 24, NAME_ROOM = 34, CHARACTER_WIDTH = 7 };

Figure *chart_lines(const Series *series, int count, const char *x_title, const char *y_title)
{
    enum {
        LEFT = 58,
        TOP = 10,
        BOTTOM = 240,
        LEGEND = BOTTOM + 58,
        KEYS_A_ROW = 3,
        KEY_WIDTH = 154
    };
    count = MIN(count, MOST_SERIES);
    PlotPoint most = {0, 0};
    for (int i = 0; i < count; i++)
        for (int j = 0; j < series[i].count; j++)
            most = (PlotPoint){fmax(most.x, series[i].points[j].x),
                               fmax(most.y, series[i].points[j].y)};
    const Axis x = axis_around(0, most.x, LEFT, WIDTH - 16),
               y = axis_around(0, most.y, BOTTOM, TOP);
    const int legend_rows = (count + KEYS_A_ROW - 1) / KEYS_A_ROW;
    Figure *figure = figure_new(WIDTH, LEGEND + 20 * legend_rows - 8);
    draw_axis(figure, x, false, BOTTOM, TOP, x_title);
    draw_axis(figure, y, true, LEFT, x.end, y_title);
    for (int i = count - 1; i >= 0; i--) {
        g_autofree PlotPoint *line = g_new(PlotPoint, series[i].count + 1);
        int length = 0;
        for (const PlotPoint *point = series[i].points; point < series[i].points + series[i].count;
             point++)
            if (isfinite(point->y))
                line[length++] = (PlotPoint){axis_place(x, point->x), axis_place(y, point->y)};
        if (length == 1)
            figure_dot(figure, line[0], 3, series_colour(i));
        else if (length)
            figure_line(figure, line, length, series_colour(i), 2);
        const int legend_row = i / KEYS_A_ROW;
        const PlotPoint key = {LEFT + KEY_WIDTH * (i % KEYS_A_ROW), LEGEND + 20 * legend_row};
        figure_line(figure, (PlotPoint[]){key, {key.x + 14, key.y}}, 2, series_colour(i), 3);
        figure_text(figure, (PlotPoint){key.x + 20, key.y}, ANCHOR_START, INK, series[i].name, 19);
    }
    return figure;
}

Figure *chart_estimates(const Estimate *estimates, int count, const char *title, bool differences)
{
    enum { RIGHT = WIDTH - 50, TOP = 4, MARGIN = 14 };
    count = MIN(count, MOST_CHART_ROWS);
    int longest = 0;
    double low = 0, high = differences ? 0 : 1;
    for (const Estimate *one = estimates; one < estimates + count; one++) {
        g_autofree char *name = text_printable(one->name, NAME_ROOM);
        longest = MAX(longest, text_width(name));
        low = fmin(low, fmin(one->value, one->interval.low));
        high = fmax(high, fmax(one->value, one->interval.high));
    }
    const Axis axis = axis_around(100 * low, 100 * high, MARGIN + CHARACTER_WIDTH * longest, RIGHT);
    const double bottom = TOP + ROW_HEIGHT * count;
    Figure *figure = figure_new(WIDTH, bottom + 44);
    draw_axis(figure, axis, false, bottom, TOP, title);
    for (int i = 0; i < count; i++) {
        const Estimate *one = &estimates[i];
        const double y = TOP + ROW_HEIGHT * (i + 0.5);
        const guint colour = one->faint ? FAINT : series_colour(one->colour);
        figure_text(figure, (PlotPoint){axis.start - 10, y}, ANCHOR_END, INK, one->name, NAME_ROOM);
        draw_number(figure, (PlotPoint){WIDTH - 4, y}, ANCHOR_END, INK, 100 * one->value, 1);
        if (!isnan(one->interval.low))
            figure_line(figure,
                        (PlotPoint[]){{axis_place(axis, 100 * one->interval.low), y},
                                      {axis_place(axis, 100 * one->interval.high), y}},
                        2, colour, 2.5);
        if (!isnan(one->value))
            figure_dot(figure, (PlotPoint){axis_place(axis, 100 * one->value), y}, 4.5, colour);
    }
    return figure;
}

// From nearly white to a deep green.
static guint shade_colour(double shade)
{
    static const int light[] = {0xf2, 0xf6, 0xf1}, dark[] = {0x0b, 0x6b, 0x4d};
    guint colour = 0;
    for (int i = 0; i < 3; i++)
        colour =
            colour << 8 | (guint)lround(light[i] + fmin(fmax(shade, 0), 1) * (dark[i] - light[i]));
    return colour;
}

Figure *chart_grid(const Grid *grid)
{
    enum { LEFT = 150, CELL_HEIGHT = 44, WIDEST_UPRIGHT = 112, TOP = 4 };
    const double cell = fmax(46, (WIDTH - LEFT - 4.0) / grid->columns);
    const bool turned = cell < 80; // the columns' names, which would not fit side by side
    const double bottom = TOP + CELL_HEIGHT * grid->rows, names = turned ? WIDEST_UPRIGHT + 8 : 26;
    Figure *figure = figure_new(LEFT + cell * grid->columns + 4, bottom + names + 20);
    figure_text(figure, (PlotPoint){10, (TOP + bottom) / 2}, ANCHOR_UPWARDS, MUTED, grid->row_title,
                30);
    figure_text(figure, (PlotPoint){LEFT + cell * grid->columns / 2, bottom + names + 9},
                ANCHOR_MIDDLE, MUTED, grid->column_title, 60);
    for (int column = 0; column < grid->columns; column++)
        figure_text(figure, (PlotPoint){LEFT + cell * (column + 0.5), bottom + names / 2},
                    turned ? ANCHOR_UPWARDS : ANCHOR_MIDDLE, INK, grid->column_names[column],
                    (int)(turned ? WIDEST_UPRIGHT : cell) / CHARACTER_WIDTH);
    for (int row = 0; row < grid->rows; row++) {
        const double y = TOP + CELL_HEIGHT * (row + 0.5);
        figure_text(figure, (PlotPoint){LEFT - 8, y}, ANCHOR_END, INK, grid->row_names[row], 18);
        for (int column = 0; column < grid->columns; column++) {
            const int at = row * grid->columns + column;
            figure_rectangle(
                figure, (PlotPoint){LEFT + cell * column + 1, y - CELL_HEIGHT / 2.0 + 1},
                (PlotPoint){cell - 2, CELL_HEIGHT - 2}, shade_colour(grid->shades[at]));
            draw_number(figure, (PlotPoint){LEFT + cell * (column + 0.5), y}, ANCHOR_MIDDLE,
                        grid->shades[at] > 0.6 ? WHITE : INK, grid->values[at], grid->decimals);
        }
    }
    return figure;
}

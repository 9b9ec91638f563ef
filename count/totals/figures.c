#include "count/totals/figures.h"

#include "reports/axis.h"

#include <float.h>

enum { LEFT = 58, RIGHT = CHART_WIDTH - 16, TOP = 10, KEY_HEIGHT = 34 };
#define METRES_A_DEGREE 111195.0

// A tree or a row on the map.
typedef struct {
    const Plot *plot;
    PlotPoint at;
    double fruit;
} Mark;

// From yellow through green to a dark blue, which is also from light to dark in print.
static guint load_colour(double fraction)
{
    static const int stops[3][3] = {{0xf5, 0xd5, 0x47}, {0x2a, 0xa1, 0x7c}, {0x27, 0x2f, 0x6b}};
    const int upper = fraction > 0.5;
    guint colour = 0;
    for (int i = 0; i < 3; i++)
        colour = colour << 8 |
                 (guint)lround(stops[upper][i] +
                               (2 * fraction - upper) * (stops[upper + 1][i] - stops[upper][i]));
    return colour;
}

static void draw_mark(Figure *figure, PlotPoint at, double radius, guint colour, bool ringed)
{
    if (ringed) {
        figure_dot(figure, at, radius + 2.5, series_colour(3));
        figure_dot(figure, at, radius + 0.8, WHITE);
    }
    figure_dot(figure, at, radius, colour);
}

// The marks' places are the figure's, and their key goes at the height `key`.
static void draw_marks(Figure *figure, const GArray *marks, double radius, double key)
{
    enum { SHADES = 20, SHADE_WIDTH = 8, KEY_LEFT = LEFT + 40 };
    const Mark *all = (const Mark *)marks->data;
    double least = DBL_MAX, most = 0;
    bool by_hand = false;
    for (guint i = 0; i < marks->len; i++) {
        least = fmin(least, all[i].fruit);
        most = fmax(most, all[i].fruit);
        by_hand |= !isnan(all[i].plot->hand_count);
    }
    for (int ringed = 0; ringed < 2; ringed++)
        for (guint i = 0; i < marks->len; i++)
            if (ringed == !isnan(all[i].plot->hand_count))
                draw_mark(figure, all[i].at, radius,
                          load_colour((all[i].fruit - least) / fmax(most - least, 1)), ringed);
    for (int i = 0; i < SHADES; i++)
        figure_rectangle(figure, (PlotPoint){KEY_LEFT + i * SHADE_WIDTH, key - 5},
                         (PlotPoint){SHADE_WIDTH + 0.5, 10}, load_colour(i / (SHADES - 1.0)));
    draw_number(figure, (PlotPoint){KEY_LEFT - 6, key}, ANCHOR_END, INK, least, 0);
    draw_number(figure, (PlotPoint){KEY_LEFT + SHADES * SHADE_WIDTH + 6, key}, ANCHOR_START, INK,
                most, 0);
    if (by_hand) {
        draw_mark(figure, (PlotPoint){RIGHT - 120, key}, 4, FAINT, true);
        figure_text(figure, (PlotPoint){RIGHT - 108, key}, ANCHOR_START, INK, "counted by hand",
                    20);
    }
}

// The marks come in metres east and north. Both axes have one scale.
static Figure *draw_map(GArray *marks)
{
    enum { TALLEST = 320, NARROWEST = 10 };
    Mark *all = (Mark *)marks->data;
    PlotPoint low = all[0].at, high = low;
    for (guint i = 0; i < marks->len; i++) {
        low = (PlotPoint){fmin(low.x, all[i].at.x), fmin(low.y, all[i].at.y)};
        high = (PlotPoint){fmax(high.x, all[i].at.x), fmax(high.y, all[i].at.y)};
    }
    const PlotPoint span = {fmax(high.x - low.x, NARROWEST), fmax(high.y - low.y, NARROWEST)};
    const double step = axis_around(0, fmax(span.x, span.y), 0, 1).step;
    const double across = ceil(span.x / step), up = ceil(span.y / step);
    const double cell = fmin((RIGHT - LEFT) / across, TALLEST / up);
    const Axis x = {0, across * step, step, LEFT, LEFT + across * cell},
               y = {0, up * step, step, TOP + up * cell, TOP};
    Figure *figure = figure_new(CHART_WIDTH, y.start + 40 + KEY_HEIGHT);
    draw_axis(figure, x, false, y.start, TOP, "metres east");
    draw_axis(figure, y, true, LEFT, x.end, "metres north");
    for (guint i = 0; i < marks->len; i++)
        all[i].at =
            (PlotPoint){axis_place(x, all[i].at.x - low.x), axis_place(y, all[i].at.y - low.y)};
    draw_marks(figure, marks, CLAMP(70 / sqrt(marks->len), 1.5, 6), y.start + 58);
    return figure;
}

// A line of marks for each row of trees, or each block's rows, which goes on below if it is long.
static Figure *draw_plan(GArray *marks)
{
    enum { NAME_ROOM = 18, START = 140, PITCH = 14, ACROSS = (RIGHT - START) / PITCH + 1, GAP = 4 };
    Mark *all = (Mark *)marks->data;
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    double y = TOP - PITCH;
    for (guint i = 0, along = 0; i < marks->len; i++, along++) {
        const Plot *plot = all[i].plot, *last = all[i ? i - 1 : 0].plot;
        if (!i || plot->block != last->block ||
            (plot->row != last->row && (plot->level == LEVEL_TREE || last->level == LEVEL_TREE))) {
            g_ptr_array_add(firsts, &all[i]);
            along = 0;
            y += GAP;
        }
        y += along % ACROSS ? 0 : PITCH;
        all[i].at = (PlotPoint){START + PITCH * (along % ACROSS), y};
    }
    Figure *figure = figure_new(CHART_WIDTH, y + 10 + KEY_HEIGHT);
    for (guint i = 0; i < firsts->len; i++) {
        const Mark *first = firsts->pdata[i];
        char *const *names = first->plot->names;
        g_autofree char *words = place_words((char *[LEVELS]){
            names[LEVEL_BLOCK], first->plot->level == LEVEL_TREE ? names[LEVEL_ROW] : NULL});
        figure_text(figure, (PlotPoint){START - PITCH, first->at.y}, ANCHOR_END, INK, words,
                    NAME_ROOM);
    }
    draw_marks(figure, marks, 5, y + 30);
    return figure;
}

static void add_map(Document *document, const Totals *totals)
{
    g_autoptr(GPtrArray) filmed = orchard_filmed(totals->orchard);
    g_autoptr(GArray) every = g_array_new(FALSE, FALSE, sizeof(Mark));
    g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(Mark));
    const Position centre = totals->all.position;
    for (guint i = 0; i < filmed->len; i++) {
        const Plot *plot = filmed->pdata[i];
        g_auto(Sum) sum = totals_sum(totals, plot->inputs);
        const double east = remainder(sum.position.longitude - centre.longitude, 360);
        const Mark mark = {plot,
                           {METRES_A_DEGREE * east * cos(centre.latitude * G_PI / 180),
                            METRES_A_DEGREE * (sum.position.latitude - centre.latitude)},
                           sum.fruit};
        g_array_append_val(every, mark);
        if (sum.position.known)
            g_array_append_val(placed, mark);
    }
    if (placed->len > 1)
        document_figure(document, "map", "Camera counts, where each recording began",
                        draw_map(placed));
    if (placed->len < every->len && every->len > 1)
        document_figure(document, "plan", "Camera counts, in the order of the names",
                        draw_plan(every));
}

static Figure *draw_diameters(const Totals *totals)
{
    enum { BOTTOM = 240 };
    const Histogram bins = sum_histogram(&totals->all);
    int most = 0;
    for (int i = 0; i < bins.count; i++)
        most = MAX(most, bins.fruit[i]);
    const Axis x = axis_around(bins.first, bins.first + bins.count * bins.step, LEFT, RIGHT),
               y = axis_around(0, most, BOTTOM, TOP);
    g_autofree char *title = g_strconcat("diameter, ", totals->unit, NULL);
    Figure *figure = figure_new(CHART_WIDTH, BOTTOM + 44);
    draw_axis(figure, x, false, BOTTOM, TOP, title);
    draw_axis(figure, y, true, LEFT, RIGHT, "fruit");
    for (int i = 0; i < bins.count; i++) {
        const double left = axis_place(x, bins.first + i * bins.step),
                     right = axis_place(x, bins.first + (i + 1) * bins.step),
                     top = axis_place(y, bins.fruit[i]);
        figure_rectangle(figure, (PlotPoint){left + 0.5, top},
                         (PlotPoint){right - left - 1, BOTTOM - top}, series_colour(1));
    }
    return figure;
}

void totals_add_figures(Document *document, const Totals *totals)
{
    add_map(document, totals);
    if (totals->all.diameters->len)
        document_figure(document, "diameters", "Diameters of well-visible fruit",
                        draw_diameters(totals));
}

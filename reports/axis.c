#include "reports/axis.h"

#include <math.h>

// Okabe and Ito's colours, which readers with colour blindness can tell apart.
guint series_colour(int index)
{
    static const guint colours[MOST_SERIES] = {INK,      0x009e73, 0xe69f00, 0xd55e00,
                                               0x56b4e9, 0x0072b2, 0xcc79a7, 0x999999};
    return colours[index % MOST_SERIES];
}

Axis axis_around(double low, double high, double start, double end)
{
    high = high > low ? high : low + 1;
    const double rough = (high - low) / 6, unit = pow(10, floor(log10(rough)));
    const double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : 2);
    return (Axis){floor(low / step + 1e-9) * step, ceil(high / step - 1e-9) * step, step, start,
                  end};
}

double axis_place(Axis axis, double value)
{
    return axis.start + (axis.end - axis.start) * (value - axis.low) / (axis.high - axis.low);
}

void draw_number(Figure *figure, PlotPoint at, TextAnchor anchor, guint colour, double value,
                 int decimals)
{
    char text[32] = "–";
    if (!isnan(value))
        g_snprintf(text, sizeof text, "%.*f", decimals, value);
    figure_text(figure, at, anchor, colour, text, sizeof text);
}

void draw_axis(Figure *figure, Axis axis, bool upright, double near, double far, const char *title)
{
    const int decimals = MAX(0, -(int)floor(log10(axis.step) + 1e-9));
    for (long tick = lround(axis.low / axis.step); tick <= lround(axis.high / axis.step); tick++) {
        const double value = (double)tick * axis.step, at = axis_place(axis, value);
        const PlotPoint ends[2][2] = {{{at, near}, {at, far}}, {{near, at}, {far, at}}};
        figure_line(figure, ends[upright], 2, tick ? GRID : FAINT, 1);
        draw_number(figure, upright ? (PlotPoint){near - 7, at} : (PlotPoint){at, near + 13},
                    upright ? ANCHOR_END : ANCHOR_MIDDLE, MUTED, value, decimals);
    }
    const double middle = (axis.start + axis.end) / 2;
    figure_text(figure, upright ? (PlotPoint){10, middle} : (PlotPoint){middle, near + 33},
                upright ? ANCHOR_UPWARDS : ANCHOR_MIDDLE, INK, title, 60);
}

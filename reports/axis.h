// What charts share: their colours and axes.
#pragma once

#include "reports/charts.h"

enum { CHART_WIDTH = 520 };
enum { INK = 0x22302a, MUTED = 0x66736c, GRID = 0xe4e8e3, FAINT = 0xb4bcb6, WHITE = 0xffffff };

// `index` is any number from 0.
guint series_colour(int index);

// Values from `low` to `high`, drawn from `start` to `end`.
typedef struct {
    double low, high, step;
    double start, end;
} Axis;

// Widened to round numbers.
Axis axis_around(double low, double high, double start, double end);
double axis_place(Axis axis, double value);

// Grid lines run from `near`, where the numbers are, to `far`.
void draw_axis(Figure *figure, Axis axis, bool upright, double near, double far, const char *title);

// NaN is a dash.
void draw_number(Figure *figure, PlotPoint at, TextAnchor anchor, guint colour, double value,
                 int decimals);

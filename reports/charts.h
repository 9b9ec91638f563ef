// The kinds of chart that reports draw. Each borrows its input, and the caller frees the Figure.
#pragma once

#include "reports/figure.h"
#include "reports/interval.h"

enum { MOST_SERIES = 8, MOST_CHART_ROWS = 30 }; // more could not be told apart

typedef struct {
    const char *name;
    const PlotPoint *points; // one whose y is NaN is skipped
    int count;
} Series;

// Both axes start at 0. Draws the first MOST_SERIES.
Figure *chart_lines(const Series *series, int count, const char *x_title, const char *y_title);

typedef struct {
    const char *name;
    double value; // a fraction, shown in percent; NaN leaves the row empty
    Interval interval;
    int colour; // any number from 0
    bool faint; // too small to trust
} Estimate;

// A row for each, as a dot with its interval. Differences get an axis about 0, others 0 to 100.
Figure *chart_estimates(const Estimate *estimates, int count, const char *title, bool differences);

typedef struct {
    const char *const *row_names, *const *column_names;
    int rows, columns;
    const char *row_title, *column_title;
    const double *values, *shades; // by row, then column; shades are 0 to 1; a NaN value is a dash
    int decimals;
} Grid;

Figure *chart_grid(const Grid *grid);

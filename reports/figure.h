// A drawing as a list of shapes, written as SVG, PDF or PNG. In SVG its text stays text. Units are
// CSS pixels from the top left, and colours are 0xRRGGBB.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Figure Figure;

typedef struct {
    double x, y;
} PlotPoint;

typedef enum {
    ANCHOR_START,
    ANCHOR_MIDDLE,
    ANCHOR_END,
    ANCHOR_UPWARDS
} TextAnchor; // the last is centred

enum { FIGURE_FONT_SIZE = 12 };

Figure *figure_new(double width, double height);
void figure_free(Figure *figure);

void figure_line(Figure *figure, const PlotPoint *points, int count, guint colour, double width);
void figure_rectangle(Figure *figure, PlotPoint corner, PlotPoint size, guint colour);
void figure_dot(Figure *figure, PlotPoint centre, double radius, guint colour);
// `at` is half-way up the letters. The text may be any bytes, and is cut to `room` characters.
void figure_text(Figure *figure, PlotPoint at, TextAnchor anchor, guint colour, const char *text,
                 int room);

typedef enum { FIGURE_SVG, FIGURE_PDF, FIGURE_PNG, FIGURE_FORMATS } FigureFormat;
extern const char *const FIGURE_EXTENSIONS[FIGURE_FORMATS];

// Appends the file's bytes. A PNG has three pixels a unit. False if cairo fails.
bool figure_write(const Figure *figure, FigureFormat format, GString *to);

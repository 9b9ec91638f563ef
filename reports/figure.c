#include "reports/figure.h"

#include "formats/text.h"

#include <cairo-pdf.h>
#include <math.h>

#define BASELINE (0.35 * FIGURE_FONT_SIZE) // below the middle of the letters
#define PNG_SCALE 3
#define POINTS_A_PIXEL 0.75

const char *const FIGURE_EXTENSIONS[] = {"svg", "pdf", "png"};

typedef struct {
    enum { SHAPE_LINE, SHAPE_RECTANGLE, SHAPE_DOT, SHAPE_TEXT } kind;
    guint colour;
    PlotPoint at, size; // a line's width and a dot's radius are `size.x`
    PlotPoint *points;
    int count;
    char *text;
    TextAnchor anchor;
} Shape;

struct Figure {
    double width, height;
    GArray *shapes;
};

static void shape_clear(void *shape)
{
    g_free(((Shape *)shape)->points);
    g_free(((Shape *)shape)->text);
}

Figure *figure_new(double width, double height)
{
    Figure *figure = g_new(Figure, 1);
    *figure = (Figure){width, height, g_array_new(FALSE, FALSE, sizeof(Shape))};
    g_array_set_clear_func(figure->shapes, shape_clear);
    return figure;
}

void figure_free(Figure *figure)
{
    g_array_unref(figure->shapes);
    g_free(figure);
}

static void add(Figure *figure, Shape shape)
{
    g_array_append_val(figure->shapes, shape);
}

void figure_line(Figure *figure, const PlotPoint *points, int count, guint colour, double width)
{
    add(figure, (Shape){SHAPE_LINE, colour, .size.x = width,
                        .points = g_memdup2(points, count * sizeof *points), .count = count});
}

void figure_rectangle(Figure *figure, PlotPoint corner, PlotPoint size, guint colour)
{
    add(figure, (Shape){SHAPE_RECTANGLE, colour, .at = corner, .size = size});
}

void figure_dot(Figure *figure, PlotPoint centre, double radius, guint colour)
{
    add(figure, (Shape){SHAPE_DOT, colour, .at = centre, .size.x = radius});
}

void figure_text(Figure *figure, PlotPoint at, TextAnchor anchor, guint colour, const char *text,
                 int room)
{
    add(figure,
        (Shape){SHAPE_TEXT, colour, at, .text = text_printable(text, room), .anchor = anchor});
}

static void write_svg_shape(const Shape *shape, GString *to)
{
    static const char *const anchors[] = {"start", "middle", "end", "middle"};
    const PlotPoint at = shape->at;
    switch (shape->kind) {
    case SHAPE_LINE:
        g_string_append(to, "<polyline points=\"");
        for (int i = 0; i < shape->count; i++)
            g_string_append_printf(to, "%.1f,%.1f ", shape->points[i].x, shape->points[i].y);
        g_string_append_printf(to, "\" fill=\"none\" stroke=\"#%06x\" stroke-width=\"%g\"/>\n",
                               shape->colour, shape->size.x);
        break;
    case SHAPE_RECTANGLE:
        g_string_append_printf(
            to, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"#%06x\"/>\n",
            at.x, at.y, shape->size.x, shape->size.y, shape->colour);
        break;
    case SHAPE_DOT:
        g_string_append_printf(to, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\" fill=\"#%06x\"/>\n",
                               at.x, at.y, shape->size.x, shape->colour);
        break;
    case SHAPE_TEXT:
        text_append_markup(to,
                           "<text transform=\"translate(%.1f %.1f)%s\" y=\"%g\" "
                           "text-anchor=\"%s\" fill=\"#%06x\">%s</text>\n",
                           at.x, at.y, shape->anchor == ANCHOR_UPWARDS ? " rotate(-90)" : "",
                           BASELINE, anchors[shape->anchor], shape->colour, shape->text);
    }
}

static void write_svg(const Figure *figure, GString *to)
{
    g_string_append_printf(to,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" "
                           "viewBox=\"0 0 %g %g\">\n<g font-family=\"sans-serif\" font-size=\"%d\" "
                           "stroke-linejoin=\"round\">\n",
                           figure->width, figure->height, figure->width, figure->height,
                           FIGURE_FONT_SIZE);
    for (guint i = 0; i < figure->shapes->len; i++)
        write_svg_shape(&g_array_index(figure->shapes, Shape, i), to);
    g_string_append(to, "</g>\n</svg>\n");
}

static void paint_text(cairo_t *canvas, const Shape *shape)
{
    static const double fractions_before[] = {0, 0.5, 1, 0.5};
    cairo_text_extents_t extents;
    cairo_text_extents(canvas, shape->text, &extents);
    cairo_save(canvas);
    cairo_translate(canvas, shape->at.x, shape->at.y);
    cairo_rotate(canvas, shape->anchor == ANCHOR_UPWARDS ? -M_PI_2 : 0);
    cairo_move_to(canvas, -fractions_before[shape->anchor] * extents.x_advance, BASELINE);
    cairo_show_text(canvas, shape->text);
    cairo_restore(canvas);
}

static void paint_shape(cairo_t *canvas, const Shape *shape)
{
    cairo_new_path(canvas);
    cairo_set_source_rgb(canvas, (shape->colour >> 16) / 255.0, (shape->colour >> 8 & 255) / 255.0,
                         (shape->colour & 255) / 255.0);
    switch (shape->kind) {
    case SHAPE_LINE:
        for (int i = 0; i < shape->count; i++)
            cairo_line_to(canvas, shape->points[i].x, shape->points[i].y);
        cairo_set_line_width(canvas, shape->size.x);
        cairo_stroke(canvas);
        break;
    case SHAPE_RECTANGLE:
        cairo_rectangle(canvas, shape->at.x, shape->at.y, shape->size.x, shape->size.y);
        cairo_fill(canvas);
        break;
    case SHAPE_DOT:
        cairo_arc(canvas, shape->at.x, shape->at.y, shape->size.x, 0, 2 * M_PI);
        cairo_fill(canvas);
        break;
    case SHAPE_TEXT:
        paint_text(canvas, shape);
    }
}

static cairo_status_t append_bytes(void *to, const unsigned char *bytes, unsigned size)
{
    g_string_append_len(to, (const char *)bytes, size);
    return CAIRO_STATUS_SUCCESS;
}

bool figure_write(const Figure *figure, FigureFormat format, GString *to)
{
    if (format == FIGURE_SVG) {
        write_svg(figure, to);
        return true;
    }
    const bool png = format == FIGURE_PNG;
    const double scale = png ? PNG_SCALE : POINTS_A_PIXEL;
    const double width = scale * figure->width, height = scale * figure->height;
    cairo_surface_t *surface =
        png ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height)
            : cairo_pdf_surface_create_for_stream(append_bytes, to, width, height);
    if (!png) // LaTeX warns of any later version
        cairo_pdf_surface_restrict_to_version(surface, CAIRO_PDF_VERSION_1_5);
    cairo_t *canvas = cairo_create(surface);
    cairo_set_source_rgb(canvas, 1, 1, 1);
    cairo_paint(canvas);
    cairo_scale(canvas, scale, scale);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    cairo_select_font_face(canvas, "Helvetica", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas, FIGURE_FONT_SIZE);
    for (guint i = 0; i < figure->shapes->len; i++)
        paint_shape(canvas, &g_array_index(figure->shapes, Shape, i));
    const bool ok = !cairo_status(canvas) &&
                    !(png && cairo_surface_write_to_png_stream(surface, append_bytes, to));
    cairo_destroy(canvas);
    cairo_surface_destroy(surface); // which ends a PDF
    return ok;
}

#include "image/draw.h"

#include <math.h>

cairo_t *image_canvas(Image *image)
{
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        image->pixels, CAIRO_FORMAT_RGB24, image->width, image->height, image->width * PIXEL_BYTES);
    cairo_t *canvas = cairo_create(surface);
    cairo_surface_destroy(surface);
    return canvas;
}

// Light colours that stand out from foliage and carry black text.
static void choose_colour(cairo_t *canvas, int colour)
{
    static const double palette[][3] = {{1, 0.85, 0.1}, {0.2, 0.85, 1}, {1, 0.45, 0.9},
                                        {1, 1, 1},      {1, 0.5, 0.35}, {0.7, 0.65, 1}};
    const double *rgb = palette[(unsigned)colour % G_N_ELEMENTS(palette)];
    cairo_set_source_rgb(canvas, rgb[0], rgb[1], rgb[2]);
}

static void draw_label(cairo_t *canvas, const Image *image, const DrawnBox *drawn, double line)
{
    g_autofree char *text = g_utf8_make_valid(drawn->label, -1);
    cairo_font_extents_t font;
    cairo_text_extents_t extents;
    cairo_font_extents(canvas, &font);
    cairo_text_extents(canvas, text, &extents);
    const double width = extents.x_advance + 2 * line, height = font.ascent + font.descent;
    const double x = fmax(0, fmin(drawn->box.xmin - line / 2, image->width - width));
    const double y = fmax(0, drawn->box.ymin - height);
    choose_colour(canvas, drawn->colour);
    cairo_rectangle(canvas, x, y, width, height);
    cairo_fill(canvas);
    cairo_set_source_rgb(canvas, 0, 0, 0);
    cairo_move_to(canvas, x + line, y + font.ascent);
    cairo_show_text(canvas, text);
    cairo_new_path(canvas);
}

void image_draw_boxes(Image *image, const DrawnBox *boxes, int count)
{
    cairo_t *canvas = image_canvas(image);
    const double line = fmax(2, round(MAX(image->width, image->height) / 600.0));
    cairo_set_line_width(canvas, line);
    for (int i = 0; i < count; i++) {
        const Box box = boxes[i].box;
        choose_colour(canvas, boxes[i].colour);
        cairo_rectangle(canvas, box.xmin, box.ymin, box_width(box), box_height(box));
        cairo_stroke(canvas);
    }
    // Labels last, so that no outline crosses one.
    cairo_select_font_face(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas, 5.5 * line);
    for (int i = 0; i < count; i++)
        if (boxes[i].label)
            draw_label(canvas, image, &boxes[i], line);
    cairo_destroy(canvas);
}

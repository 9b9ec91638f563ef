#include "image/draw.h"

#include <math.h>
#include <string.h>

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

static double line_width(const Image *image)
{
    return fmax(2, round(MAX(image->width, image->height) / 600.0));
}

static void choose_font(cairo_t *canvas, double size)
{
    cairo_select_font_face(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas, size);
}

// Which squares of the picture hold a box or a label.
typedef struct {
    double side;
    int columns, rows;
    uint8_t *taken;
} Grid;

// The squares whose centres lie in a box.
typedef struct {
    int left, top, right, bottom;
} Squares;

static Squares squares_of(const Grid *grid, Box box)
{
    const Box in = box_transform(box, 1 / grid->side, 1 / grid->side, 0.5, 0.5);
    return (Squares){(int)CLAMP(in.xmin, 0, grid->columns), (int)CLAMP(in.ymin, 0, grid->rows),
                     (int)CLAMP(in.xmax, 0, grid->columns), (int)CLAMP(in.ymax, 0, grid->rows)};
}

static void grid_take(Grid *grid, Box box)
{
    const Squares in = squares_of(grid, box);
    for (int y = in.top; y < in.bottom && in.left < in.right; y++)
        memset(grid->taken + (size_t)y * grid->columns + in.left, 1, in.right - in.left);
}

static int grid_count(const Grid *grid, Box box)
{
    const Squares in = squares_of(grid, box);
    int count = 0;
    for (int y = in.top; y < in.bottom; y++)
        for (int x = in.left; x < in.right; x++)
            count += grid->taken[(size_t)y * grid->columns + x];
    return count;
}

// The place beside `box` that covers least. Returns how many squares that is.
static int place_label(const Grid *grid, const Image *image, Box box, double width, double height,
                       Box *best)
{
    const double flush_right = box.xmax - width, flush_bottom = box.ymax - height;
    const double above = box.ymin - height, before = box.xmin - width;
    const double corners[][2] = {{box.xmin, above},        {flush_right, above},
                                 {box.xmin, box.ymax},     {flush_right, box.ymax},
                                 {box.xmax, box.ymin},     {before, box.ymin},
                                 {box.xmax, flush_bottom}, {before, flush_bottom}};
    int least = G_MAXINT;
    for (size_t i = 0; i < G_N_ELEMENTS(corners) && least > 0; i++) {
        const double x = fmax(0, fmin(corners[i][0], image->width - width));
        const double y = fmax(0, fmin(corners[i][1], image->height - height));
        const Box place = {x, y, x + width, y + height};
        const int covered = grid_count(grid, place);
        if (covered < least) {
            least = covered;
            *best = place;
        }
    }
    return least;
}

static void draw_label(cairo_t *canvas, const Image *image, const DrawnBox *drawn, bool sparsely,
                       Grid *grid)
{
    const double line = grid->side;
    g_autofree char *text = g_utf8_make_valid(drawn->label, -1);
    cairo_font_extents_t font;
    cairo_text_extents_t extents;
    cairo_font_extents(canvas, &font);
    cairo_text_extents(canvas, text, &extents);
    Box place = {0};
    const bool clear = place_label(grid, image, drawn->box, extents.x_advance + line,
                                   font.ascent + font.descent, &place) == 0;
    if (!clear && sparsely)
        return;
    grid_take(grid, place);
    if (clear) {
        choose_colour(canvas, drawn->colour);
        cairo_rectangle(canvas, place.xmin, place.ymin, box_width(place), box_height(place));
        cairo_fill(canvas);
    }
    cairo_set_source_rgb(canvas, 0, 0, 0);
    if (!clear) {
        cairo_move_to(canvas, place.xmin + line / 2, place.ymin + font.ascent);
        cairo_text_path(canvas, text);
        cairo_stroke(canvas);
        choose_colour(canvas, drawn->colour);
    }
    cairo_move_to(canvas, place.xmin + line / 2, place.ymin + font.ascent);
    cairo_show_text(canvas, text);
    cairo_new_path(canvas);
}

static void draw_boxes(Image *image, const DrawnBox *boxes, int count, bool sparsely)
{
    cairo_t *canvas = image_canvas(image);
    const double line = line_width(image);
    Grid grid = {line, (int)ceil(image->width / line), (int)ceil(image->height / line), NULL};
    grid.taken = g_malloc0_n(grid.columns, grid.rows);
    cairo_set_line_width(canvas, line);
    for (int i = 0; i < count; i++) {
        const Box box = boxes[i].box;
        choose_colour(canvas, boxes[i].colour);
        cairo_rectangle(canvas, box.xmin, box.ymin, box_width(box), box_height(box));
        cairo_stroke(canvas);
        grid_take(&grid, box);
    }
    choose_font(canvas, 5.5 * line);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    for (int i = 0; i < count; i++)
        if (boxes[i].label)
            draw_label(canvas, image, &boxes[i], sparsely, &grid);
    g_free(grid.taken);
    cairo_destroy(canvas);
}

void image_draw_boxes(Image *image, const DrawnBox *boxes, int count)
{
    draw_boxes(image, boxes, count, false);
}

void image_draw_boxes_sparsely(Image *image, const DrawnBox *boxes, int count)
{
    draw_boxes(image, boxes, count, true);
}

void image_add_footer(Image *image, const char *text)
{
    const int top = image->height, height = 16 * (int)line_width(image);
    image->height += height;
    image->pixels = g_realloc(image->pixels, image_bytes(image->width, image->height));
    memset(image_pixel(image, 0, top), 0, image_bytes(image->width, height));
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    cairo_t *canvas = image_canvas(image);
    const double size = 0.6 * height, margin = 0.25 * height;
    choose_font(canvas, size);
    cairo_text_extents_t extents;
    cairo_text_extents(canvas, valid, &extents);
    const double room = fmax(image->width - 2 * margin, 1);
    cairo_set_font_size(canvas, size * room / fmax(extents.x_advance, room));
    cairo_set_source_rgb(canvas, 1, 1, 1);
    cairo_move_to(canvas, margin, top + 0.72 * height);
    cairo_show_text(canvas, valid);
    cairo_destroy(canvas);
}

// Each piece is painted once, as it comes into view, and then only moved and scaled.
#include "image/draw.h"
#include "image/scene_paint.h"
#include "image/walk_layout.h"

enum { PROBES = 32, LEAVES_A_SHOOT = 12 };

// Half the side of a piece's picture, in its radii.
static const double reaches[] = {
    [PIECE_FRUIT] = 1.35, [PIECE_SHOOT] = 3.8, [PIECE_BRANCH] = 7, [PIECE_GRASS] = 3};

struct Walk {
    int width, height;
    uint64_t seed;
    WalkLayout layout;
    Painter painter;
    cairo_surface_t **pictures; // by piece; NULL while it is out of view
};

// A piece in the frame, in pixels.
typedef struct {
    const Piece *piece;
    cairo_surface_t *picture;
    double x, y, radius;
} Shown;

Walk *walk_new(int width, int height, double seconds, uint64_t seed)
{
    Random random = random_stream(seed, 0);
    Walk *walk = g_new(Walk, 1);
    *walk = (Walk){width, height, seed, .layout = walk_arrange(seconds, &random)};
    walk->painter = painter_new(&random);
    walk->pictures = g_new0(cairo_surface_t *, walk->layout.pieces->len);
    return walk;
}

void walk_free(Walk *walk)
{
    for (guint i = 0; i < walk->layout.pieces->len; i++)
        cairo_surface_destroy(walk->pictures[i]);
    g_free(walk->pictures);
    g_array_unref(walk->layout.pieces);
    g_free(walk);
}

static double focal_pixels(const Walk *walk)
{
    return WALK_FOCAL_LENGTH * MAX(walk->width, walk->height);
}

// Around the origin, in the piece's radii.
static void paint_piece(const Painter *painter, const Piece *piece)
{
    Random *random = painter->random;
    if (piece->kind == PIECE_FRUIT) {
        paint_fruit(painter, &(Globe){0, 0, 1, 1, piece->ripe});
    } else if (piece->kind == PIECE_BRANCH) {
        const Blade branch = blade_random(true, 0, 0, 0.6, random);
        paint_blade(painter, &branch, piece->light, false);
    }
    const bool grass = piece->kind == PIECE_GRASS;
    for (int i = 0; (grass || piece->kind == PIECE_SHOOT) && i < LEAVES_A_SHOOT; i++) {
        const double x = random_uniform(random, -2, 2), y = random_uniform(random, -2, 2);
        const Blade leaf = blade_random(false, x, grass ? y / 6 : y, grass ? 0.5 : 1, random);
        paint_blade(painter, &leaf, piece->light, piece->place == WALK_NEAR_ROW);
    }
}

static cairo_surface_t *picture_of(const Walk *walk, const Piece *piece, guint index)
{
    const double reach = reaches[piece->kind];
    const int side = (int)(2 * reach * piece->radius * focal_pixels(walk) / piece->z) + 1;
    cairo_surface_t *picture = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, side, side);
    Random random = random_stream(walk->seed, index + 1);
    Painter painter = walk->painter;
    painter.random = &random;
    painter.canvas = cairo_create(picture);
    cairo_set_antialias(painter.canvas, CAIRO_ANTIALIAS_FAST);
    cairo_scale(painter.canvas, side / (2 * reach), side / (2 * reach));
    cairo_translate(painter.canvas, reach, reach);
    paint_piece(&painter, piece);
    cairo_destroy(painter.canvas);
    cairo_surface_flush(picture);
    return picture;
}

static void turn(double *a, double *b, double angle)
{
    const double turned = *a * cos(angle) - *b * sin(angle);
    *b = *a * sin(angle) + *b * cos(angle);
    *a = turned;
}

// False if the piece is out of view.
static bool project(const Walk *walk, WalkCamera camera, double time, Shown *shown)
{
    const Piece *piece = shown->piece;
    const double wind = piece->place == WALK_GROUND ? 0 : walk->layout.wind;
    const double sway = wind * sin(4 * time + 3 * piece->x + 5 * piece->y + 7 * piece->z);
    double x = piece->x + sway - camera.x, y = piece->y - camera.y, z = piece->z - camera.z;
    turn(&x, &z, camera.yaw);
    turn(&y, &z, camera.pitch);
    turn(&x, &y, camera.roll);
    if (z < 0.5)
        return false;
    const double scale = focal_pixels(walk) / z;
    shown->x = walk->width / 2.0 + scale * x;
    shown->y = walk->height / 2.0 - scale * y;
    shown->radius = scale * piece->radius;
    const double reach = reaches[piece->kind] * shown->radius;
    return fabs(scale * x) < walk->width / 2.0 + reach &&
           fabs(scale * y) < walk->height / 2.0 + reach;
}

// Of the picture, for each pixel of the frame.
static double picture_pixels(const Shown *shown)
{
    return cairo_image_surface_get_width(shown->picture) /
           (2 * reaches[shown->piece->kind] * shown->radius);
}

static void paint_shown(cairo_t *canvas, const Shown *shown)
{
    const double half = cairo_image_surface_get_width(shown->picture) / 2.0;
    cairo_save(canvas);
    cairo_translate(canvas, shown->x, shown->y);
    cairo_scale(canvas, 1 / picture_pixels(shown), 1 / picture_pixels(shown));
    cairo_set_source_surface(canvas, shown->picture, -half, -half);
    cairo_pattern_set_filter(cairo_get_source(canvas), CAIRO_FILTER_BILINEAR);
    cairo_paint(canvas);
    cairo_restore(canvas);
}

static bool covers(const Shown *shown, double x, double y)
{
    const int side = cairo_image_surface_get_width(shown->picture);
    const double column = side / 2.0 + (x - shown->x) * picture_pixels(shown);
    const double row = side / 2.0 + (y - shown->y) * picture_pixels(shown);
    if (MIN(column, row) < 0 || MAX(column, row) >= side)
        return false;
    const uint8_t *pixel = cairo_image_surface_get_data(shown->picture) +
                           image_bytes(side, (int)row) + image_bytes((int)column, 1);
    return pixel[PIXEL_BYTES - 1] >= 128;
}

// The pieces from `fruit` to `end` are in front of it. A sunflower's spiral spreads the probes.
static double visible_fraction(const Walk *walk, const Shown *fruit, const Shown *end)
{
    g_autoptr(GPtrArray) near = g_ptr_array_new();
    for (const Shown *other = fruit + 1; other < end; other++)
        if (MAX(fabs(other->x - fruit->x), fabs(other->y - fruit->y)) <
            fruit->radius + reaches[other->piece->kind] * other->radius)
            g_ptr_array_add(near, (void *)other);
    int seen = 0;
    for (int i = 0; i < PROBES; i++) {
        const double reach = fruit->radius * sqrt((i + 0.5) / PROBES);
        const double angle = i * M_PI * (3 - sqrt(5));
        const double x = fruit->x + reach * cos(angle), y = fruit->y + reach * sin(angle);
        bool hidden = x < 0 || y < 0 || x >= walk->width || y >= walk->height;
        for (guint n = 0; !hidden && n < near->len; n++)
            hidden = covers(near->pdata[n], x, y);
        seen += !hidden;
    }
    return (double)seen / PROBES;
}

static GArray *fruit_among(const Walk *walk, const Shown *all, guint count)
{
    GArray *seen = g_array_new(FALSE, FALSE, sizeof(WalkFruit));
    for (const Shown *one = all; one < all + count; one++) {
        const Piece *piece = one->piece;
        if (piece->kind != PIECE_FRUIT)
            continue;
        const Box box = {one->x - one->radius, one->y - one->radius, one->x + one->radius,
                         one->y + one->radius};
        const WalkFruit fruit = {piece->number, piece->place, piece->ripe,
                                 box_clip(box, (Box){0, 0, walk->width, walk->height}),
                                 visible_fraction(walk, one, all + count)};
        if (fruit.visible > 0)
            g_array_append_val(seen, fruit);
    }
    return seen;
}

GArray *walk_render(Walk *walk, double time, Image *image)
{
    const WalkCamera camera = walk_camera(&walk->layout, time);
    Random random = {walk->seed};
    Painter painter = walk->painter;
    painter.random = &random;
    painter.canvas = image_canvas(image);
    paint_land(&painter, walk->height, 0.48 - camera.pitch * focal_pixels(walk) / walk->height);
    g_autoptr(GArray) in_view = g_array_new(FALSE, FALSE, sizeof(Shown));
    for (guint i = 0; i < walk->layout.pieces->len; i++) {
        Shown shown = {.piece = &g_array_index(walk->layout.pieces, Piece, i)};
        if (!project(walk, camera, time, &shown)) {
            g_clear_pointer(&walk->pictures[i], cairo_surface_destroy);
            continue;
        }
        if (!walk->pictures[i])
            walk->pictures[i] = picture_of(walk, shown.piece, i);
        shown.picture = walk->pictures[i];
        paint_shown(painter.canvas, &shown);
        g_array_append_val(in_view, shown);
    }
    cairo_destroy(painter.canvas);
    return fruit_among(walk, (const Shown *)in_view->data, in_view->len);
}

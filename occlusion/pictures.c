#include "occlusion/pictures.h"

#include "base/parallel.h"
#include "image/decode.h"
#include "image/draw.h"
#include "model/leaves/crop.h"

// Small photos are enlarged and large ones shrunk to this, so that the labels can be read.
enum { PHOTO_SIDE = 1600 };
enum { TILE = 112, GAP = 3, HEADING = 28, COLUMNS = 12, BAND_TILES = 2 * COLUMNS, BANDS = 4 };

static void append_fraction(GString *label, const char *name, const Fruit *fruit, FractionKind kind)
{
    const double fraction = fruit_fraction(fruit, kind);
    if (isnan(fraction))
        g_string_append_printf(label, " %s ?", name);
    else if (kind == FRACTION_OCCLUSION || fraction >= 0.005)
        g_string_append_printf(label, " %s %.0f%%%s", name, 100 * fraction,
                               isnan(fruit->given[kind]) ? "" : "*");
}

bool picture_of_fractions(const Photo *photo, Settings settings, Image *image, Error *error)
{
    PhotoInfo info;
    if (!photo_load(photo->file, PHOTO_SIDE, image, &info, error))
        return false;
    const double scale = (double)PHOTO_SIDE / MAX(info.width, info.height);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autofree DrawnBox *boxes = g_new(DrawnBox, photo->fruit_count);
    for (int i = 0; i < photo->fruit_count; i++) {
        enum { YELLOW, PINK = 2, WHITE };
        const Fruit *fruit = &photo->fruit[i];
        GString *label = g_string_new(NULL);
        g_string_printf(label, "%d:", i + 1);
        append_fraction(label, "occ", fruit, FRACTION_OCCLUSION);
        append_fraction(label, "ovl", fruit, FRACTION_OVERLAP);
        g_ptr_array_add(labels, g_string_free(label, FALSE));
        const double most = fmax(fruit_fraction(fruit, FRACTION_OCCLUSION),
                                 fruit_fraction(fruit, FRACTION_OVERLAP));
        const int colour = most > settings.severe_above   ? PINK
                           : most >= settings.hidden_from ? YELLOW
                                                          : WHITE;
        boxes[i] =
            (DrawnBox){box_transform(fruit->box, scale, scale, 0, 0), labels->pdata[i], colour};
    }
    image_draw_boxes(image, boxes, photo->fruit_count);
    return true;
}

typedef struct {
    const Photo *photo;
    const Fruit *fruit;
    int x, y; // of its tile
} Exhibit;

typedef struct {
    Image *image;
    GArray *shown; // of Exhibit
} ContactSheet;

static double estimate_of(const Exhibit *exhibit)
{
    return exhibit->fruit->estimated[FRACTION_OCCLUSION];
}

static int by_estimate(const void *a, const void *b)
{
    return (estimate_of(a) > estimate_of(b)) - (estimate_of(a) < estimate_of(b));
}

static GArray *all_estimated(const GPtrArray *photos)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Exhibit));
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        for (int n = 0; n < photo->fruit_count && photo->state == STATE_LABELLED; n++) {
            const Exhibit exhibit = {photo, .fruit = &photo->fruit[n]};
            if (!isnan(estimate_of(&exhibit)))
                g_array_append_val(all, exhibit);
        }
    }
    g_array_sort(all, by_estimate);
    return all;
}

static bool paste_tile(void *context, int index, Error *error)
{
    const ContactSheet *sheet = context;
    const Exhibit *exhibit = &g_array_index(sheet->shown, Exhibit, index);
    const Photo *photo = exhibit->photo;
    const double scale = fmin(1, 2 * TILE / box_width(crop_window(exhibit->fruit->box)));
    g_auto(Image) whole = {0}, tile = {0};
    PhotoInfo info;
    if (!photo_load(photo->file, (int)ceil(scale * MAX(photo->width, photo->height)), &whole, &info,
                    error) ||
        !image_new(&tile, TILE, TILE, error))
        return false;
    crop_fill(&tile, &whole,
              box_transform(exhibit->fruit->box, (double)whole.width / info.width,
                            (double)whole.height / info.height, 0, 0));
    for (int row = 0; row < TILE; row++)
        memcpy(image_pixel(sheet->image, exhibit->x, exhibit->y + row), image_pixel(&tile, 0, row),
               image_bytes(TILE, 1));
    return true;
}

static void write_text(cairo_t *canvas, double x, double y, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(canvas, text, &extents);
    cairo_set_source_rgb(canvas, 0, 0, 0);
    cairo_rectangle(canvas, x, y, extents.x_advance + 6, 17);
    cairo_fill(canvas);
    cairo_set_source_rgb(canvas, 1, 1, 1);
    cairo_move_to(canvas, x + 3, y + 13);
    cairo_show_text(canvas, text);
    cairo_new_path(canvas);
}

static void mark_tile(cairo_t *canvas, const Exhibit *exhibit)
{
    const Box window = crop_window(exhibit->fruit->box);
    const double scale = TILE / box_width(window);
    const Box box =
        box_transform(exhibit->fruit->box, scale, scale, exhibit->x - window.xmin * scale,
                      exhibit->y - window.ymin * scale);
    cairo_set_source_rgba(canvas, 1, 1, 0.2, 0.8);
    cairo_set_line_width(canvas, 1);
    cairo_rectangle(canvas, box.xmin, box.ymin, box_width(box), box_height(box));
    cairo_stroke(canvas);
    g_autoptr(GString) label = g_string_new(NULL);
    g_string_printf(label, "%.0f%%", 100 * estimate_of(exhibit));
    if (!isnan(exhibit->fruit->given[FRACTION_OCCLUSION]))
        g_string_append_printf(label, ", given %.0f%%",
                               100 * exhibit->fruit->given[FRACTION_OCCLUSION]);
    write_text(canvas, exhibit->x, exhibit->y, label->str);
}

// Places a sample of a band's fruit from `top` down, and returns where the next band starts.
static int place_band(GArray *shown, const Exhibit *band, int count, int top)
{
    const int tiles = MIN(count, BAND_TILES);
    for (int i = 0; i < tiles; i++) {
        Exhibit exhibit = band[(int)((i + 0.5) * count / tiles)];
        exhibit.x = GAP + i % COLUMNS * (TILE + GAP);
        exhibit.y = top + HEADING + i / COLUMNS * (TILE + GAP);
        g_array_append_val(shown, exhibit);
    }
    return top + HEADING + (tiles + COLUMNS - 1) / COLUMNS * (TILE + GAP);
}

bool picture_of_bands(const GPtrArray *photos, Settings settings, Image *image, Progress *progress,
                      Error *error)
{
    g_autoptr(GArray) all = all_estimated(photos);
    if (all->len == 0)
        return fail(error, "no fruit on a labelled photo has an estimate, so there is nothing to "
                           "show; `cit-status` says what to do next");
    const Exhibit *sorted = (const Exhibit *)all->data;
    const double middle =
        settings.hidden_from + 0.4 * (settings.severe_above - settings.hidden_from);
    const double edges[BANDS + 1] = {0, settings.hidden_from, middle,
                                     nextafter(settings.severe_above, 1), nextafter(1, 2)};
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(Exhibit));
    int tops[BANDS + 1] = {0}, counts[BANDS] = {0};
    for (int band = 0, first = 0; band < BANDS; first += counts[band++]) {
        for (guint i = first; i < all->len && estimate_of(&sorted[i]) < edges[band + 1]; i++)
            counts[band]++;
        tops[band + 1] = place_band(shown, sorted + first, counts[band], tops[band]);
    }
    if (!image_new(image, GAP + COLUMNS * (TILE + GAP), tops[BANDS], error))
        return false;
    memset(image->pixels, 0, image_bytes(image->width, image->height));
    if (!parallel_run(paste_tile, &(ContactSheet){image, shown}, (int)shown->len, "Drawing",
                      progress, error))
        return false;
    cairo_t *canvas = image_canvas(image);
    cairo_set_font_size(canvas, 13);
    for (guint i = 0; i < shown->len; i++)
        mark_tile(canvas, &g_array_index(shown, Exhibit, i));
    for (int band = 0; band < BANDS; band++) {
        g_autofree char *heading =
            g_strdup_printf("Estimated occlusion %.0f to %.0f%%: %d of %u fruit", 100 * edges[band],
                            100 * edges[band + 1], counts[band], all->len);
        write_text(canvas, 0, tops[band] + 8, heading);
    }
    cairo_destroy(canvas);
    return true;
}

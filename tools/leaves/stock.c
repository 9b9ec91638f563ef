#include "tools/leaves/stock.h"

#include "base/parallel.h"
#include "image/scene.h"
#include "model/leaves/outline.h"
#include "tools/orchard.h"

#include <string.h>

// At these sizes a typical fruit has a little more detail than its crop shows.
enum { APPLE_SIDE = 400, SCENE_SIDE = 320 };
static const struct {
    const char *folder, *list; // with no list, all of the folder
    int side, draws;
} sets[] = {{"orchard957/photos", "orchard957/splits/train.txt", APPLE_SIDE, 2},
            {"more-fruit/apple-ripe", NULL, APPLE_SIDE, 1},
            {"more-fruit/apple-unripe", NULL, APPLE_SIDE, 1},
            {"more-fruit/cherry-ripening", NULL, 0, 1},
            {"more-fruit/cherry-green", NULL, 0, 1},
            {"more-fruit/grape", NULL, 0, 3},
            {"more-fruit/orange", NULL, 1400, 50}};

enum { SPOT_TRIES = 150, SPOT_RADIUS = 26, TEACHER_VIEWS = 4 };

static const double smooth_skin = 0.052, unhidden_below = 0.06, views_agree_within = 0.15;

void square_mirror(void *items, int side, size_t item_bytes, int view)
{
    g_autofree char *before = g_memdup2(items, (size_t)side * side * item_bytes);
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            const int u = view & 1 ? side - 1 - x : x, v = view & 2 ? side - 1 - y : y;
            memcpy((char *)items + (y * side + x) * item_bytes,
                   before + (view & 4 ? u * side + v : v * side + u) * item_bytes, item_bytes);
        }
    }
}

void crop_mirror(Crop *crop, int view)
{
    square_mirror(crop->pixels, CROP_SIDE, PIXEL_BYTES, view);
    square_mirror(crop->guide, MAP_SIDE, PIXEL_BYTES, view);
}

void crop_trust_box(Crop *crop)
{
    for (int cell = 0; cell < MAP_CELLS; cell++)
        crop->guide[cell * PIXEL_BYTES + PIXEL_BLUE] = crop->guide[cell * PIXEL_BYTES + PIXEL_RED];
}

static void specimen_clear(void *specimen)
{
    image_clear(&((Specimen *)specimen)->truth);
}

static void stock_start(Stock *stock, int count)
{
    *stock = (Stock){g_new0(StockPhoto, count), count, g_ptr_array_new()};
    for (StockPhoto *photo = stock->photos; photo < stock->photos + count; photo++) {
        photo->foliage = g_array_new(FALSE, FALSE, sizeof(Spot));
        photo->skins = g_array_new(FALSE, FALSE, sizeof(Spot));
        photo->fruit = g_array_new(FALSE, FALSE, sizeof(Specimen));
        g_array_set_clear_func(photo->fruit, specimen_clear);
    }
}

void stock_clear(Stock *stock)
{
    for (int i = 0; i < stock->count; i++) {
        image_clear(&stock->photos[i].image);
        g_array_unref(stock->photos[i].foliage);
        g_array_unref(stock->photos[i].skins);
        g_array_unref(stock->photos[i].fruit);
    }
    g_free(stock->photos);
    g_clear_pointer(&stock->draws, g_ptr_array_unref);
}

static bool is_foliage(const StockPhoto *photo, Spot spot)
{
    const Box square = {spot.x - spot.radius, spot.y - spot.radius, spot.x + spot.radius,
                        spot.y + spot.radius};
    for (guint i = 0; i < photo->fruit->len; i++)
        if (box_iou(square, g_array_index(photo->fruit, Specimen, i).box) > 0)
            return false;
    int green = 0, all = 0;
    for (int y = (int)square.ymin; y < square.ymax; y += 3) {
        for (int x = (int)square.xmin; x < square.xmax; x += 3, all++) {
            const uint8_t *pixel = image_pixel(spot.picture, x, y);
            green += pixel[PIXEL_GREEN] > pixel[PIXEL_RED] - 8 &&
                     pixel[PIXEL_GREEN] > pixel[PIXEL_BLUE] + 2;
        }
    }
    return green > 0.8 * all;
}

// The root mean square step between neighbouring pixels, as a fraction of the brightness.
static double roughness(Spot spot)
{
    double steps = 0, brightness = 0;
    int count = 0;
    for (int y = (int)-spot.radius; y <= (int)spot.radius; y++) {
        for (int x = (int)-spot.radius; x <= (int)spot.radius; x++) {
            if (hypot(x, y) > spot.radius)
                continue;
            const uint8_t *here = image_pixel(spot.picture, (int)(spot.x + x), (int)(spot.y + y));
            const uint8_t *next =
                image_pixel(spot.picture, (int)(spot.x + x + 1), (int)(spot.y + y + 1));
            for (int channel = 0; channel <= PIXEL_RED; channel++, count++) {
                steps += pow(here[channel] - next[channel], 2);
                brightness += here[channel];
            }
        }
    }
    return sqrt(steps / count) / (brightness / count + 100);
}

static bool is_well_inside(const Specimen *fruit)
{
    const Box box = fruit->box;
    return box.xmin > 2 && box.ymin > 2 && box.xmax < fruit->picture->width - 2 &&
           box.ymax < fruit->picture->height - 2;
}

static void find_spots(StockPhoto *photo, Random random)
{
    const Image *image = &photo->image;
    for (int i = 0; i < SPOT_TRIES; i++) {
        const Spot spot = {image, random_uniform(&random, SPOT_RADIUS, image->width - SPOT_RADIUS),
                           random_uniform(&random, SPOT_RADIUS, image->height - SPOT_RADIUS),
                           SPOT_RADIUS};
        if (is_foliage(photo, spot))
            g_array_append_val(photo->foliage, spot);
    }
    for (guint i = 0; i < photo->fruit->len; i++) {
        const Specimen *fruit = &g_array_index(photo->fruit, Specimen, i);
        const Box box = fruit->box;
        const double side = fmin(box_width(box), box_height(box));
        const Spot face = {image, (box.xmin + box.xmax) / 2, (box.ymin + box.ymax) / 2, side / 3};
        if (is_well_inside(fruit) && side > 26 && side * side > 0.8 * box_area(box) &&
            roughness(face) < smooth_skin)
            g_array_append_val(photo->skins, face);
    }
}

typedef struct {
    StockPhoto *photos;
    const char *folder;
    char **stems;
    int side;
    uint64_t seed;
} Source;

static bool load_photo(void *context, int index, Error *error)
{
    const Source *source = context;
    StockPhoto *photo = &source->photos[index];
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    if (!orchard_load(source->folder, source->stems[index], source->side, &photo->image, boxes,
                      NULL, error))
        return false;
    for (guint i = 0; i < boxes->len; i++) {
        const Box box = g_array_index(boxes, Box, i);
        const Specimen fruit = {&photo->image, .box = box, .given = box};
        g_array_append_val(photo->fruit, fruit);
    }
    find_spots(photo, random_stream(source->seed, index));
    return true;
}

static GStrv stems_of(const char *data, size_t set, Error *error)
{
    const char *list = sets[set].list;
    g_autofree char *path = g_build_filename(data, list ? list : sets[set].folder, NULL);
    return list ? orchard_stems(path, error) : orchard_stems_in(path, error);
}

bool stock_load(Stock *stock, const char *data, Error *error)
{
    g_autoptr(GPtrArray) stems = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    guint count = 0;
    for (size_t set = 0; set < G_N_ELEMENTS(sets); set++) {
        g_ptr_array_add(stems, stems_of(data, set, error));
        if (!stems->pdata[set])
            return false;
        count += g_strv_length(stems->pdata[set]);
    }
    stock_start(stock, (int)count);
    StockPhoto *next = stock->photos;
    for (size_t set = 0; set < G_N_ELEMENTS(sets); set++) {
        g_autofree char *folder = g_build_filename(data, sets[set].folder, NULL);
        Source source = {next, folder, stems->pdata[set], sets[set].side, set};
        const int photos = (int)g_strv_length(source.stems);
        if (!parallel_run(load_photo, &source, photos, "Loading", NULL, error))
            return false;
        for (int i = 0; i < photos * sets[set].draws; i++)
            g_ptr_array_add(stock->draws, next + i % photos);
        next += photos;
    }
    return true;
}

static Image blank_truth(int side)
{
    return (Image){side, side, g_malloc0(image_bytes(side, side))};
}

static Image rendered_truth(const SceneFruit *fruit, int number, const Image *map)
{
    const Box window = crop_window(fruit->box), outline = fruit->outline;
    const Image truth = blank_truth(CROP_SIDE);
    for (int i = 0; i < CROP_SIDE * CROP_SIDE; i++) {
        const int column = i % CROP_SIDE, row = i / CROP_SIDE;
        const double x = window.xmin + (column + 0.5) * box_width(window) / CROP_SIDE;
        const double y = window.ymin + (row + 0.5) * box_width(window) / CROP_SIDE;
        if (x < 0 || y < 0 || x >= map->width || y >= map->height ||
            hypot((x - outline.xmin) / box_width(outline) - 0.5,
                  (y - outline.ymin) / box_height(outline) - 0.5) > 0.5)
            continue;
        const uint8_t *front = image_pixel(map, (int)x, (int)y);
        const Seen seen = front[SCENE_FOLIAGE]                  ? SEEN_FOLIAGE
                          : front[SCENE_NEAREST_FRUIT] > number ? SEEN_OTHER_FRUIT
                                                                : SEEN_FRUIT;
        truth.pixels[i * PIXEL_BYTES + seen] = 255;
    }
    return truth;
}

static bool render_photo(void *context, int index, Error *error)
{
    static const SceneTheme themes[] = {SCENE_OVERGROWN, SCENE_LEAFY, SCENE_OVERGROWN,
                                        SCENE_TOUCHING, SCENE_CLUSTERED};
    const Source *source = context;
    StockPhoto *photo = &source->photos[index];
    Random random = random_stream(source->seed, index);
    Scene scene;
    g_auto(Image) map = {0};
    const bool rendered = scene_render_mapped(&scene, &map, SCENE_SIDE, SCENE_SIDE,
                                              themes[index % G_N_ELEMENTS(themes)], &random, error);
    photo->image = scene.image;
    for (int i = 0; rendered && i < scene.fruit_count; i++) {
        const SceneFruit *drawn = &scene.fruit[i];
        const Specimen fruit = {&photo->image, drawn->box, drawn->box,
                                rendered_truth(drawn, i + 1, &map), drawn->behind_foliage};
        g_array_append_val(photo->fruit, fruit);
    }
    return rendered;
}

bool stock_render(Stock *stock, int count, uint64_t seed, Error *error)
{
    stock_start(stock, count);
    for (int i = 0; i < count; i++)
        g_ptr_array_add(stock->draws, &stock->photos[i]);
    Source source = {stock->photos, .seed = seed};
    return parallel_run(render_photo, &source, count, "Rendering", NULL, error);
}

// The mean of the views' maps, and how far apart their visible fractions lie.
static bool map_from_all_sides(LeafEstimator *teacher, const Specimen *fruit, FruitMap *mean,
                               double *spread, Error *error)
{
    double least = 1, most = 0;
    *mean = (FruitMap){0};
    for (int view = 0; view < TEACHER_VIEWS; view++) {
        Crop crop;
        FruitMap map;
        crop_cut(&crop, fruit->picture, fruit->box);
        crop_trust_box(&crop);
        crop_mirror(&crop, view);
        if (!leaf_estimator_map(teacher, &crop, &map, error))
            return false;
        square_mirror(map.cells, MAP_SIDE, sizeof map.cells[0], view);
        least = fmin(least, fruit_map_fraction(&map, SEEN_FRUIT));
        most = fmax(most, fruit_map_fraction(&map, SEEN_FRUIT));
        for (int cell = 0; cell < MAP_CELLS; cell++)
            for (Seen seen = 0; seen < SEEN_KINDS; seen++)
                mean->cells[cell][seen] += map.cells[cell][seen] / TEACHER_VIEWS;
    }
    *spread = most - least;
    return true;
}

// The largest disc that surely holds nothing but the mapped fruit.
static Spot face_of(const Specimen *fruit, const FruitMap *map)
{
    const Box window = crop_window(fruit->box);
    double area = 0, x = 0, y = 0;
    for (int cell = 0; cell < MAP_CELLS; cell++) {
        const int column = cell % MAP_SIDE, row = cell / MAP_SIDE;
        area += map->cells[cell][SEEN_FRUIT];
        x += map->cells[cell][SEEN_FRUIT] * (column + 0.5);
        y += map->cells[cell][SEEN_FRUIT] * (row + 0.5);
    }
    const double cell_side = box_width(window) / MAP_SIDE;
    return (Spot){fruit->picture, window.xmin + cell_side * x / area,
                  window.ymin + cell_side * y / area, 0.86 * cell_side * sqrt(area / M_PI)};
}

static Image truth_from(const FruitMap *map, bool unhidden)
{
    const Image truth = blank_truth(MAP_SIDE);
    for (int cell = 0; cell < MAP_CELLS; cell++)
        for (Seen seen = 0; seen < SEEN_KINDS; seen++)
            truth.pixels[cell * PIXEL_BYTES + (unhidden ? SEEN_FRUIT : seen)] +=
                (uint8_t)(254.9F * map->cells[cell][seen]);
    return truth;
}

bool stock_label(Stock *stock, LeafEstimator *teacher, Error *error)
{
    for (StockPhoto *photo = stock->photos; photo < stock->photos + stock->count; photo++) {
        g_array_set_size(photo->skins, 0);
        for (guint i = 0; i < photo->fruit->len; i++) {
            Specimen *fruit = &g_array_index(photo->fruit, Specimen, i);
            FruitMap map;
            double spread;
            image_clear(&fruit->truth);
            FruitOutline outline;
            if (!leaf_outline(teacher, fruit->picture, fruit->given, &outline, error))
                return false;
            fruit->box = outline.looseness > M_SQRT2 ? outline.whole : fruit->given;
            if (!map_from_all_sides(teacher, fruit, &map, &spread, error))
                return false;
            if (spread > views_agree_within)
                continue;
            const bool unhidden = 1 - fruit_map_fraction(&map, SEEN_FRUIT) < unhidden_below;
            fruit->truth = truth_from(&map, unhidden);
            if (unhidden && is_well_inside(fruit)) {
                const Spot face = face_of(fruit, &map);
                g_array_append_val(photo->skins, face);
            }
        }
    }
    return true;
}

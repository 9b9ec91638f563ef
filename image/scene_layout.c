// Places fruit and the foliage before them. Each fruit is given a fraction to hide, and a leaf is
// kept only if it takes no fruit far past its fraction, as judged on 64 points of each.
#include "image/scene_layout.h"

enum { PROBES = 64, OUTLINE_STEPS = 12 };

// At least this fraction of every fruit stays in view, or nobody would have labelled it.
static const double least_visible = 0.16;

typedef struct {
    double x[PROBES], y[PROBES];
    uint64_t behind_foliage, out_of_view; // a bit a point
    double wanted;                        // the fraction to put behind foliage
} Probes;

static double fraction_of(uint64_t points)
{
    return __builtin_popcountll(points) / (double)PROBES;
}

Blade blade_random(bool branch, double x, double y, double radius, Random *random)
{
    Blade blade = {.branch = branch, .angle = random_uniform(random, 0, 2 * M_PI)};
    blade.length =
        radius * (branch ? random_uniform(random, 10, 22) : random_uniform(random, 2, 3.6));
    blade.width =
        branch ? random_uniform(random, 0.008, 0.018) : random_uniform(random, 0.13, 0.27);
    blade.bend = random_uniform(random, -0.11, 0.11);
    blade.x = x - cos(blade.angle) * blade.length / 2;
    blade.y = y - sin(blade.angle) * blade.length / 2;
    return blade;
}

double blade_offset(const Blade *blade, double along, double across)
{
    const double arch = 4 * along * (1 - along);
    const double girth = blade->branch ? 1 - 0.75 * along : arch * (1.2 - 0.4 * along);
    const double wiggle =
        blade->branch ? 1 + 3 * (along - 0.5) * (along - 0.2) * blade->bend * 20 : 1;
    return blade->bend * arch * wiggle + across * blade->width * girth;
}

void blade_enter(cairo_t *canvas, const Blade *blade)
{
    cairo_translate(canvas, blade->x, blade->y);
    cairo_rotate(canvas, blade->angle);
    cairo_scale(canvas, blade->length, blade->length);
}

void blade_trace(cairo_t *canvas, const Blade *blade, double from, double to)
{
    cairo_new_sub_path(canvas);
    for (int i = 0; i <= 2 * OUTLINE_STEPS + 1; i++) {
        const bool outward = i <= OUTLINE_STEPS;
        const double along = (outward ? i : 2 * OUTLINE_STEPS + 1 - i) / (double)OUTLINE_STEPS;
        cairo_line_to(canvas, along, blade_offset(blade, along, outward ? from : to));
    }
    cairo_close_path(canvas);
}

static uint64_t points_under_blade(const Probes *probes, const Blade *blade)
{
    const double c = cos(blade->angle) / blade->length, s = sin(blade->angle) / blade->length;
    uint64_t points = 0;
    for (int i = 0; i < PROBES; i++) {
        const double dx = probes->x[i] - blade->x, dy = probes->y[i] - blade->y;
        const double along = dx * c + dy * s, offset = dy * c - dx * s;
        if (along > 0 && along < 1 && offset > blade_offset(blade, along, -1) &&
            offset < blade_offset(blade, along, 1))
            points |= UINT64_C(1) << i;
    }
    return points;
}

static uint64_t points_under_globe(const Probes *probes, const Globe *globe)
{
    uint64_t points = 0;
    for (int i = 0; i < PROBES; i++)
        if (hypot((probes->x[i] - globe->x) / globe->radius_x,
                  (probes->y[i] - globe->y) / globe->radius_y) < 1)
            points |= UINT64_C(1) << i;
    return points;
}

// A sunflower's spiral spreads the points evenly.
static Probes probes_on(const Globe *globe, const SceneLayout *layout)
{
    Probes probes = {0};
    for (int i = 0; i < PROBES; i++) {
        const double reach = sqrt((i + 0.5) / PROBES), angle = i * M_PI * (3 - sqrt(5));
        const double x = globe->x + globe->radius_x * reach * cos(angle);
        const double y = globe->y + globe->radius_y * reach * sin(angle);
        if (x < 0 || y < 0 || x >= layout->width || y >= layout->height)
            probes.out_of_view |= UINT64_C(1) << i;
        probes.x[i] = x;
        probes.y[i] = y;
    }
    return probes;
}

// Adds the fruit in front, unless it touches one of another cluster, which lie before
// `cluster_start`, or hides too much of any.
static bool try_fruit(SceneLayout *layout, Probes *probes, Globe globe, int cluster_start)
{
    uint64_t hidden[SCENE_MAX_FRUIT];
    const int count = layout->fruit_count;
    if (count == SCENE_MAX_FRUIT)
        return false;
    probes[count] = probes_on(&globe, layout);
    if (fraction_of(probes[count].out_of_view) > 0.4)
        return false;
    for (int i = 0; i < count; i++) {
        const Globe *other = &layout->fruit[i];
        const double apart = hypot(globe.x - other->x, globe.y - other->y);
        if (i < cluster_start && apart < 1.1 * (globe.radius_x + other->radius_x))
            return false;
        hidden[i] = probes[i].out_of_view | points_under_globe(&probes[i], &globe);
        if (fraction_of(hidden[i]) > 1 - 1.4 * least_visible)
            return false;
    }
    for (int i = 0; i < count; i++)
        probes[i].out_of_view = hidden[i];
    layout->fruit[layout->fruit_count++] = globe;
    return true;
}

static Globe globe_random(double x, double y, double radius, double ripeness, Random *random)
{
    const double squash = random_uniform(random, 0.9, 1.05);
    const bool ripe = random_uniform(random, 0, 1) < ripeness;
    radius *= random_uniform(random, 0.9, 1.1) * (ripe ? 1 : 0.92);
    return (Globe){x, y, radius, radius * squash, ripe};
}

static void place_cluster(SceneLayout *layout, Probes *probes, int size, double spacing,
                          double ripeness, Random *random)
{
    const int start = layout->fruit_count;
    const double radius = layout->radius * random_uniform(random, 0.75, 1.25);
    for (int tries = 0; tries < 30 && layout->fruit_count < start + size; tries++) {
        double x = random_uniform(random, 0, layout->width);
        double y = random_uniform(random, 0, layout->height);
        if (layout->fruit_count > start) {
            const Globe *last = &layout->fruit[layout->fruit_count - 1];
            const double outward = last == &layout->fruit[start]
                                       ? random_uniform(random, 0, 2 * M_PI)
                                       : atan2(last->y - last[-1].y, last->x - last[-1].x);
            const double angle = outward + random_uniform(random, -1.1, 1.1);
            const double step = radius * spacing * random_uniform(random, 0.88, 1.12);
            x = last->x + step * cos(angle);
            y = last->y + step * sin(angle);
        }
        try_fruit(layout, probes, globe_random(x, y, radius, ripeness, random), start);
    }
}

static void place_fruit(SceneLayout *layout, Probes *probes, SceneTheme theme, Random *random)
{
    // A tree is mostly at one stage.
    static const double ripeness_of_trees[] = {0.05, 0.5, 0.7, 0.95};
    const double ripeness = ripeness_of_trees[random_below(random, 4)];
    const bool crowded = theme == SCENE_TOUCHING || theme == SCENE_CLUSTERED;
    const int clusters = theme == SCENE_BARE ? 0 : (crowded ? 3 : 5) + random_below(random, 7);
    for (int i = 0; i < clusters; i++) {
        const int odds = theme == SCENE_CLEAR ? 0 : crowded ? 5 : 1;
        const bool alone = !(crowded && i < 2) && random_below(random, 10) >= odds;
        const int size = alone ? 1 : 2 + (crowded ? random_below(random, 2) : 0);
        const double spacing = theme == SCENE_CLUSTERED && i < 2 ? random_uniform(random, 0.5, 0.68)
                                                                 : random_uniform(random, 1.2, 1.7);
        place_cluster(layout, probes, size, spacing, ripeness, random);
    }
}

static double fraction_to_hide(SceneTheme theme, Random *random)
{
    const double luck = random_uniform(random, 0, 1);
    if (theme == SCENE_OVERGROWN && luck < 0.5)
        return random_uniform(random, 0.62, 0.78);
    if (theme == SCENE_OVERGROWN || theme == SCENE_LEAFY)
        return luck < 0.75 ? random_uniform(random, 0.08, 0.5) : 0;
    return theme != SCENE_CLEAR && luck < 0.2 ? random_uniform(random, 0.05, 0.2) : 0;
}

static void try_cover(SceneLayout *layout, Probes *probes, Blade blade)
{
    uint64_t covered[SCENE_MAX_FRUIT];
    if (layout->cover_count == LAYOUT_MAX_BLADES)
        return;
    for (int i = 0; i < layout->fruit_count; i++) {
        covered[i] = probes[i].behind_foliage | points_under_blade(&probes[i], &blade);
        if (fraction_of(covered[i]) > probes[i].wanted * 1.1 + 0.04 ||
            fraction_of(covered[i] | probes[i].out_of_view) > 1 - least_visible)
            return;
    }
    for (int i = 0; i < layout->fruit_count; i++)
        probes[i].behind_foliage = covered[i];
    layout->cover[layout->cover_count++] = blade;
}

static void place_cover(SceneLayout *layout, Probes *probes, Random *random)
{
    // Foliage lies in front everywhere, so that it does not give away where the fruit are.
    const double room = layout->width * layout->height / (layout->radius * layout->radius);
    const int scattered = MIN((int)(room * random_uniform(random, 0.06, 0.16)), 120);
    for (int i = 0; i < scattered; i++) {
        const double x = random_uniform(random, 0, layout->width);
        const double y = random_uniform(random, 0, layout->height);
        try_cover(layout, probes, blade_random(i < 2, x, y, layout->radius, random));
    }
    for (int i = 0; i < layout->fruit_count; i++) {
        const Globe *globe = &layout->fruit[i];
        for (int tries = 0; tries < 24 && fraction_of(probes[i].behind_foliage) < probes[i].wanted;
             tries++) {
            const double x = globe->x + globe->radius_x * random_uniform(random, -1.3, 1.3);
            const double y = globe->y + globe->radius_y * random_uniform(random, -1.3, 1.3);
            const Blade leaf = blade_random(false, x, y, layout->radius, random);
            if (points_under_blade(&probes[i], &leaf) & ~probes[i].behind_foliage)
                try_cover(layout, probes, leaf);
        }
    }
}

void layout_arrange(SceneLayout *layout, int width, int height, SceneTheme theme, Random *random)
{
    Probes probes[SCENE_MAX_FRUIT] = {0};
    *layout = (SceneLayout){.width = width, .height = height};
    const double side = fmin(sqrt((double)width * height), 2 * MIN(width, height));
    layout->radius = side * random_uniform(random, 0.04, 0.068);
    place_fruit(layout, probes, theme, random);
    for (int i = 0; i < layout->fruit_count; i++)
        probes[i].wanted = fraction_to_hide(theme, random);
    place_cover(layout, probes, random);
}

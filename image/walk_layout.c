#include "image/walk_layout.h"

// Half the width, height and depth of a crown, and the height of its middle.
#define CROWN_X 0.8
#define CROWN_Y 0.75
#define CROWN_Z 0.5
#define CROWN_HEIGHT 1.25

#define TREE_SPACING 1.4
#define FRUIT_RADIUS 0.042

// The camera sees this far to each side, for each metre of distance.
#define SIDE_VIEW 1.1

// Rises from 0 to 1 and falls again between two fractions of the walk.
static double plateau(double fraction, double from, double to)
{
    return CLAMP(MIN(fraction - from, to - fraction) / 0.03, 0, 1);
}

static double pace(double fraction)
{
    return 1 - plateau(fraction, 0.25, 0.4) - 2 * plateau(fraction, 0.6, 0.74);
}

// From -1 to 1, and never quite repeating.
static double tremble(double time, double hertz, double phase)
{
    const double angle = 2 * M_PI * hertz * time + phase;
    return 0.55 * sin(angle) + 0.3 * sin(2.37 * angle) + 0.15 * sin(5.11 * angle);
}

WalkCamera walk_camera(const WalkLayout *layout, double time)
{
    enum { STEPS = 1000 };
    double way = 0;
    for (int i = 0; i < STEPS; i++)
        way += pace(time * (i + 0.5) / STEPS / layout->seconds) * time / STEPS;
    const double phase = layout->phase, shake = layout->shake;
    const double bob = 0.02 * pace(time / layout->seconds) * sin(2 * M_PI * 1.7 * time);
    // The camera is so low that the ground under the trees just shows.
    return (WalkCamera){.x = layout->speed * way,
                        .y = 0.3 * layout->distance + bob,
                        .z = 0.2 * tremble(time, 0.05, phase),
                        .yaw = layout->yaw + 1.5 * shake * tremble(time, 0.6, 2 * phase),
                        .pitch = shake * tremble(time, 0.9, 3 * phase),
                        .roll = 1.5 * shake * tremble(time, 0.7, 4 * phase)};
}

typedef struct {
    GArray *pieces;
    Random *random;
    int shoots, clusters; // of an average tree
    double ripeness;
    int fruit;
} Planter;

static double vary(const Planter *planter, double low, double high)
{
    return random_uniform(planter->random, low, high);
}

static Piece in_crown(const Planter *planter, Piece tree, PieceKind kind)
{
    double x = 1, y = 1, z = 1;
    while (x * x * x * x + y * y * y * y + z * z > 1) {
        x = vary(planter, -1, 1);
        y = vary(planter, -1, 1);
        z = vary(planter, -1, 1);
    }
    return (Piece){kind,
                   tree.place,
                   tree.x + CROWN_X * x,
                   CROWN_HEIGHT + CROWN_Y * y,
                   tree.z + CROWN_Z * z,
                   FRUIT_RADIUS,
                   .light = 0.8 - 0.3 * z};
}

static void add_fruit(Planter *planter, Piece fruit)
{
    fruit.ripe = vary(planter, 0, 1) < planter->ripeness;
    fruit.radius = FRUIT_RADIUS * vary(planter, 0.82, 1.15);
    fruit.number = ++planter->fruit;
    g_array_append_val(planter->pieces, fruit);
}

static void plant_tree(Planter *planter, Piece tree)
{
    for (int i = (int)(planter->shoots * vary(planter, 0.7, 1.3)); i > 0; i--) {
        const Piece piece = in_crown(planter, tree, i % 12 ? PIECE_SHOOT : PIECE_BRANCH);
        g_array_append_val(planter->pieces, piece);
    }
    for (int i = (int)(planter->clusters * vary(planter, 0.4, 1.6)); i > 0; i--) {
        Piece fruit = in_crown(planter, tree, PIECE_FRUIT);
        add_fruit(planter, fruit);
        while (vary(planter, 0, 1) < 0.35) {
            const double around = vary(planter, 0, 2 * M_PI), deeper = vary(planter, -1, 1);
            fruit.x += 2 * FRUIT_RADIUS * cos(deeper) * cos(around);
            fruit.y += 2 * FRUIT_RADIUS * cos(deeper) * sin(around);
            fruit.z += 2 * FRUIT_RADIUS * sin(deeper);
            add_fruit(planter, fruit);
        }
    }
}

static Piece on_ground(const Planter *planter, Piece tree, PieceKind kind, double depth)
{
    const double x = tree.x + TREE_SPACING * vary(planter, -0.5, 0.5);
    const double z = tree.z + depth * vary(planter, -1, 1);
    return (Piece){kind,         WALK_GROUND,  x, kind == PIECE_FRUIT ? FRUIT_RADIUS : 0, z,
                   FRUIT_RADIUS, .light = 1.15};
}

static void plant_row(Planter *planter, WalkPlace place, double z, double end)
{
    const double start = MIN(0, end) - SIDE_VIEW * z;
    const int trees = (int)((fabs(end) + 2 * SIDE_VIEW * z) / TREE_SPACING) + 2;
    for (int i = 0; i < trees; i++) {
        const Piece tree = {.place = place, .x = start + i * TREE_SPACING, .z = z};
        plant_tree(planter, tree);
        for (int tuft = 0; tuft < 40; tuft++) {
            const Piece grass = on_ground(planter, tree, PIECE_GRASS, 0.4 * z);
            g_array_append_val(planter->pieces, grass);
        }
        for (int left = random_below(planter->random, 6); place == WALK_NEAR_ROW && left; left--)
            add_fruit(planter, on_ground(planter, tree, PIECE_FRUIT, 0.4));
    }
}

static int farthest_first(const void *a, const void *b)
{
    const double nearer = ((const Piece *)b)->z - ((const Piece *)a)->z;
    return (nearer > 0) - (nearer < 0);
}

WalkLayout walk_arrange(double seconds, Random *random)
{
    WalkLayout layout = {seconds, .pieces = g_array_new(FALSE, FALSE, sizeof(Piece))};
    Planter planter = {layout.pieces, .random = random};
    layout.speed = vary(&planter, 0.5, 1.1);
    layout.speed *= random_below(random, 2) ? 1 : -1;
    layout.distance = vary(&planter, 1.9, 2.8);
    layout.yaw = vary(&planter, -0.2, 0.2);
    layout.shake = vary(&planter, 0.008, 0.03);
    layout.wind = vary(&planter, 0, 0.02);
    layout.phase = vary(&planter, 0, 100);
    planter.shoots = (int)vary(&planter, 100, 220);
    planter.clusters = (int)vary(&planter, 15, 45);
    planter.ripeness = vary(&planter, 0.3, 1);
    const double end = walk_camera(&layout, seconds).x;
    plant_row(&planter, WALK_NEAR_ROW, layout.distance, end);
    plant_row(&planter, WALK_ROW_BEHIND, layout.distance + vary(&planter, 3, 4), end);
    g_array_sort(layout.pieces, farthest_first);
    return layout;
}

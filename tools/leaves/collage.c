#include "tools/leaves/collage.h"

typedef struct {
    Stack *stack;
    const Stock *real;
    const StockPhoto *home; // most of the material comes from one photo, and so shares its light
    Random *random;
    float scale; // of the photo's pixels in a radius
    float edge;  // the width of an edge that is in focus
    float shadow_x, shadow_y, shade;
    float girth, neck; // of its kind of fruit
    bool leafy_ground;
} Studio;

static const StockPhoto *any_photo(const Stock *stock, Random *random)
{
    return stock->draws->pdata[random_below(random, (int)stock->draws->len)];
}

static Spot pick_spot(const Studio *studio, bool skin)
{
    const StockPhoto *photo = studio->home;
    while ((skin ? photo->skins : photo->foliage)->len == 0 || chance(studio->random, 0.1))
        photo = any_photo(studio->real, studio->random);
    const GArray *spots = skin ? photo->skins : photo->foliage;
    return g_array_index(spots, Spot, random_below(studio->random, (int)spots->len));
}

// Puts the spot's middle at (x, y), turned at random, with `scale` of its pixels to a radius.
static Texture lay_spot(Spot spot, float x, float y, float scale, Random *random)
{
    const float angle = between(random, 0, 2 * M_PI);
    const float c = scale * cosf(angle), s = scale * sinf(angle);
    return (Texture){spot.picture, {spot.x - c * x + s * y, spot.y - s * x - c * y, c, s}};
}

static Colour grey(float level)
{
    return (Colour){level, level, level};
}

static Layer layer_at(const Studio *studio, Shape shape, float x, float y, float size)
{
    Random *random = studio->random;
    const float angle = between(random, 0, 2 * M_PI);
    const float blur = chance(random, 0.12) ? between(random, 1.5, 3.5) : 1;
    return (Layer){
        shape,          LAYER_FOLIAGE, x,           y,
        size,           cosf(angle),   sinf(angle), .sharpness = size / (studio->edge * blur),
        .tint = grey(1)};
}

static void push(const Studio *studio, Layer layer)
{
    if (studio->stack->count < MAX_LAYERS - 1 || layer.role == LAYER_SUBJECT)
        studio->stack->layers[studio->stack->count++] = layer;
}

static void push_with_shadow(const Studio *studio, Layer layer)
{
    push(studio, layer);
    if (layer.shape == SHAPE_SPRAY || chance(studio->random, 0.45))
        return;
    const float distance = between(studio->random, 0.05, 0.4);
    layer.role = LAYER_SHADOW;
    layer.x += studio->shadow_x * distance;
    layer.y += studio->shadow_y * distance;
    layer.rim = studio->shade;
    layer.sharpness /= between(studio->random, 1, 5);
    push(studio, layer);
}

static Colour leaf_colour(const Studio *studio)
{
    const Texture texture = lay_spot(pick_spot(studio, false), 0, 0, 6, studio->random);
    Colour sum = {0};
    for (int i = -1; i <= 1; i++)
        sum += texture_at(&texture, (float)i, 0);
    return sum / (3 * 255);
}

static Layer leaf_at(const Studio *studio, float x, float y)
{
    Random *random = studio->random;
    Layer leaf = layer_at(studio, SHAPE_LEAF, x, y, between(random, 0.55, 1.7));
    leaf.width = between(random, 0.15, 0.62);
    leaf.bend = between(random, -0.35, 0.35);
    leaf.taper = between(random, -0.6, 0.6);
    const float kind = between(random, 0, 1);
    if (kind < 0.22 && studio->leafy_ground) {
        // A leaf that cannot be told from the canopy behind, except where it crosses the fruit.
        leaf.texture = studio->stack->ground;
        return leaf;
    }
    if (kind < 0.8) {
        leaf.texture = lay_spot(pick_spot(studio, false), x, y,
                                studio->scale * between(random, 0.15, 0.9), random);
        leaf.tint = grey(between(random, 0.75, 1.35));
    } else {
        leaf.tint = leaf_colour(studio) * between(random, 0.6, 1.5);
    }
    if (chance(random, 0.07))
        leaf.tint *= (Colour){0.8F, 1.1F, 1.4F}; // yellowed
    leaf.slope = between(random, -0.25, 0.25);
    leaf.fold = between(random, -0.2, 0.2) * between(random, 0, 1);
    leaf.rim = between(random, -0.1, 0.3);
    leaf.gloss = chance(random, 0.3) ? between(random, 0, 70) : 0;
    leaf.gloss_x = between(random, -0.6, 0.6);
    return leaf;
}

static Layer spray_at(const Studio *studio, float x, float y)
{
    Random *random = studio->random;
    Layer spray = layer_at(studio, SHAPE_SPRAY, x, y, between(random, 0.6, 1.3));
    spray.texture = studio->leafy_ground && chance(random, 0.5)
                        ? studio->stack->ground
                        : lay_spot(pick_spot(studio, false), x, y,
                                   studio->scale * between(random, 0.3, 0.8), random);
    for (int i = 0; i < 9; i++) {
        const int column = i % 3 - 1, row = i / 3 - 1;
        spray.threshold += texture_at(&spray.texture, x + 0.5F * (float)column,
                                      y + 0.5F * (float)row)[PIXEL_GREEN] /
                           9;
    }
    spray.width = between(random, 0.005, 0.025);
    return spray;
}

static Layer branch_at(const Studio *studio, float x, float y)
{
    Random *random = studio->random;
    Layer branch = layer_at(studio, SHAPE_BRANCH, x, y, between(random, 2, 4));
    branch.width = (0.04F + 0.45F * powf(between(random, 0, 1), 3)) / branch.size;
    branch.bend = between(random, -0.25, 0.25);
    branch.taper = between(random, -0.4, 0.4);
    const float warm_up = between(random, 0, 0.3);
    branch.tint = (Colour){1 - warm_up, 1, 1 + warm_up} * between(random, 0.15, 0.7);
    branch.slope = between(random, -0.4, 0.4);
    branch.fold = between(random, -0.5, 0.5);
    branch.rim = between(random, 0, 0.4);
    return branch;
}

static Layer foliage_near(const Studio *studio, double nearest, double farthest)
{
    Random *random = studio->random;
    const float angle = between(random, 0, 2 * M_PI), distance = between(random, nearest, farthest);
    const float x = distance * cosf(angle), y = distance * sinf(angle);
    const float kind = between(random, 0, 1);
    return kind < 0.62   ? leaf_at(studio, x, y)
           : kind < 0.86 ? spray_at(studio, x, y)
                         : branch_at(studio, x, y);
}

// No picture in `skin` asks for a painted fruit of this colour.
static Layer fruit_at(const Studio *studio, float x, float y, float size, Spot skin, Colour colour)
{
    Random *random = studio->random;
    Layer fruit = layer_at(studio, SHAPE_GLOBE, x, y, size);
    const float painted = skin.picture ? 0.5F : 1;
    fruit.role = LAYER_OTHER_FRUIT;
    fruit.width = studio->girth * between(random, 0.86, 1.1);
    fruit.neck = studio->neck;
    fruit.bend = between(random, -0.035, 0.035);
    fruit.taper = between(random, -0.25, 0.1);
    if (skin.picture)
        fruit.texture = lay_spot(skin, x, y, skin.radius / size, random);
    fruit.tint = (skin.picture ? grey(1) : colour) * between(random, 0.75, 1.2);
    if (chance(random, 0.3))
        fruit.blush = (Colour){-0.15F, -0.7F, 0.6F} * between(random, -30, 70);
    fruit.slope = painted * between(random, 0, 0.45);
    fruit.fold = painted * between(random, -0.2, 0.2);
    fruit.rim = painted * between(random, -0.1, 0.5);
    fruit.gloss = chance(random, painted * 0.7) ? between(random, 10, 190) : 0;
    fruit.gloss_x = between(random, 0, 0.6);
    fruit.gloss_y = between(random, -0.4, 0.4);
    fruit.dimple = chance(random, 0.4) ? between(random, 0.2, 0.9) : 0;
    fruit.dimple_x = between(random, -0.7, 0.7);
    fruit.dimple_y = between(random, -0.7, 0.7);
    return fruit;
}

static Colour fruit_colour(const Studio *studio)
{
    static const Colour ripe[] = {{0.08F, 0.55F, 0.98F}, {0.15F, 0.8F, 0.92F},  {0.2F, 0.15F, 0.8F},
                                  {0.35F, 0.18F, 0.3F},  {0.45F, 0.75F, 0.68F}, {0.1F, 0.4F, 0.95F},
                                  {0.08F, 0.18F, 0.85F}, {0.3F, 0.14F, 0.12F}};
    Random *random = studio->random;
    const Colour green = leaf_colour(studio) * between(random, 0.8, 1.4);
    const float ripeness = chance(random, 0.45) ? between(random, 0, 0.3) : between(random, 0.7, 1);
    return green + (ripe[random_below(random, G_N_ELEMENTS(ripe))] - green) * ripeness;
}

static void push_neighbour(const Studio *studio, float nearest, bool painted, Colour colour)
{
    Random *random = studio->random;
    const float angle = between(random, 0, 2 * M_PI), distance = nearest + between(random, 0, 1.4);
    push_with_shadow(studio, fruit_at(studio, distance * cosf(angle), distance * sinf(angle),
                                      between(random, 0.8, 1.2),
                                      painted ? (Spot){0} : pick_spot(studio, true), colour));
}

static void push_cover(const Studio *studio, int most)
{
    const double nearest = between(studio->random, 0.2, 1.2);
    for (int count = 1 + random_below(studio->random, most); count > 0; count--)
        push_with_shadow(studio, foliage_near(studio, nearest, 1.7));
}

// Shadows of leaves that are out of sight, which hide nothing.
static void push_dapples(const Studio *studio)
{
    Random *random = studio->random;
    while (chance(random, 0.3)) {
        Layer shadow = foliage_near(studio, 0.2, 1.3);
        shadow.role = LAYER_SHADOW;
        shadow.rim = between(random, 0.15, 0.6);
        shadow.sharpness /= between(random, 1.3, 5);
        push(studio, shadow);
    }
}

static void arrange_from_scratch(Studio *studio, Collage *collage)
{
    Random *random = studio->random;
    const Image *image = &studio->home->image;
    studio->leafy_ground = chance(random, 0.6);
    const Spot anywhere = {image, between(random, 0.1, 0.9) * (float)image->width,
                           between(random, 0.1, 0.9) * (float)image->height, 0};
    const float out_of_focus = chance(random, 0.12) ? between(random, 0.05, 0.4) : 1;
    studio->stack->ground = lay_spot(studio->leafy_ground ? pick_spot(studio, false) : anywhere, 0,
                                     0, studio->scale * out_of_focus, random);
    if (chance(random, 0.25)) {
        studio->girth = between(random, 0.62, 0.95);
        studio->neck = chance(random, 0.5) ? between(random, 0.1, 0.5) : 0;
    }
    // A loose box on a fruit that another half hides would not say which of them is meant.
    const float nearest = fminf(0.7F * collage->looseness * collage->looseness, 1.5F);
    const bool painted = chance(random, 0.35);
    const Colour colour = fruit_colour(studio);
    if (chance(random, 0.8))
        push_cover(studio, 5);
    for (int i = 0; i < 2 && chance(random, 0.25); i++)
        push_neighbour(studio, nearest, painted, colour);
    push_dapples(studio);
    Layer subject =
        fruit_at(studio, 0, 0, 1, painted ? (Spot){0} : pick_spot(studio, true), colour);
    subject.role = LAYER_SUBJECT;
    push_with_shadow(studio, subject);
    // The same things lie behind it, so that only their order gives the answer.
    for (int i = 0; i < 3 && chance(random, 0.3); i++)
        push_neighbour(studio, nearest, painted, colour);
    while (collage->looseness > 1.2 && chance(random, 0.3))
        push_neighbour(studio, 2.2F, painted, colour);
    for (int count = random_below(random, 4); count > 0; count--)
        push(studio, foliage_near(studio, 0.8, 2 * collage->looseness));
    collage->box = (Box){-1, -1, 1, 1};
    collage->frame = (Box){-9, -9, 9, 9};
}

// NULL if the one that was drawn has no truth.
static const Specimen *pick_specimen(const StockPhoto *photo, Random *random)
{
    if (photo->fruit->len == 0)
        return NULL;
    const Specimen *fruit =
        &g_array_index(photo->fruit, Specimen, random_below(random, (int)photo->fruit->len));
    return fruit->truth.pixels ? fruit : NULL;
}

static void arrange_specimen(Collage *collage, const Specimen *fruit)
{
    const Box box = fruit->box;
    const float x = (box.xmin + box.xmax) / 2, y = (box.ymin + box.ymax) / 2;
    const float radius = fmax(box_width(box), box_height(box)) / 2;
    const float middle = (float)fruit->truth.width / 2;
    const float cells = radius * (float)(fruit->truth.width / box_width(crop_window(box)));
    collage->stack.ground = (Texture){fruit->picture, {x, y, radius, 0}};
    collage->stack.truth = (Texture){&fruit->truth, {middle, middle, cells, 0}};
    const Box frame = {0, 0, fruit->picture->width, fruit->picture->height};
    collage->frame = box_transform(frame, 1 / radius, 1 / radius, -x / radius, -y / radius);
    collage->box = box_transform(box, 1 / radius, 1 / radius, -x / radius, -y / radius);
}

void collage_arrange(Collage *collage, const Stock *real, const Stock *rendered, Random *random)
{
    const float sun = between(random, 0, 2 * M_PI), source = between(random, 0, 1);
    Studio studio = {.stack = &collage->stack,
                     .real = real,
                     .home = any_photo(real, random),
                     .random = random,
                     .girth = 1,
                     .shadow_x = cosf(sun),
                     .shadow_y = sinf(sun)};
    const float looseness = chance(random, 0.6) ? 1 : between(random, 1.1, 2.2);
    studio.scale = between(random, 11, 22) / sqrtf(looseness);
    studio.edge = between(random, 0.07, 0.15) * looseness;
    studio.shade = between(random, 0.1, 0.6);
    *collage = (Collage){.looseness = looseness, .real = source > 0.55, .as_drawn = source < 0.18};
    const Specimen *fruit = collage->real       ? pick_specimen(studio.home, random)
                            : collage->as_drawn ? pick_specimen(any_photo(rendered, random), random)
                                                : NULL;
    if (!fruit) {
        collage->real = collage->as_drawn = false;
        arrange_from_scratch(&studio, collage);
        return;
    }
    arrange_specimen(collage, fruit);
    if (collage->real && chance(random, 0.45)) {
        push_cover(&studio, 3);
        if (chance(random, 0.15))
            push_neighbour(&studio, 0.7F * looseness, false, grey(1));
        push_dapples(&studio);
    }
}

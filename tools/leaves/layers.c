#include "tools/leaves/layers.h"

static float within(float value, float low, float high)
{
    return value < low ? low : value > high ? high : value;
}

static Colour colour_of(const uint8_t *pixel)
{
    return (Colour){pixel[0], pixel[1], pixel[2], pixel[3]};
}

Colour texture_at(const Texture *texture, float x, float y)
{
    const Image *picture = texture->picture;
    if (!picture)
        return (Colour){255, 255, 255};
    const LayerPlacement place = texture->place;
    const float u = within(place.x + place.cosine * x - place.sine * y - 0.5F, 0,
                           (float)picture->width - 1.001F);
    const float v = within(place.y + place.sine * x + place.cosine * y - 0.5F, 0,
                           (float)picture->height - 1.001F);
    const int column = (int)u, row = (int)v;
    const uint8_t *above = picture->pixels + (row * picture->width + column) * PIXEL_BYTES;
    const uint8_t *below = above + picture->width * PIXEL_BYTES;
    const float right = u - (float)column, down = v - (float)row;
    const Colour top = colour_of(above) * (1 - right) + colour_of(above + PIXEL_BYTES) * right;
    const Colour bottom = colour_of(below) * (1 - right) + colour_of(below + PIXEL_BYTES) * right;
    return top + (bottom - top) * down;
}

// A point as one layer has it.
typedef struct {
    float u, v;   // in the shape's frame, v measured from a bent spine
    float across; // -1 to 1 from edge to edge; for a globe, 0 to 1 from its middle
    float cover;  // 0 to 1
} Hit;

static Hit hit_layer(const Layer *layer, float x, float y)
{
    const float dx = x - layer->x, dy = y - layer->y;
    Hit hit = {.u = (dx * layer->cosine + dy * layer->sine) / layer->size,
               .v = (dy * layer->cosine - dx * layer->sine) / layer->size};
    const float u = hit.u, v = hit.v;
    if (u * u + v * v > 2.5F)
        return hit;
    float depth;
    if (layer->shape == SHAPE_GLOBE) {
        const float along = within(0.9F * u + 0.5F, 0, 1);
        const float w = v / (layer->width * (1 - layer->neck * along * along * (3 - 2 * along)));
        hit.across = sqrtf(u * u + w * w) + layer->bend * u * (u * u - 3 * w * w) +
                     layer->taper * u * u * w * w;
        depth = 1 - hit.across;
    } else if (layer->shape == SHAPE_SPRAY) {
        const float green = (texture_at(&layer->texture, x - 0.07F, y - 0.04F) +
                             texture_at(&layer->texture, x + 0.07F, y - 0.04F) +
                             texture_at(&layer->texture, x, y + 0.08F))[PIXEL_GREEN] /
                            3;
        depth = 1 - sqrtf(u * u + v * v) + fminf((green - layer->threshold) * layer->width, 0.5F);
    } else {
        const float girth = layer->shape == SHAPE_LEAF ? 1 - u * u : 1;
        const float half = layer->width * girth * (1 + layer->taper * u);
        hit.v -= layer->bend * u * (u + layer->taper * (u * u - 1));
        hit.across = within(hit.v / fmaxf(half, 1e-3F), -1, 1);
        depth = girth < -0.2F ? -1 : half - fabsf(hit.v);
    }
    hit.cover = within(depth * layer->sharpness + 0.5F, 0, 1);
    return hit;
}

// 1 at the middle of a spot, fading fast beyond `radius`.
static float spot(float x, float y, float radius)
{
    const float distance = (x * x + y * y) / (radius * radius);
    return 1 / (1 + distance * distance);
}

static Colour layer_colour(const Layer *layer, Hit hit, float x, float y)
{
    float light = 1 + layer->slope * hit.u;
    const float edge = hit.across * hit.across;
    if (layer->shape == SHAPE_GLOBE) {
        light *= 1 + layer->fold * hit.v - layer->rim * edge * edge;
        light *= 1 - layer->dimple * spot(hit.u - layer->dimple_x, hit.v - layer->dimple_y, 0.13F);
    } else if (layer->shape == SHAPE_LEAF) {
        light *= 1 + layer->fold * within(hit.v * layer->sharpness, -1, 1) +
                 layer->rim * spot(hit.v, 0, 0.03F);
    } else {
        light *= 1 + layer->fold * hit.across - layer->rim * edge;
    }
    const Colour colour =
        texture_at(&layer->texture, x, y) * layer->tint + layer->blush * within(hit.v + 0.4F, 0, 1);
    return colour * light +
           layer->gloss * spot(hit.u - layer->gloss_x, hit.v - layer->gloss_y, 0.24F);
}

Colour stack_at(const Stack *stack, float x, float y, Colour *seen)
{
    Colour colour = {0}, in_front = {0};
    float open = 1, light = 1;
    *seen = (Colour){0};
    for (const Layer *layer = stack->layers; layer < stack->layers + stack->count; layer++) {
        if (open == 0 && layer->role != LAYER_SUBJECT)
            continue;
        const Hit hit = hit_layer(layer, x, y);
        if (hit.cover == 0)
            continue;
        if (layer->role == LAYER_SHADOW) {
            light *= 1 - hit.cover * layer->rim;
            continue;
        }
        if (layer->role == LAYER_SUBJECT)
            *seen = (in_front + (Colour){open}) * hit.cover;
        else
            in_front[layer->role == LAYER_FOLIAGE ? SEEN_FOLIAGE : SEEN_OTHER_FRUIT] +=
                open * hit.cover;
        if (open > 0)
            colour += layer_colour(layer, hit, x, y) * (open * hit.cover * light);
        open *= 1 - hit.cover;
    }
    if (stack->truth.picture && fmaxf(fabsf(x), fabsf(y)) < 1.7F) {
        const Colour truth = texture_at(&stack->truth, x, y) / 255;
        *seen = truth * open + in_front * (truth[0] + truth[1] + truth[2]);
    }
    return open > 0 ? colour + texture_at(&stack->ground, x, y) * (open * light) : colour;
}

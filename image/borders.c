#include "image/borders.h"

#include "base/vectors.h"
#include "image/plane.h"

#include <stdlib.h>
#include <string.h>

enum { STRETCHES = 32 };

// Correlations, and standard deviations. Unrelated orchard photos pass about once in 50,000.
static const float least_at_edge = 0.45F, least_at_soft_edge = 0.33F, least_in_overlap = 0.6F,
                   least_significance = 3.6F;

// The root mean square of every line's steps, so that a dot product gives a correlation.
#define STEP_SIZE 40.0F

WIDEST_VECTORS static void find_steps(const uint8_t *line, int length, int8_t *steps)
{
    float values[EDGE_LENGTH], energy = 0;
    values[0] = values[length - 1] = 0;
#pragma omp simd reduction(+ : energy)
    for (int i = 1; i < length - 1; i++) {
        values[i] = squashed((float)(line[i + 1] - line[i - 1]) / 4);
        energy += values[i] * values[i];
    }
    // The floor keeps a plain line plain.
    const float scale = STEP_SIZE / sqrtf(fmaxf(energy / (float)length, 0.01F));
#pragma omp simd
    for (int i = 0; i < length; i++)
        steps[i] = (int8_t)CLAMP(scale * values[i], -127, 127);
}

void borders_find(const Thumbnail *thumbnail, Borders *borders)
{
    const int width = thumbnail->width, height = thumbnail->height;
    memcpy(borders->greys, thumbnail->edges, sizeof borders->greys);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        find_steps(thumbnail->edges[side], EDGE_LENGTH, borders->edges[side]);
        const bool upright = side == SIDE_LEFT || side == SIDE_RIGHT;
        const int length = upright ? height : width, along = upright ? width : 1;
        const int outermost[] = {0, width - 1, 0, (height - 1) * width};
        const int inwards[] = {1, -1, width, -width};
        int places[BORDER_LENGTH];
        for (int i = 0; i < BORDER_LENGTH; i++)
            places[i] = outermost[side] + i * length / BORDER_LENGTH * along;
        for (int depth = 0; depth < BORDER_DEPTH; depth++) {
            const uint8_t *grey = thumbnail->grey + depth * inwards[side];
            uint8_t line[BORDER_LENGTH];
            for (int i = 0; i < BORDER_LENGTH; i++)
                line[i] = grey[places[i]];
            find_steps(line, BORDER_LENGTH, borders->lines[side][depth]);
        }
    }
}

static inline int dot(const int8_t *a, const int8_t *b, int length)
{
    int sum = 0;
    for (int i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

static inline float correlation(const int8_t *a, const int8_t *b, int length)
{
    return (float)dot(a, b, length) / (STEP_SIZE * STEP_SIZE * (float)length);
}

// By chance, or through one branch, two lines can agree in a few places. True neighbours agree all
// along: these sums count the stretches that do.
typedef struct {
    float sum, squares;
} Support;

static void add_support(Support *support, const int8_t *a, const int8_t *b, int length, int parts)
{
    for (int at = 0; at < length; at += length / parts) {
        const float product = (float)dot(a + at, b + at, length / parts);
        support->sum += product;
        support->squares += product * product;
    }
}

// In standard deviations of what unrelated lines give.
static float significance(Support support)
{
    return support.sum / sqrtf(support.squares + 1);
}

static Side opposite(Side side)
{
    return side ^ 1;
}

static int distance(const uint8_t *a, const uint8_t *b)
{
    int sum = 0;
    for (int i = 0; i < EDGE_LENGTH; i++)
        sum += abs(a[i] - b[i]);
    return sum;
}

// A soft edge has too few steps to be significant, but its greys run on far more closely than they
// match another side's, or their own a little further along.
static bool greys_run_on(const Borders *a, const Borders *b, Side side)
{
    const uint8_t *own = a->greys[side], *facing = b->greys[opposite(side)];
    enum { ALONG = EDGE_LENGTH / 16 };
    uint8_t moved[EDGE_LENGTH];
    memcpy(moved, own + ALONG, EDGE_LENGTH - ALONG);
    memcpy(moved + EDGE_LENGTH - ALONG, own + EDGE_LENGTH - 2 * ALONG, ALONG);
    const int elsewhere =
        MIN(distance(own, b->greys[side]), distance(facing, a->greys[opposite(side)]));
    return 2 * (distance(own, facing) + EDGE_LENGTH) < MIN(elsewhere, distance(own, moved));
}

// Stripes across a belt or a trellis line up anywhere, so other lines show what chance gives.
static inline bool edges_abut(const Borders *a, const Borders *b, Side side)
{
    const int8_t *own = a->edges[side], *facing = b->edges[opposite(side)];
    const float across = correlation(own, facing, EDGE_LENGTH);
    if (across < least_at_soft_edge)
        return false;
    const float anywhere = fmaxf(correlation(own, b->edges[side], EDGE_LENGTH),
                                 correlation(facing, a->edges[opposite(side)], EDGE_LENGTH));
    Support support = {0};
    add_support(&support, own, facing, EDGE_LENGTH, STRETCHES);
    if (across - anywhere < least_at_soft_edge)
        return false;
    const bool steps_agree = across >= least_at_edge && significance(support) >= least_significance;
    return steps_agree || greys_run_on(a, b, side);
}

// Where they overlap, each one's outermost line lies equally deep in the other.
static inline bool lines_overlap(const Borders *a, const Borders *b, Side side)
{
    const int8_t(*own)[BORDER_LENGTH] = a->lines[side];
    const int8_t(*facing)[BORDER_LENGTH] = b->lines[opposite(side)];
    float best = 0, anywhere = 0;
    int best_depth = 0;
    for (int depth = 1; depth < BORDER_DEPTH; depth++) {
        const float both = (correlation(own[0], facing[depth], BORDER_LENGTH) +
                            correlation(own[depth], facing[0], BORDER_LENGTH)) /
                           2;
        anywhere += both / (BORDER_DEPTH - 1);
        best_depth = both > best ? depth : best_depth;
        best = both > best ? both : best;
    }
    if (best - fmaxf(anywhere, 0) < least_in_overlap)
        return false;
    Support support = {0};
    add_support(&support, own[0], facing[best_depth], BORDER_LENGTH, STRETCHES / 2);
    add_support(&support, own[best_depth], facing[0], BORDER_LENGTH, STRETCHES / 2);
    return significance(support) >= least_significance;
}

WIDEST_VECTORS bool borders_meet(const Borders *a, const Borders *b, Side *side)
{
    for (*side = 0; *side < SIDE_COUNT; ++*side)
        if (edges_abut(a, b, *side) || lines_overlap(a, b, *side))
            return true;
    return false;
}

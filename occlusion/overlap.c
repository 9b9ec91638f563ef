// An ellipse is cut into 256 strips of 64 cells, a word a strip, and each neighbour sets the bits
// that it covers. A tree of bounding boxes finds the neighbours.
#include "occlusion/overlap.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { STRIPS = 256, CELLS = 64, LEAF_BOXES = 8 };

// Strips of the unit circle. Equal steps in angle make them thin where the outline turns fastest.
typedef struct {
    float y[STRIPS], cells_per_unit[STRIPS];
    double cell_fraction[STRIPS]; // of the whole circle
} Strips;

static const Strips *unit_strips(void)
{
    static Strips strips;
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        for (int i = 0; i < STRIPS; i++) {
            const double angle = M_PI * (i + 0.5) / STRIPS, half_width = sin(angle);
            strips.y[i] = (float)-cos(angle);
            strips.cells_per_unit[i] = (float)(CELLS / (2 * half_width));
            strips.cell_fraction[i] = 2 * half_width * half_width / (STRIPS * CELLS);
        }
        g_once_init_leave(&ready, 1);
    }
    return &strips;
}

typedef struct {
    BoxedFruit fruit;
    uint64_t cells[STRIPS];
    int full_strips;
} Cover;

// The edge between two strips that is nearest to `y`.
static int strip_at(double y)
{
    return y <= -1 ? 0 : y >= 1 ? STRIPS : (int)lround(acos(-y) * STRIPS / M_PI);
}

static int cell_at(float x, float cells_per_unit)
{
    const float cell = x * cells_per_unit + (CELLS + 1) / 2.0F;
    return (int)CLAMP(cell, 0, CELLS);
}

static void cover_with(Cover *cover, Box other)
{
    const Strips *strips = unit_strips();
    const Box own = cover->fruit.extent;
    // The other ellipse, in the frame where this one is the unit circle.
    const float x = (float)((other.xmin + other.xmax - own.xmin - own.xmax) / box_width(own));
    const float y = (float)((other.ymin + other.ymax - own.ymin - own.ymax) / box_height(own));
    const float radius_x = (float)(box_width(other) / box_width(own));
    const float radius_y = (float)(box_height(other) / box_height(own));
    const int first = strip_at(y - radius_y), end = strip_at(y + radius_y);
    int from[STRIPS], to[STRIPS];
#pragma omp simd
    for (int i = first; i < end; i++) {
        const float up = (strips->y[i] - y) / radius_y, inside = 1 - up * up;
        const float reach = radius_x * sqrtf(MAX(inside, 0));
        from[i] = cell_at(x - reach, strips->cells_per_unit[i]);
        to[i] = cell_at(x + reach, strips->cells_per_unit[i]);
    }
    for (int i = first; i < end; i++) {
        if (from[i] >= to[i] || cover->cells[i] == UINT64_MAX)
            continue;
        cover->cells[i] |= UINT64_MAX >> (CELLS - (to[i] - from[i])) << from[i];
        cover->full_strips += cover->cells[i] == UINT64_MAX;
    }
}

static double covered_fraction(const Cover *cover)
{
    const Strips *strips = unit_strips();
    double fraction = 0;
    for (int i = 0; i < STRIPS; i++)
        if (cover->cells[i])
            fraction += strips->cell_fraction[i] * __builtin_popcountll(cover->cells[i]);
    return cover->full_strips == STRIPS ? 1 : fmin(fraction, 1);
}

// Node n holds a run of the fruit, and nodes 2n and 2n + 1 its halves.
typedef struct {
    BoxedFruit *fruit;
    Box *bounds;
} Tree;

static int by_x(const void *a, const void *b)
{
    const Box *p = &((const BoxedFruit *)a)->extent, *q = &((const BoxedFruit *)b)->extent;
    return (p->xmin > q->xmin) - (p->xmin < q->xmin);
}

static int by_y(const void *a, const void *b)
{
    const Box *p = &((const BoxedFruit *)a)->extent, *q = &((const BoxedFruit *)b)->extent;
    return (p->ymin > q->ymin) - (p->ymin < q->ymin);
}

static void tree_build(const Tree *tree, int node, int first, int count)
{
    Box all = tree->fruit[first].extent;
    for (int i = first; i < first + count; i++) {
        const Box box = tree->fruit[i].extent;
        all = (Box){MIN(all.xmin, box.xmin), MIN(all.ymin, box.ymin), MAX(all.xmax, box.xmax),
                    MAX(all.ymax, box.ymax)};
    }
    tree->bounds[node] = all;
    if (count <= LEAF_BOXES)
        return;
    qsort(tree->fruit + first, count, sizeof(BoxedFruit),
          box_width(all) > box_height(all) ? by_x : by_y);
    tree_build(tree, 2 * node, first, count / 2);
    tree_build(tree, 2 * node + 1, first + count / 2, count - count / 2);
}

static void tree_cover(const Tree *tree, int node, int first, int count, Cover *cover)
{
    if (cover->full_strips == STRIPS || box_iou(tree->bounds[node], cover->fruit.extent) == 0)
        return;
    if (count > LEAF_BOXES) {
        tree_cover(tree, 2 * node, first, count / 2, cover);
        tree_cover(tree, 2 * node + 1, first + count / 2, count - count / 2, cover);
        return;
    }
    for (int i = first; i < first + count; i++) {
        const BoxedFruit other = tree->fruit[i];
        const double iou = box_iou(other.extent, cover->fruit.extent); // 1 for the fruit itself
        if (iou > 0 && iou <= SLIP_IOU && box_iou(other.box, cover->fruit.box) <= SLIP_IOU)
            cover_with(cover, other.extent);
    }
}

void overlap_of_extents(const BoxedFruit *fruit, int count, double *fractions)
{
    if (count == 0)
        return;
    g_autofree BoxedFruit *sorted = g_memdup2(fruit, count * sizeof(BoxedFruit));
    g_autofree Box *bounds = g_new(Box, count + 2);
    const Tree tree = {sorted, bounds};
    tree_build(&tree, 1, 0, count);
    for (int i = 0; i < count; i++) {
        Cover cover = {.fruit = fruit[i]};
        tree_cover(&tree, 1, 0, count, &cover);
        fractions[i] = covered_fraction(&cover);
    }
}

void overlap_fractions(const Box *boxes, int count, double *fractions)
{
    g_autofree BoxedFruit *fruit = g_new(BoxedFruit, count);
    for (int i = 0; i < count; i++)
        fruit[i] = (BoxedFruit){boxes[i], boxes[i]};
    overlap_of_extents(fruit, count, fractions);
}

// An ellipse is cut into 256 strips of 64 cells, a word a strip, and each neighbour sets the bits
// that it covers. A tree of bounding boxes finds the neighbours.
#include "annotate/overlap.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { STRIPS = 256, CELLS = 64, LEAF_BOXES = 8 };

// Strips of the unit circle. Equal steps in angle make them thin where the outline turns fastest.
typedef struct {
    double y[STRIPS], half_width[STRIPS];
} Strips;

static const Strips *unit_strips(void)
{
    static Strips strips;
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        for (int i = 0; i < STRIPS; i++) {
            strips.y[i] = -cos(M_PI * (i + 0.5) / STRIPS);
            strips.half_width[i] = sin(M_PI * (i + 0.5) / STRIPS);
        }
        g_once_init_leave(&ready, 1);
    }
    return &strips;
}

typedef struct {
    Box box;
    uint64_t cells[STRIPS];
    bool touched, full;
} Cover;

static uint64_t cells_below(double x, double half_width)
{
    const double cell = (x / half_width + 1) * CELLS / 2 + 0.5;
    return cell >= CELLS ? UINT64_MAX : cell >= 1 ? (UINT64_C(1) << (int)cell) - 1 : 0;
}

static void cover_with(Cover *cover, Box other)
{
    const Strips *strips = unit_strips();
    const Box own = cover->box;
    // The other ellipse, in the frame where this one is the unit circle.
    const double x = (other.xmin + other.xmax - own.xmin - own.xmax) / box_width(own);
    const double y = (other.ymin + other.ymax - own.ymin - own.ymax) / box_height(own);
    const double radius_x = box_width(other) / box_width(own);
    const double radius_y = box_height(other) / box_height(own);
    uint64_t everywhere = UINT64_MAX;
    for (int i = 0; i < STRIPS; i++) {
        const double up = (strips->y[i] - y) / radius_y;
        if (fabs(up) < 1) {
            const double reach = radius_x * sqrt(1 - up * up);
            cover->cells[i] |= cells_below(x + reach, strips->half_width[i]) &
                               ~cells_below(x - reach, strips->half_width[i]);
        }
        everywhere &= cover->cells[i];
    }
    cover->touched = true;
    cover->full = everywhere == UINT64_MAX;
}

static double covered_share(const Cover *cover)
{
    const Strips *strips = unit_strips();
    double covered = 0, whole = 0;
    for (int i = 0; i < STRIPS; i++) {
        const double cell_area = strips->half_width[i] * strips->half_width[i];
        covered += cell_area * __builtin_popcountll(cover->cells[i]);
        whole += cell_area * CELLS;
    }
    return covered / whole;
}

// Node n holds a run of the boxes, and nodes 2n and 2n + 1 its halves.
typedef struct {
    Box *boxes, *bounds;
} Tree;

static int by_x(const void *a, const void *b)
{
    const Box *p = a, *q = b;
    return (p->xmin > q->xmin) - (p->xmin < q->xmin);
}

static int by_y(const void *a, const void *b)
{
    const Box *p = a, *q = b;
    return (p->ymin > q->ymin) - (p->ymin < q->ymin);
}

static void tree_build(const Tree *tree, int node, int first, int count)
{
    Box all = tree->boxes[first];
    for (const Box *box = tree->boxes + first; box < tree->boxes + first + count; box++)
        all = (Box){MIN(all.xmin, box->xmin), MIN(all.ymin, box->ymin), MAX(all.xmax, box->xmax),
                    MAX(all.ymax, box->ymax)};
    tree->bounds[node] = all;
    if (count <= LEAF_BOXES)
        return;
    qsort(tree->boxes + first, count, sizeof(Box), box_width(all) > box_height(all) ? by_x : by_y);
    tree_build(tree, 2 * node, first, count / 2);
    tree_build(tree, 2 * node + 1, first + count / 2, count - count / 2);
}

static void tree_cover(const Tree *tree, int node, int first, int count, Cover *cover)
{
    if (cover->full || box_iou(tree->bounds[node], cover->box) == 0)
        return;
    if (count > LEAF_BOXES) {
        tree_cover(tree, 2 * node, first, count / 2, cover);
        tree_cover(tree, 2 * node + 1, first + count / 2, count - count / 2, cover);
        return;
    }
    for (int i = first; i < first + count; i++) {
        const double iou = box_iou(tree->boxes[i], cover->box); // 1 for the box itself
        if (iou > 0 && iou <= SLIP_IOU)
            cover_with(cover, tree->boxes[i]);
    }
}

void overlap_shares(const Box *boxes, int count, double *shares)
{
    if (count == 0)
        return;
    g_autofree Box *sorted = g_memdup2(boxes, count * sizeof(Box));
    g_autofree Box *bounds = g_new(Box, count + 2);
    const Tree tree = {sorted, bounds};
    tree_build(&tree, 1, 0, count);
    for (int i = 0; i < count; i++) {
        Cover cover = {.box = boxes[i]};
        tree_cover(&tree, 1, 0, count, &cover);
        shares[i] = cover.touched ? covered_share(&cover) : 0;
    }
}

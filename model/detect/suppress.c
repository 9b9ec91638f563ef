#include "model/detect/suppress.h"

#include "model/score/score.h"

#include <math.h>

int detections_best_first(const void *a, const void *b)
{
    const double first = ((const Detection *)a)->score, second = ((const Detection *)b)->score;
    return (first < second) - (first > second);
}

// The candidates at one fruit: the best, and the sum of all their boxes by weight.
typedef struct {
    Detection best;
    Box sum;
    double weight;
} Cluster;

static void join(Cluster *cluster, const Detection *candidate)
{
    const double weight = candidate->score;
    cluster->sum.xmin += weight * candidate->box.xmin;
    cluster->sum.ymin += weight * candidate->box.ymin;
    cluster->sum.xmax += weight * candidate->box.xmax;
    cluster->sum.ymax += weight * candidate->box.ymax;
    cluster->weight += weight;
}

// Boxes with an IoU above a half hold each other's centres. So a cluster is listed in every cell
// that its box reaches, and a candidate is compared only with those in the cell of its centre.
typedef struct {
    Box extent;
    int side;
    GPtrArray **cells; // of Cluster, best first; NULL while empty
} Grid;

enum { CANDIDATES_A_CELL = 32 };

static Grid grid_new(const Detection *candidates, int count)
{
    Grid grid = {{INFINITY, INFINITY, -INFINITY, -INFINITY},
                 .side = 1 + (int)sqrt((double)count / CANDIDATES_A_CELL)};
    for (int i = 0; i < count; i++) {
        const Box all = grid.extent, box = candidates[i].box;
        grid.extent = (Box){MIN(all.xmin, box.xmin), MIN(all.ymin, box.ymin),
                            MAX(all.xmax, box.xmax), MAX(all.ymax, box.ymax)};
    }
    grid.cells = g_new0(GPtrArray *, (size_t)grid.side * grid.side);
    return grid;
}

static void grid_clear(Grid *grid)
{
    for (int i = 0; i < grid->side * grid->side; i++)
        g_clear_pointer(&grid->cells[i], g_ptr_array_unref);
    g_free(grid->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)

static int column_at(const Grid *grid, double x)
{
    return (int)MIN(grid->side * (x - grid->extent.xmin) / box_width(grid->extent), grid->side - 1);
}

static int row_at(const Grid *grid, double y)
{
    return (int)MIN(grid->side * (y - grid->extent.ymin) / box_height(grid->extent),
                    grid->side - 1);
}

static void grid_add(Grid *grid, Cluster *cluster)
{
    const Box box = cluster->best.box;
    const int left = column_at(grid, box.xmin), right = column_at(grid, box.xmax);
    for (int row = row_at(grid, box.ymin); row <= row_at(grid, box.ymax); row++) {
        for (int column = left; column <= right; column++) {
            GPtrArray **cell = &grid->cells[row * grid->side + column];
            *cell = *cell ? *cell : g_ptr_array_new();
            g_ptr_array_add(*cell, cluster);
        }
    }
}

// The best cluster at the same fruit as the candidate, or NULL.
static Cluster *grid_find(const Grid *grid, const Detection *candidate, bool by_class)
{
    const Box box = candidate->box;
    const GPtrArray *cell = grid->cells[row_at(grid, (box.ymin + box.ymax) / 2) * grid->side +
                                        column_at(grid, (box.xmin + box.xmax) / 2)];
    for (guint i = 0; cell && i < cell->len; i++) {
        Cluster *cluster = cell->pdata[i];
        if ((!by_class || cluster->best.class_index == candidate->class_index) &&
            box_iou(cluster->best.box, box) > SAME_FRUIT_IOU)
            return cluster;
    }
    return NULL;
}

// One class's boxes so far.
typedef struct {
    int all, sure;
} Kept;

static bool admit(Kept *kept, const Detection *candidate)
{
    kept->sure += candidate->score >= FAINT_SCORE;
    return kept->all++ < detection_cap(kept->sure);
}

// With more than one pass, a fruit's score is the mean of theirs.
static Detections merge(GArray *candidates, int class_count, DetectPurpose purpose, int passes)
{
    g_array_sort(candidates, detections_best_first);
    const Detection *sorted = (const Detection *)candidates->data;
    const bool scoring = purpose == DETECT_FOR_SCORING;
    int count = (int)candidates->len;
    while (scoring && count > MAX_CANDIDATES && sorted[count - 1].score < FAINT_SCORE)
        count--;
    g_autofree Kept *kept_of_class = g_new0(Kept, class_count);
    g_autofree Cluster *clusters = g_new(Cluster, count);
    g_auto(Grid) grid = grid_new(sorted, count);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        Cluster *cluster = grid_find(&grid, &sorted[i], scoring);
        if (!cluster && (!scoring || admit(&kept_of_class[sorted[i].class_index], &sorted[i]))) {
            cluster = &clusters[kept++];
            *cluster = (Cluster){.best = sorted[i]};
            grid_add(&grid, cluster);
        }
        if (cluster)
            join(cluster, &sorted[i]);
    }
    const Detections found = {g_new(Detection, kept), kept};
    for (int i = 0; i < kept; i++) {
        const double fraction = 1 / clusters[i].weight;
        found.items[i] = clusters[i].best;
        found.items[i].box = box_transform(clusters[i].sum, fraction, fraction, 0, 0);
        found.items[i].score = MIN(clusters[i].best.score, clusters[i].weight / passes);
    }
    return found;
}

Detections suppress(GArray *candidates, int class_count, DetectPurpose purpose)
{
    return merge(candidates, class_count, purpose, 1);
}

Detections average_passes(const Detections *passes, int count, int class_count,
                          DetectPurpose purpose)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Detection));
    for (int i = 0; i < count; i++)
        g_array_append_vals(all, passes[i].items, passes[i].count);
    const Detections found = merge(all, class_count, purpose, count);
    if (found.count)
        qsort(found.items, found.count, sizeof(Detection), detections_best_first);
    return found;
}

Detections suppress_again(Detections found, int class_count, DetectPurpose purpose)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Detection));
    return suppress(g_array_append_vals(candidates, found.items, found.count), class_count,
                    purpose);
}

#include "model/maths/anchor_loss.h"
#include "cpu/head.h"

#include <string.h>

// An object target that marks an anchor as left out of the loss.
#define IGNORED_TARGET (-1.0F)
// One that no truth has claimed yet.
#define UNCLAIMED_TARGET (-2.0F)

// One level of one photo.
typedef struct {
    const Head *head;
    const Tensor *shape;
    int level;
    const TruthRow *truths;
    int truth_count;
    float *fields, *gradients, *object_targets;
    float *terms;
} Grid;

static Grid grid_of(const Task *task, int level, int photo)
{
    Grid grid = {.head = &task->graph->head, .shape = task_input(task, level), .level = level};
    grid.truths = task_truths(task, photo, &grid.truth_count);
    return grid;
}

static int count_matches(const Task *task, int level)
{
    int matches = 0, cells[MAX_TRUTH_CELLS];
    for (int photo = 0; photo < task_input(task, level)->batch; photo++) {
        const Grid grid = grid_of(task, level, photo);
        for (const TruthRow *truth = grid.truths; truth < grid.truths + grid.truth_count; truth++)
            for (int a = 0; a < HEAD_ANCHORS && truth->kind == TRUTH_TARGET; a++)
                if (anchor_fits(truth->box, grid.head->anchors[level][a]))
                    matches += truth_cells(truth->box, level, grid.shape->width, grid.shape->height,
                                           cells);
    }
    return matches;
}

static void add_match(const Grid *grid, const TruthRow *truth, int cell, int anchor, int matches)
{
    float *object_target = &grid->object_targets[cell * HEAD_ANCHORS + anchor];
    if (truth->kind == TRUTH_IGNORED) {
        *object_target = larger(*object_target, IGNORED_TARGET);
        return;
    }
    const Head *head = grid->head;
    const size_t at = (size_t)cell * grid->shape->padded + anchor * head_fields(head->classes);
    const float *fields = grid->fields + at;
    float *gradients = grid->gradients + at, slopes[4];
    const float batch = (float)grid->shape->batch, box_weight = head->box_gain / (float)matches;
    const float ciou =
        match_ciou(fields, cell % grid->shape->width, cell / grid->shape->width, grid->level,
                   head->anchors[grid->level][anchor], truth->box, slopes);
    grid->terms[LOSS_BOX] += box_weight * (1 - ciou);
    for (int i = 0; i < 4; i++)
        gradients[i] -= batch * box_weight * slopes[i];
    *object_target = larger(*object_target, larger(ciou, 0));

    const float class_weight = head->class_gain / ((float)matches * (float)head->classes);
    for (int i = 0; i < head->classes && head->classes > 1; i++) {
        float slope;
        const float target = i == (int)truth->class_index;
        grid->terms[LOSS_CLASS] +=
            class_weight * cross_entropy(fields[FIELD_CLASSES + i], target, &slope);
        gradients[FIELD_CLASSES + i] += batch * class_weight * slope;
    }
}

static void add_matches(const Grid *grid, int matches)
{
    for (const TruthRow *truth = grid->truths; truth < grid->truths + grid->truth_count; truth++) {
        int cells[MAX_TRUTH_CELLS];
        const int count =
            truth_cells(truth->box, grid->level, grid->shape->width, grid->shape->height, cells);
        for (int a = 0; a < HEAD_ANCHORS; a++)
            if (anchor_fits(truth->box, grid->head->anchors[grid->level][a]))
                for (int i = 0; i < count; i++)
                    add_match(grid, truth, cells[i], a, matches);
    }
}

static void add_object_loss(const Grid *grid)
{
    const int cells = grid->shape->height * grid->shape->width;
    const float weight =
        grid->head->object_gain * level_balance(grid->level) / (float)(cells * HEAD_ANCHORS);
    double sum = 0;
    for (int cell = 0; cell < cells; cell++) {
        for (int a = 0; a < HEAD_ANCHORS; a++) {
            const float target = grid->object_targets[cell * HEAD_ANCHORS + a];
            if (target == IGNORED_TARGET)
                continue;
            const size_t at = (size_t)cell * grid->shape->padded +
                              a * head_fields(grid->head->classes) + FIELD_OBJECT;
            float slope;
            sum += cross_entropy(grid->fields[at], larger(target, 0), &slope);
            grid->gradients[at] = weight * slope;
        }
    }
    grid->terms[LOSS_OBJECT] += weight * (float)sum / (float)grid->shape->batch;
}

size_t cpu_anchor_scratch(const Task *task)
{
    const Tensor *finest = task_input(task, 0);
    return (size_t)pad_channels(finest->height * finest->width) *
               (2 * finest->padded + HEAD_ANCHORS) +
           (size_t)finest->batch * LOSS_TERMS;
}

void cpu_anchor_loss(const Task *task)
{
    int matches[HEAD_LEVELS];
    for (int level = 0; level < HEAD_LEVELS; level++)
        matches[level] = count_matches(task, level);
    const int batch = task_input(task, 0)->batch;
    float *photo_terms = memset(shared_scratch(task), 0, batch * sizeof(float[LOSS_TERMS]));
#pragma omp parallel for num_threads(task->threads)
    for (int photo = 0; photo < batch; photo++) {
        float terms[LOSS_TERMS] = {0};
        for (int level = 0; level < HEAD_LEVELS; level++) {
            Grid grid = grid_of(task, level, photo);
            const size_t cells = (size_t)grid.shape->height * grid.shape->width;
            const size_t size = cells * grid.shape->padded;
            grid.terms = terms;
            grid.fields = own_scratch(task);
            grid.gradients = memset(grid.fields + size, 0, size * sizeof(float));
            grid.object_targets = grid.gradients + size;
            for (size_t i = 0; i < cells * HEAD_ANCHORS; i++)
                grid.object_targets[i] = UNCLAIMED_TARGET;
            task->kernels->to_floats(task->in[level], photo * size, size, grid.fields);
            add_matches(&grid, matches[level]);
            add_object_loss(&grid);
            task->kernels->from_floats(grid.gradients, task->out[level], photo * size, size);
        }
        memcpy(photo_terms + photo * LOSS_TERMS, terms, sizeof terms);
    }
    task_sum_terms(task, photo_terms);
}

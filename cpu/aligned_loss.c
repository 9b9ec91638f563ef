#include "model/maths/aligned_loss.h"

#include "cpu/head.h"

#include <string.h>

static size_t level_cells(const Task *task, int level)
{
    return (size_t)task_input(task, level)->height * task_input(task, level)->width;
}

static size_t photo_cells(const Task *task)
{
    return level_cells(task, 0) + level_cells(task, 1) + level_cells(task, 2);
}

// A thread holds one photo's fields and assignments. All share each photo's claims and sums.
size_t cpu_aligned_scratch(const Task *task)
{
    const Tensor *truths = task_input(task, HEAD_LEVELS);
    const size_t own =
        photo_cells(task) * (task_input(task, 0)->padded + sizeof(Assignment) / sizeof(float));
    const size_t shared =
        truths->batch * (LOSS_TERMS + 1 + truths->width * sizeof(Claims) / sizeof(float));
    return MAX(own, shared);
}

// All levels' cells, one after another, in the thread's scratch.
static float *photo_fields(const Task *task, int photo)
{
    float *fields = own_scratch(task);
    for (int level = 0; level < HEAD_LEVELS; level++) {
        const size_t size = level_cells(task, level) * task_input(task, level)->padded;
        task->kernels->to_floats(task->in[level], photo * size, size, fields);
        fields += size;
    }
    return own_scratch(task);
}

static void offer_candidates(const Task *task, const float *fields, CentredBox truth,
                             Claims *claims)
{
    for (int level = 0, first = 0; level < HEAD_LEVELS; level++) {
        const Tensor *grid = task_input(task, level);
        const CellSpan columns = candidate_span(truth.x, truth.width, level, grid->width);
        const CellSpan rows = candidate_span(truth.y, truth.height, level, grid->height);
        for (int row = rows.first; row < rows.end; row++) {
            for (int column = columns.first; column < columns.end; column++) {
                const int cell = first + row * grid->width + column;
                claims_offer(claims, truth, fields + (size_t)cell * grid->padded, column, row,
                             level, cell);
            }
        }
        first += grid->height * grid->width;
    }
}

// Fills the claims of each truth, and returns the sum of the targets' qualities.
static float claim_cells(const Task *task, int photo, Claims *claims)
{
    int count;
    const TruthRow *truths = task_truths(task, photo, &count);
    const float *fields = photo_fields(task, photo);
    float total = 0;
    for (int t = 0; t < count; t++) {
        claims_clear(&claims[t]);
        offer_candidates(task, fields, truths[t].box, &claims[t]);
        const float sum = claims_finish(&claims[t]);
        total += truths[t].kind == TRUTH_TARGET ? sum : 0;
    }
    return total;
}

static void photo_loss(const Task *task, int photo, const Claims *claims, float weight,
                       float terms[LOSS_TERMS])
{
    const Head *head = &task->graph->head;
    const int padded = task_input(task, 0)->padded;
    const float batch = (float)task_input(task, 0)->batch;
    int count;
    const TruthRow *truths = task_truths(task, photo, &count);
    float *fields = photo_fields(task, photo);
    Assignment *assignment =
        memset(fields + photo_cells(task) * padded, 0, photo_cells(task) * sizeof(Assignment));
    for (int t = 0; t < count; t++)
        for (int i = 0; i < ALIGNED_CLAIMS && claims[t].at[i].cell != NO_CELL; i++)
            assignment_offer(&assignment[claims[t].at[i].cell], claims[t].at[i], t, truths[t].kind);

    // Each cell's gradient takes the place of its fields.
    for (int level = 0; level < HEAD_LEVELS; level++) {
        const int cells = (int)level_cells(task, level), columns = task_input(task, level)->width;
        const float *gradients = fields;
        for (int cell = 0; cell < cells; cell++, fields += padded, assignment++) {
            float slopes[FIELD_CLASSES];
            aligned_cell_loss(head, fields, cell % columns, cell / columns, level, *assignment,
                              truths, weight, terms, slopes);
            for (int i = 0; i < FIELD_CLASSES; i++)
                fields[i] = batch * slopes[i];
            for (int i = 0; i < head->classes; i++)
                fields[FIELD_CLASSES + i] =
                    batch * aligned_class_loss(head, fields[FIELD_CLASSES + i], i, *assignment,
                                               truths, weight, terms);
        }
        const size_t size = (size_t)cells * padded;
        task->kernels->from_floats(gradients, task->out[level], photo * size, size);
    }
}

void cpu_aligned_loss(const Task *task)
{
    const int batch = task_input(task, 0)->batch;
    const size_t rows = task_input(task, HEAD_LEVELS)->width;
    float *photo_terms = shared_scratch(task), *totals = photo_terms + batch * LOSS_TERMS;
    Claims *claims = (Claims *)(totals + batch);
#pragma omp parallel for num_threads(task->threads)
    for (int photo = 0; photo < batch; photo++)
        totals[photo] = claim_cells(task, photo, claims + photo * rows);
    float total = 0;
    for (int photo = 0; photo < batch; photo++)
        total += totals[photo];
#pragma omp parallel for num_threads(task->threads)
    for (int photo = 0; photo < batch; photo++) {
        float terms[LOSS_TERMS] = {0};
        photo_loss(task, photo, claims + photo * rows, 1 / larger(total, 1), terms);
        memcpy(photo_terms + photo * LOSS_TERMS, terms, sizeof terms);
    }
    task_sum_terms(task, photo_terms);
}

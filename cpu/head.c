#include "cpu/head.h"

#include <string.h>

void cpu_decode(const Task *task)
{
    const Head *head = &task->graph->head;
    const Tensor *out = task_output(task, 0);
    const int fields = head_fields(head->classes), boxes = head_cell_boxes(head->anchor_free);
#pragma omp parallel num_threads(task->threads)
    for (int level = 0, first = 0; level < HEAD_LEVELS; level++) {
        const Tensor *in = task_input(task, level);
        const size_t line = (size_t)in->width * in->padded;
        const Range lines = own_range((size_t)in->batch * in->height);
        for (size_t index = lines.first; index < lines.end; index++) {
            float *cells = own_scratch(task);
            task->kernels->to_floats(task->in[level], index * line, line, cells);
            const int row = (int)(index % in->height);
            const size_t prediction =
                index / in->height * out->width + first + row * in->width * boxes;
            float *decoded = (float *)task->out[0] + prediction * out->padded;
            for (int column = 0; column < in->width; column++)
                for (int a = 0; a < boxes; a++, decoded += out->padded)
                    head_decode(head, cells + column * in->padded + a * fields, column, row, level,
                                a, decoded);
        }
        first += in->height * in->width * boxes;
    }
}

const TruthRow *task_truths(const Task *task, int photo, int *count)
{
    const int rows = task_input(task, HEAD_LEVELS)->width;
    const TruthRow *truths = (const TruthRow *)task->in[HEAD_LEVELS] + (size_t)photo * rows;
    for (*count = 0; *count < rows && truths[*count].kind != TRUTH_END;)
        ++*count;
    return truths;
}

void task_sum_terms(const Task *task, const float *photo_terms)
{
    float *terms = memset(task->out[HEAD_LEVELS], 0, sizeof(float[LOSS_TERMS]));
    for (int i = 0; i < task_input(task, 0)->batch * LOSS_TERMS; i++)
        terms[i % LOSS_TERMS] += photo_terms[i];
}

void cpu_loss(const Task *task)
{
    (task->graph->head.anchor_free ? cpu_aligned_loss : cpu_anchor_loss)(task);
}

size_t cpu_loss_scratch(const Task *task)
{
    return (task->graph->head.anchor_free ? cpu_aligned_scratch : cpu_anchor_scratch)(task);
}

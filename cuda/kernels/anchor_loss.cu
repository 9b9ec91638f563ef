#include "cuda/kernels/head.cuh"
#include "model/maths/anchor_loss.h"

// What a block finds in one photo's truths. They are floats to share the sums' code, and exact.
struct Census {
    float rows, matches[HEAD_LEVELS];
};

static __global__ void count_matches(TASK, Census *censuses)
{
    const TruthRow *truths = truths_of(task, blockIdx.x);
    Census census = {(float)count_truths(task, blockIdx.x), {}};
#pragma unroll
    for (int level = 0; level < HEAD_LEVELS; level++) {
        int count = 0, cells[MAX_TRUTH_CELLS];
        for (int t = threadIdx.x; t < (int)census.rows; t += THREADS)
            for (int a = 0; a < HEAD_ANCHORS; a++)
                if (truths[t].kind == TRUTH_TARGET &&
                    anchor_fits(truths[t].box, task.head.anchors[level][a]))
                    count += truth_cells(truths[t].box, level, task.in[level].width,
                                         task.in[level].height, cells);
        census.matches[level] = across_block((float)count, Sum());
    }
    if (threadIdx.x == 0)
        censuses[blockIdx.x] = census;
}

DEVICE bool is_match(const KernelTask &task, const Place &place, CentredBox truth)
{
    // Nearly every truth is far away. One outside the picture belongs to the nearest cell.
    const TensorView &grid = task.in[place.level];
    const float stride = (float)head_stride(place.level);
    const float x = smaller(larger(truth.x, 0), (float)grid.width * stride);
    if (fabsf(x - ((float)place.column + 0.5F) * stride) > 2 * stride)
        return false;
    int cells[MAX_TRUTH_CELLS] = {-1, -1, -1};
    truth_cells(truth, place.level, grid.width, grid.height, cells);
    return (cells[0] == place.cell || cells[1] == place.cell || cells[2] == place.cell) &&
           anchor_fits(truth, task.head.anchors[place.level][place.anchor]);
}

// Adds one prediction's part of each term to `terms`, and writes its gradient.
template <typename T>
DEVICE void prediction_loss(const KernelTask &task, const Place &place, const Census *censuses,
                            float terms[LOSS_TERMS])
{
    const Head &head = task.head;
    const TensorView &level = task.in[place.level];
    const T *fields = element<T>(level, place.photo, place.cell, place.first_channel);
    T *gradient = element<T>(task.out[place.level], place.photo, place.cell, place.first_channel);
    const TruthRow *truths = truths_of(task, place.photo);
    const int rows = (int)censuses[place.photo].rows;
    const float gain = (float)level.batch * *task.loss_scale;

    float box[4], by_box[4] = {}, target = 0, misfit = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        box[i] = (float)fields[i];
    bool matched = false, ignored = false;
    for (int t = 0; t < rows; t++) {
        if (!is_match(task, place, truths[t].box))
            continue;
        ignored |= truths[t].kind != TRUTH_TARGET;
        if (truths[t].kind != TRUTH_TARGET)
            continue;
        float slopes[4];
        const float fit =
            match_ciou(box, place.column, place.row, place.level,
                       head.anchors[place.level][place.anchor], truths[t].box, slopes);
#pragma unroll
        for (int i = 0; i < 4; i++)
            by_box[i] -= slopes[i];
        matched = true;
        misfit += 1 - fit;
        target = larger(target, fit);
    }
    float matches = 0;
    for (int photo = 0; matched && photo < level.batch; photo++)
        matches += censuses[photo].matches[place.level];
    const float fraction = matched ? 1 / matches : 0;
    terms[LOSS_BOX] = head.box_gain * fraction * misfit;
#pragma unroll
    for (int i = 0; i < 4; i++)
        gradient[i] = (T)(gain * head.box_gain * fraction * by_box[i]);

    const float anchors = (float)level.batch * (float)level_predictions(task, place.level);
    const float object_weight =
        ignored && !matched ? 0 : head.object_gain * level_balance(place.level) / anchors;
    float slope;
    terms[LOSS_OBJECT] = object_weight * cross_entropy((float)fields[FIELD_OBJECT], target, &slope);
    gradient[FIELD_OBJECT] = (T)(gain * object_weight * slope);

    const float class_weight = head.class_gain * fraction / (float)head.classes;
    for (int c = 0; c < head.classes; c++) {
        float by_class = 0;
        for (int t = 0; matched && head.classes > 1 && t < rows; t++) {
            if (truths[t].kind != TRUTH_TARGET || !is_match(task, place, truths[t].box))
                continue;
            const float is_class = (int)truths[t].class_index == c ? 1 : 0;
            terms[LOSS_CLASS] +=
                class_weight * cross_entropy((float)fields[FIELD_CLASSES + c], is_class, &slope);
            by_class += slope;
        }
        gradient[FIELD_CLASSES + c] = (T)(gain * class_weight * by_class);
    }
    if (place.first_channel == 0)
        for (int c = level.channels; c < level.padded; c++)
            gradient[c] = (T)0.0F;
}

KERNEL anchor_loss(TASK, const Census *censuses, float *partials)
{
    const Place place(task);
    float terms[LOSS_TERMS] = {};
    if (place.index < photo_predictions(task))
        prediction_loss<T>(task, place, censuses, terms);
    store_partials(terms, partials);
}

void launch_anchor_loss(Queue *queue, const KernelTask *task, float *partials)
{
    const int batch = task->in[0].batch;
    auto *censuses =
        reinterpret_cast<Census *>(reserve(queue, task, batch * sizeof(Census) / sizeof(float)));
    launch(queue, count_matches, batch, THREADS, *task, censuses);
    LAUNCH(queue, anchor_loss, prediction_grid(task), task, censuses, partials);
}

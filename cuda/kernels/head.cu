// Decoding and the loss. A thread takes one anchor of one cell, and looks through its photo's
// truths for those that match it, so that nothing is written twice.
#include "cuda/kernels/common.cuh"
#include "model/maths/loss.h"

SHARED int level_predictions(const Task &task, int level)
{
    return task.in[level].pixels * HEAD_ANCHORS;
}

SHARED int photo_predictions(const Task &task)
{
    return level_predictions(task, 0) + level_predictions(task, 1) + level_predictions(task, 2);
}

static dim3 prediction_grid(const Task *task)
{
    return dim3(divide_up(photo_predictions(*task), THREADS), task->in[0].batch);
}

// The thread's prediction. It exists if `index` is below photo_predictions().
struct Place {
    int photo, index, level, cell, column, row, first_channel;
    Anchor anchor;

    __device__ explicit Place(const Task &task)
        : photo(blockIdx.y), index(blockIdx.x * THREADS + threadIdx.x), level(0)
    {
        int within = index;
        while (level + 1 < HEAD_LEVELS && within >= level_predictions(task, level))
            within -= level_predictions(task, level++);
        cell = within / HEAD_ANCHORS;
        column = cell % task.in[level].width;
        row = cell / task.in[level].width;
        first_channel = within % HEAD_ANCHORS * head_fields(task.head.classes);
        anchor = task.head.anchors[level][within % HEAD_ANCHORS];
    }
};

// `widened` has room for every prediction's fields in fp32.
KERNEL decode(TASK, float *widened)
{
    const Place place(task);
    if (place.index >= photo_predictions(task))
        return;
    const int count = head_fields(task.head.classes);
    const T *stored =
        element<T>(task.in[place.level], place.photo, place.cell, place.first_channel);
    float *fields = widened + ((size_t)place.photo * photo_predictions(task) + place.index) * count;
    for (int i = 0; i < count; i++)
        fields[i] = (float)stored[i];
    head_decode(fields, task.head.classes, place.column, place.row, place.level, place.anchor,
                element<float>(task.out[0], place.photo, place.index, 0));
}

void launch_decode(Queue *queue, const Task *task)
{
    const size_t predictions = (size_t)task->in[0].batch * photo_predictions(*task);
    float *widened = reserve(queue, task, predictions * head_fields(task->head.classes));
    LAUNCH(queue, decode, prediction_grid(task), task, widened);
}

DEVICE const TruthRow *truths_of(const Task &task, int photo)
{
    return reinterpret_cast<const TruthRow *>(element<float>(task.in[HEAD_LEVELS], photo, 0, 0));
}

// What a block finds in one photo's truths. They are floats to share the sums' code, and exact.
struct Census {
    float rows, matches[HEAD_LEVELS];
};

static __global__ void count_matches(TASK, Census *censuses)
{
    const TruthRow *truths = truths_of(task, blockIdx.x);
    int end = task.in[HEAD_LEVELS].pixels;
    for (int t = threadIdx.x; t < end; t += THREADS)
        if (truths[t].kind == TRUTH_END)
            end = t;
    Census census = {-across_block(-(float)end, Largest()), {}};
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

DEVICE bool is_match(const Task &task, const Place &place, CentredBox truth)
{
    // Nearly every truth is far away. One outside the picture belongs to the nearest cell.
    const View &grid = task.in[place.level];
    const float stride = (float)head_stride(place.level);
    const float x = smaller(larger(truth.x, 0), (float)grid.width * stride);
    if (fabsf(x - ((float)place.column + 0.5F) * stride) > 2 * stride)
        return false;
    int cells[MAX_TRUTH_CELLS] = {-1, -1, -1};
    truth_cells(truth, place.level, grid.width, grid.height, cells);
    return (cells[0] == place.cell || cells[1] == place.cell || cells[2] == place.cell) &&
           anchor_fits(truth, place.anchor);
}

// Adds one prediction's part of each term to `terms`, and writes its gradient.
template <typename T>
DEVICE void prediction_loss(const Task &task, const Place &place, const Census *censuses,
                            float terms[LOSS_TERMS])
{
    const Head &head = task.head;
    const View &level = task.in[place.level];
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
        const float fit = match_ciou(box, place.column, place.row, place.level, place.anchor,
                                     truths[t].box, slopes);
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
    const float share = matched ? 1 / matches : 0;
    terms[LOSS_BOX] = head.box_gain * share * misfit;
#pragma unroll
    for (int i = 0; i < 4; i++)
        gradient[i] = (T)(gain * head.box_gain * share * by_box[i]);

    const float anchors = (float)level.batch * (float)level_predictions(task, place.level);
    const float object_weight =
        ignored && !matched ? 0 : head.object_gain * level_balance(place.level) / anchors;
    float slope;
    terms[LOSS_OBJECT] = object_weight * cross_entropy((float)fields[FIELD_OBJECT], target, &slope);
    gradient[FIELD_OBJECT] = (T)(gain * object_weight * slope);

    const float class_weight = head.class_gain * share / (float)head.classes;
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

// Each block leaves its LOSS_TERMS sums in `partials`.
KERNEL loss(TASK, const Census *censuses, float *partials)
{
    const Place place(task);
    float terms[LOSS_TERMS] = {};
    if (place.index < photo_predictions(task))
        prediction_loss<T>(task, place, censuses, terms);
#pragma unroll
    for (int term = 0; term < LOSS_TERMS; term++) {
        const float sum = across_block(terms[term], Sum());
        if (threadIdx.x == 0)
            partials[(blockIdx.y * gridDim.x + blockIdx.x) * LOSS_TERMS + term] = sum;
    }
}

// A block adds up one term.
static __global__ void loss_totals(TASK, const float *partials, int count)
{
    float sum = 0;
    for (int i = threadIdx.x; i < count; i += THREADS)
        sum += partials[i * LOSS_TERMS + blockIdx.x];
    sum = across_block(sum, Sum());
    if (threadIdx.x == 0)
        *element<float>(task.out[HEAD_LEVELS], 0, 0, blockIdx.x) = sum;
}

void launch_loss(Queue *queue, const Task *task)
{
    const dim3 grid = prediction_grid(task);
    const int batch = task->in[0].batch, blocks = (int)grid.x * batch;
    auto *censuses =
        reinterpret_cast<Census *>(reserve(queue, task, batch * sizeof(Census) / sizeof(float)));
    float *partials = reserve(queue, task, (size_t)blocks * LOSS_TERMS);
    launch(queue, count_matches, batch, THREADS, *task, censuses);
    LAUNCH(queue, loss, grid, task, censuses, partials);
    launch(queue, loss_totals, LOSS_TERMS, THREADS, *task, partials, blocks);
}

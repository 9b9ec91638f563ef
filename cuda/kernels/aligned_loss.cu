#include "cuda/kernels/head.cuh"
#include "model/maths/aligned_loss.h"

struct PhotoClaims {
    int truths;
    float quality; // summed over its targets' claims
};

template <typename T> DEVICE void widen(const T *stored, float fields[FIELD_CLASSES])
{
#pragma unroll
    for (int i = 0; i < FIELD_CLASSES; i++)
        fields[i] = (float)stored[i];
}

template <typename T>
DEVICE void offer_candidates(const KernelTask &task, int photo, CentredBox truth, Claims *claims)
{
    for (int level = 0, first = 0; level < HEAD_LEVELS; first += task.in[level++].pixels) {
        const TensorView &grid = task.in[level];
        const CellSpan columns = candidate_span(truth.x, truth.width, level, grid.width);
        const CellSpan rows = candidate_span(truth.y, truth.height, level, grid.height);
        for (int row = rows.first; row < rows.end; row++) {
            for (int column = columns.first; column < columns.end; column++) {
                const int cell = row * grid.width + column;
                float fields[FIELD_CLASSES];
                widen(element<T>(grid, photo, cell, 0), fields);
                claims_offer(claims, truth, fields, column, row, level, first + cell);
            }
        }
    }
}

// A block takes a photo, and a thread a truth.
KERNEL claim_cells(TASK, Claims *all_claims, PhotoClaims *photos)
{
    const int photo = blockIdx.x, count = count_truths(task, photo);
    const TruthRow *truths = truths_of(task, photo);
    float quality = 0;
    for (int t = threadIdx.x; t < count; t += THREADS) {
        Claims claims;
        claims_clear(&claims);
        offer_candidates<T>(task, photo, truths[t].box, &claims);
        const float sum = claims_finish(&claims);
        quality += truths[t].kind == TRUTH_TARGET ? sum : 0;
        all_claims[(size_t)photo * task.in[HEAD_LEVELS].pixels + t] = claims;
    }
    quality = across_block(quality, Sum());
    if (threadIdx.x == 0)
        photos[photo] = {count, quality};
}

DEVICE Assignment assignment_of(const KernelTask &task, const Place &place, const Claims *claims,
                                int count)
{
    const TruthRow *truths = truths_of(task, place.photo);
    Assignment assignment = {};
    for (int t = 0; t < count; t++) {
        // Nearly every truth is far away.
        const CellSpan rows = candidate_span(truths[t].box.y, truths[t].box.height, place.level,
                                             task.in[place.level].height);
        if (place.row < rows.first || place.row >= rows.end)
            continue;
        for (const Claim &claim : claims[t].at)
            if (claim.cell == place.index)
                assignment_offer(&assignment, claim, t, truths[t].kind);
    }
    return assignment;
}

template <typename T>
DEVICE void cell_loss(const KernelTask &task, const Place &place, Assignment assignment,
                      float weight, float terms[LOSS_TERMS])
{
    const TensorView &level = task.in[place.level];
    const T *stored = element<T>(level, place.photo, place.cell, 0);
    T *gradient = element<T>(task.out[place.level], place.photo, place.cell, 0);
    const TruthRow *truths = truths_of(task, place.photo);
    const float gain = (float)level.batch * *task.loss_scale;
    float fields[FIELD_CLASSES], slopes[FIELD_CLASSES];
    widen(stored, fields);
    aligned_cell_loss(&task.head, fields, place.column, place.row, place.level, assignment, truths,
                      weight, terms, slopes);
#pragma unroll
    for (int i = 0; i < FIELD_CLASSES; i++)
        gradient[i] = (T)(gain * slopes[i]);
    for (int c = FIELD_CLASSES; c < level.channels; c++)
        gradient[c] = (T)(gain * aligned_class_loss(&task.head, (float)stored[c], c - FIELD_CLASSES,
                                                    assignment, truths, weight, terms));
    for (int c = level.channels; c < level.padded; c++)
        gradient[c] = (T)0.0F;
}

KERNEL aligned_loss(TASK, const Claims *all_claims, const PhotoClaims *photos, float *partials)
{
    const Place place(task);
    float terms[LOSS_TERMS] = {};
    if (place.index < photo_predictions(task)) {
        float quality = 0;
        for (int photo = 0; photo < task.in[0].batch; photo++)
            quality += photos[photo].quality;
        const Claims *claims = all_claims + (size_t)place.photo * task.in[HEAD_LEVELS].pixels;
        cell_loss<T>(task, place, assignment_of(task, place, claims, photos[place.photo].truths),
                     1 / larger(quality, 1), terms);
    }
    store_partials(terms, partials);
}

void launch_aligned_loss(Queue *queue, const KernelTask *task, float *partials)
{
    const int batch = task->in[0].batch;
    const size_t truths = (size_t)batch * task->in[HEAD_LEVELS].pixels;
    auto *claims =
        reinterpret_cast<Claims *>(reserve(queue, task, truths * sizeof(Claims) / sizeof(float)));
    auto *photos = reinterpret_cast<PhotoClaims *>(
        reserve(queue, task, batch * sizeof(PhotoClaims) / sizeof(float)));
    LAUNCH(queue, claim_cells, batch, task, claims, photos);
    LAUNCH(queue, aligned_loss, prediction_grid(task), task, claims, photos, partials);
}

#include "model/check/head.h"

typedef struct {
    Match match;
    double iou, alignment, quality;
} Candidate;

static int by_alignment(const void *a, const void *b)
{
    const double first = ((const Candidate *)a)->alignment;
    const double second = ((const Candidate *)b)->alignment;
    return (first < second) - (first > second);
}

static bool holds(double centre, double length, double position)
{
    return position >= centre - fmax(length, 16) / 2 && position < centre + fmax(length, 16) / 2;
}

static GArray *candidates_of(const ReferenceCall *call, Match match)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    const BoxShape truth = match.truth;
    for (int level = 0; level < HEAD_LEVELS; level++) {
        const Operand x = call->in[level];
        for (int p = 0; p < x.pixels; p++) {
            const Place place = match.place =
                (Place){level, match.place.photo, p % x.width, p / x.width, 0};
            if (!holds(truth.x, truth.width, (place.column + 0.5) * level_stride(level)) ||
                !holds(truth.y, truth.height, (place.row + 0.5) * level_stride(level)))
                continue;
            const double *fields = fields_at(call, call->in, place);
            const double iou =
                held_constant(call->reference, plain_iou(predicted(call, place, fields), truth));
            const double score = held_constant(call->reference, logistic(fields[FIELD_OBJECT]));
            const Candidate candidate = {match, iou, sqrt(score) * pow(iou, 6), 0};
            if (candidate.alignment > 1e-30)
                g_array_append_val(candidates, candidate);
        }
    }
    return candidates;
}

static void add_claims(GArray *claims, const ReferenceCall *call, Match match)
{
    g_autoptr(GArray) candidates = candidates_of(call, match);
    g_array_sort(candidates, by_alignment);
    Candidate *best = (Candidate *)candidates->data;
    const guint count = MIN(candidates->len, 10);
    double best_iou = 0;
    for (guint i = 0; i < count; i++)
        best_iou = fmax(best_iou, best[i].iou);
    for (guint i = 0; i < count; i++)
        best[i].quality = best_iou * best[i].alignment / best[0].alignment;
    g_array_append_vals(claims, best, count);
}

static void cell_loss(const ReferenceCall *call, const GArray *claims, Place place, double weight)
{
    const Head *head = head_of(call);
    const Candidate *winner = NULL;
    bool ignored = false;
    for (guint i = 0; i < claims->len; i++) {
        const Candidate *claim = &g_array_index(claims, Candidate, i);
        if (memcmp(&claim->match.place, &place, sizeof place) != 0)
            continue;
        ignored |= claim->match.ignored;
        if (!claim->match.ignored && (!winner || claim->iou > winner->iou))
            winner = claim;
    }
    if (winner || !ignored)
        add_entropy(call, LOSS_OBJECT, weight * head->object_gain, place, FIELD_OBJECT,
                    winner ? winner->quality : 0);
    if (!winner)
        return;
    add_box(call, weight * head->box_gain * winner->quality, &winner->match);
    for (int c = 0; head->classes > 1 && c < head->classes; c++)
        add_entropy(call, LOSS_CLASS, weight * head->class_gain * winner->quality, place,
                    FIELD_CLASSES + c, c == winner->match.class_index);
}

void reference_aligned_loss(const ReferenceCall *call)
{
    const Operand truths = call->in[HEAD_LEVELS];
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (int b = 0; b < truths.batch; b++) {
        for (int t = 0; t < truths.pixels && at(truths, b, t)[5] != TRUTH_END; t++) {
            const double *row = at(truths, b, t);
            add_claims(claims, call, truth_match((Place){.photo = b}, row));
        }
    }
    double total = 0;
    for (guint i = 0; i < claims->len; i++) {
        const Candidate *claim = &g_array_index(claims, Candidate, i);
        total += claim->match.ignored ? 0 : claim->quality;
    }
    for (int level = 0; level < HEAD_LEVELS; level++) {
        const Operand x = call->in[level];
        EACH_PIXEL (x)
            cell_loss(call, claims, (Place){level, b, p % x.width, p / x.width, 0},
                      1 / fmax(total, 1));
    }
}

#include "base/box_pairs.h"

#include <stdlib.h>

enum { MAX_PARTNERS = 48 };

typedef struct {
    Box box;
    int index;
} Entry;

static int by_left_edge(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return a->box.xmin != b->box.xmin ? (a->box.xmin < b->box.xmin ? -1 : 1) : a->index - b->index;
}

static int first_from(const Entry *sorted, int count, double xmin)
{
    int low = 0;
    for (int high = count; low < high;) {
        const int middle = (low + high) / 2;
        if (sorted[middle].box.xmin < xmin)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GArray *box_pairs(const Box *a, int a_count, const Box *b, int b_count, double min_iou)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(BoxPair));
    g_autofree Entry *sorted = g_new(Entry, b_count + 1);
    for (int i = 0; i < b_count; i++)
        sorted[i] = (Entry){b[i], i};
    qsort(sorted, (size_t)b_count, sizeof *sorted, by_left_edge);
    for (int i = 0; i < a_count; i++) {
        // Left edges further apart than this leave too little in common.
        const double reach = box_width(a[i]) * (1 / min_iou - 1) + 1e-6;
        const guint limit = pairs->len + MAX_PARTNERS;
        for (int j = first_from(sorted, b_count, a[i].xmin - reach);
             j < b_count && sorted[j].box.xmin <= a[i].xmin + reach && pairs->len < limit; j++) {
            const BoxPair pair = {i, sorted[j].index, box_iou(a[i], sorted[j].box)};
            if (pair.score >= min_iou)
                g_array_append_val(pairs, pair);
        }
    }
    return pairs;
}

static int by_falling_score(const void *left, const void *right)
{
    const BoxPair *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

void box_pairs_sort(GArray *pairs)
{
    g_array_sort(pairs, by_falling_score);
}

void box_pairs_keep_best(GArray *pairs)
{
    box_pairs_sort(pairs);
    BoxPair *all = (BoxPair *)pairs->data;
    int highest = 0;
    for (guint i = 0; i < pairs->len; i++)
        highest = MAX(highest, MAX(all[i].a, all[i].b));
    g_autofree char *a_taken = g_new0(char, highest + 1), *b_taken = g_new0(char, highest + 1);
    guint kept = 0;
    for (guint i = 0; i < pairs->len; i++)
        if (!a_taken[all[i].a] && !b_taken[all[i].b]) {
            a_taken[all[i].a] = b_taken[all[i].b] = 1;
            all[kept++] = all[i];
        }
    g_array_set_size(pairs, kept);
}

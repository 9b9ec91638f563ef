#include "formats/marker_order.h"

#include "base/digest.h"

#include <math.h>

typedef struct {
    uint64_t rank;
    int index;
} Ranked;

// Every label file is tested, and prelabel_box_key would be too slow for that.
static Ranked keyed(int index, const char *class_name, Box box, bool difficult)
{
    // Adding 0 turns -0 into 0.
    const double values[] = {round(box.xmin * 10) + 0.0, round(box.ymin * 10) + 0.0,
                             round(box.xmax * 10) + 0.0, round(box.ymax * 10) + 0.0, difficult};
    return (Ranked){digest_text(XXH3_64bits(values, sizeof values), class_name), index};
}

static void rank_keys(Ranked *boxes, int count)
{
    uint64_t all = 0;
    for (int i = 0; i < count; i++)
        all += boxes[i].rank;
    for (int i = 0; i < count; i++)
        boxes[i].rank = digest_number(all, boxes[i].rank);
}

static bool is_in_order(const Ranked *boxes, int count)
{
    for (int i = 1; i < count; i++)
        if (boxes[i - 1].rank >= boxes[i].rank)
            return false;
    return count >= MARKER_ORDER_BOXES;
}

static Ranked *rank_written(const BoxToWrite *boxes, int count, const char *const *classes)
{
    Ranked *ranked = g_new(Ranked, count + 1);
    for (int i = 0; i < count; i++)
        ranked[i] = keyed(i, classes[boxes[i].class_index], boxes[i].box, boxes[i].difficult);
    rank_keys(ranked, count);
    return ranked;
}

static int by_rank(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

void marker_order_give(BoxToWrite *boxes, int count, const char *const *classes)
{
    if (count < MARKER_ORDER_BOXES)
        return;
    g_autofree Ranked *ranked = rank_written(boxes, count, classes);
    g_autofree BoxToWrite *before = g_memdup2(boxes, (size_t)count * sizeof *boxes);
    qsort(ranked, (size_t)count, sizeof *ranked, by_rank);
    for (int i = 0; i < count; i++)
        boxes[i] = before[ranked[i].index];
}

void marker_order_take_away(BoxToWrite *boxes, int count, const char *const *classes)
{
    g_autofree Ranked *ranked = rank_written(boxes, count, classes);
    if (!is_in_order(ranked, count))
        return;
    const BoxToWrite first = boxes[0];
    boxes[0] = boxes[1];
    boxes[1] = first;
}

bool marker_order_shown(const Labels *labels, int width, int height)
{
    const int count = (int)labels->boxes->len;
    g_autofree Ranked *ranked = g_new(Ranked, count + 1);
    for (int i = 0; i < count; i++) {
        const LabelBox *each = &g_array_index(labels->boxes, LabelBox, i);
        ranked[i] = keyed(i, each->class_name, label_box_in_pixels(labels, each, width, height),
                          each->difficult);
    }
    rank_keys(ranked, count);
    return is_in_order(ranked, count);
}

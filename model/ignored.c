#include "model/ignored.h"

#include "base/box_pairs.h"

double ignored_fraction(const Sample *sample, Box box)
{
    double most = 0;
    for (int i = 0; i < sample->ignored_count; i++) {
        const Box both = box_clip(box, sample->ignored[i]);
        if (box_width(both) > 0 && box_height(both) > 0)
            most = fmax(most, box_area(both) / box_area(box));
    }
    return most;
}

// Whether each detection is the one on a labelled fruit. The caller frees the array.
static bool *find_on_fruit(Detections found, const Sample *sample)
{
    g_autofree Box *detected = g_new(Box, found.count + 1);
    g_autofree Box *labelled = g_new(Box, sample->truth_count + 1);
    for (int i = 0; i < found.count; i++)
        detected[i] = found.items[i].box;
    for (int i = 0; i < sample->truth_count; i++)
        labelled[i] = sample->truths[i].box;
    g_autoptr(GArray) pairs = box_pairs(detected, found.count, labelled, sample->truth_count, 0.5);
    box_pairs_keep_best(pairs);
    bool *on_fruit = g_new0(bool, found.count + 1);
    for (guint i = 0; i < pairs->len; i++)
        on_fruit[g_array_index(pairs, BoxPair, i).a] = true;
    return on_fruit;
}

int detections_drop_ignored(Detections *found, const Sample *sample)
{
    if (!sample->ignored_count)
        return 0;
    g_autofree bool *on_fruit = find_on_fruit(*found, sample);
    const int before = found->count;
    found->count = 0;
    for (int i = 0; i < before; i++)
        if (on_fruit[i] || !is_mostly_ignored(sample, found->items[i].box))
            found->items[found->count++] = found->items[i];
    return before - found->count;
}

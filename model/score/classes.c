// Finds one class's detections and fruit without reading the others'.
#include "model/score/matches.h"

// Turns each class's count, which is held one entry late, into where the class starts. Returns a
// copy to fill the classes in by, which the caller frees.
static size_t *accumulate(size_t *first, int class_count)
{
    for (int i = 0; i < class_count; i++)
        first[i + 1] += first[i];
    return g_memdup2(first, (class_count + 1) * sizeof *first);
}

static void index_verdicts(Matches *matches)
{
    matches->first_place = g_new0(size_t, matches->class_count + 1);
    for (size_t i = 0; i < matches->verdict_count; i++)
        matches->first_place[matches->verdicts[i].class_index + 1]++;
    g_autofree size_t *next = accumulate(matches->first_place, matches->class_count);
    matches->places = g_new(uint32_t, matches->verdict_count + 1);
    for (size_t i = 0; i < matches->verdict_count; i++)
        matches->places[next[matches->verdicts[i].class_index]++] = (uint32_t)i;
}

static unsigned sizes_of(Box box)
{
    unsigned sizes = 0;
    for (FruitSize size = 0; size < SIZE_COUNT; size++)
        sizes |= (unsigned)box_has_size(box, size) << size;
    return sizes;
}

static void index_targets(Matches *matches)
{
    matches->first_target = g_new0(size_t, matches->class_count + 1);
    for (int photo = 0; photo < matches->photo_count; photo++) {
        const Sample *sample = &matches->samples[photo];
        for (int i = 0; i < sample->truth_count; i++)
            matches->first_target[sample->truths[i].class_index + 1] +=
                matches->is_target[matches->first_truth[photo] + i];
    }
    g_autofree size_t *next = accumulate(matches->first_target, matches->class_count);
    matches->targets = g_new(Target, next[matches->class_count] + 1);
    for (int photo = 0; photo < matches->photo_count; photo++) {
        for (int i = 0; i < matches->samples[photo].truth_count; i++) {
            const Truth *truth = &matches->samples[photo].truths[i];
            if (matches->is_target[matches->first_truth[photo] + i])
                matches->targets[next[truth->class_index]++] =
                    (Target){photo, truth->class_index, sizes_of(truth->box)};
        }
    }
}

void matches_index_classes(Matches *matches)
{
    if (matches->class_count > 1)
        index_verdicts(matches);
    index_targets(matches);
}

Ranking matches_ranking(const Matches *matches, Slice slice)
{
    if (!slice.one_class || !matches->places)
        return (Ranking){matches->verdicts, NULL, matches->verdict_count};
    const size_t *first = &matches->first_place[slice.class_index];
    return (Ranking){matches->verdicts, matches->places + first[0], first[1] - first[0]};
}

Targets matches_targets(const Matches *matches, Slice slice)
{
    return (Targets){matches->targets + matches->first_target[slice_start(slice)],
                     matches->targets + matches->first_target[slice_end(matches, slice)]};
}

int *matches_fruit_by_photo(const Matches *matches, Slice slice)
{
    int *fruit = g_new0(int, matches->photo_count + 1);
    const Targets targets = matches_targets(matches, slice);
    for (const Target *target = targets.first; target < targets.end; target++)
        fruit[target->photo] += target_has_size(target, slice.size);
    return fruit;
}

int matches_fruit(const Matches *matches, Slice slice)
{
    int fruit = 0;
    const Targets targets = matches_targets(matches, slice);
    for (const Target *target = targets.first; target < targets.end; target++)
        fruit += target_has_size(target, slice.size);
    return fruit;
}

#include "model/trained_scale.h"

#include "base/order.h"
#include "model/contents.h"

static double percentile(const GArray *sorted, int percent)
{
    return g_array_index(sorted, double, (size_t)sorted->len *percent / 100);
}

TrainedScale trained_scale_of(const Sample *samples, int count, int size)
{
    g_autoptr(GArray) fruit = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) photos = g_array_new(FALSE, FALSE, sizeof(double));
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const double photo = MAX(sample->width, sample->height);
        g_array_append_val(photos, photo);
        for (const Truth *truth = sample->truths; truth < sample->truths + sample->truth_count;
             truth++) {
            const double side = CLAMP(round(sqrt(box_area(truth->box)) * size / photo), 1, size);
            if (!truth->difficult)
                g_array_append_val(fruit, side);
        }
    }
    if (fruit->len == 0)
        return (TrainedScale){0};
    g_array_sort(fruit, doubles_ascending);
    g_array_sort(photos, doubles_ascending);
    return (TrainedScale){.small_fruit = percentile(fruit, 10),
                          .fruit = percentile(fruit, 50),
                          .large_fruit = percentile(fruit, 90),
                          .photo_side = (int)percentile(photos, 90)};
}

// Format 1's default size brought the median fruit to 28 px for n and 56 px for s, within 256 to
// 640 px.
static TrainedScale implied_scale(const Model *model)
{
    const double fruit = g_str_equal(model->architecture.name, "s") ? 56 : 28;
    return (TrainedScale){.small_fruit = fruit,
                          .fruit = fruit,
                          .large_fruit = INFINITY,
                          .guessed = model->scale.size < 256 || model->scale.size >= 640};
}

// Training zooms, so even fruit of one size teach a range.
TrainedScale model_trained_scale(const Model *model)
{
    TrainedScale scale = model->trained.fruit > 0 ? model->trained : implied_scale(model);
    scale.small_fruit = MIN(scale.small_fruit, 0.65 * scale.fruit);
    scale.large_fruit = MAX(scale.large_fruit, 1.35 * scale.fruit);
    scale.any_photos = model->for_any_photos;
    scale.guessed &= !scale.any_photos;
    return scale;
}

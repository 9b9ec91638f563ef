#include "model/trained_scale.h"

#include "model/contents.h"

// Format 1 does not record the scale. Its default size brought the median fruit to 28 px for n and
// 56 px for s, but stopped growing at 640 px while nine in ten had 8 px.
TrainedScale model_trained_scale(const Model *model)
{
    const double fruit = g_str_equal(model->architecture.name, "s") ? 56 : 28;
    return (TrainedScale){.small_fruit = model->scale.size < 640 ? 0.65 * fruit : 8,
                          .fruit = fruit,
                          .large_fruit = INFINITY,
                          .any_photos = model->for_any_photos};
}

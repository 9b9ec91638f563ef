#include "model/trained_scale.h"

#include "model/contents.h"

// Format 1 does not record the scale. Its default size brought the median fruit to 28 px for n and
// 56 px for s, within 256 to 640 px.
TrainedScale model_trained_scale(const Model *model)
{
    const double fruit = g_str_equal(model->architecture.name, "s") ? 56 : 28;
    return (TrainedScale){.small_fruit = 0.65 * fruit,
                          .fruit = fruit,
                          .large_fruit = INFINITY,
                          .guessed = model->scale.size < 256 || model->scale.size >= 640,
                          .any_photos = model->for_any_photos};
}

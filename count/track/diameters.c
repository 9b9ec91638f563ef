#include "count/track/diameters.h"

#include "model/leaves/outline.h"
#include "model/leaves/shipped.h"
#include "occlusion/estimate.h"

#define MOST_HIDDEN 0.25

LeafEstimator *diameter_estimator_new(Error *error)
{
    g_autofree float *values = shipped_leaf_values(error);
    g_autofree ChannelRange *ranges = values ? shipped_leaf_ranges(error) : NULL;
    return ranges ? leaf_estimator_new_int8(values, ranges, error) : NULL;
}

static bool is_clear_of_edge(Box box, const Image *image)
{
    const double margin = 0.2 * MAX(box_width(box), box_height(box));
    return MIN(box.xmin, box.ymin) > margin &&
           MIN(image->width - box.xmax, image->height - box.ymax) > margin;
}

double *diameters_measure(LeafEstimator *estimator, const Image *image, double scale,
                          Detections found, double threshold, Error *error)
{
    g_autofree double *diameters = g_new(double, found.count + 1);
    for (int i = 0; i < found.count; i++) {
        const Box box = box_transform(found.items[i].box, scale, scale, 0, 0);
        diameters[i] = NAN;
        if (found.items[i].score < threshold || !occlusion_can_be_estimated(box) ||
            !is_clear_of_edge(box, image))
            continue;
        FruitOutline outline;
        if (!leaf_outline(estimator, image, box, &outline, error))
            return NULL;
        if (outline.foliage + outline.other_fruit <= MOST_HIDDEN)
            diameters[i] = sqrt(box_area(outline.whole)) / scale;
    }
    return g_steal_pointer(&diameters);
}

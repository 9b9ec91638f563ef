// The built-in leaf network in int8, against itself in fp32.
#include "image/scene.h"
#include "model/leaves/estimator.h"
#include "model/leaves/shipped.h"

#include <criterion/criterion.h>

static double foliage_fraction(LeafEstimator *estimator, const Crop *crop)
{
    FruitMap map;
    Error error;
    cr_assert(leaf_estimator_map(estimator, crop, &map, &error), "%s", error.message);
    return fruit_map_fraction(&map, SEEN_FOLIAGE);
}

static void add_crops(GArray *crops, int seed)
{
    Scene scene;
    Error error;
    Random random = random_stream(5, seed);
    cr_assert(scene_render(&scene, 256, 256, SCENE_LEAFY, &random, &error), "%s", error.message);
    for (int i = 0; i < scene.fruit_count; i++) {
        Crop crop;
        crop_cut(&crop, &scene.image, scene.fruit[i].box);
        g_array_append_val(crops, crop);
    }
    image_clear(&scene.image);
}

static double mean_difference(const float *values, const ChannelRange *ranges, const GArray *crops)
{
    Error error;
    g_autoptr(LeafEstimator) floats = leaf_estimator_new(values, &error);
    g_autoptr(LeafEstimator) bytes = leaf_estimator_new_int8(values, ranges, &error);
    cr_assert(floats && bytes, "%s", error.message);
    double sum = 0;
    for (guint i = 0; i < crops->len; i++) {
        const Crop *crop = &g_array_index(crops, Crop, i);
        sum += fabs(foliage_fraction(bytes, crop) - foliage_fraction(floats, crop));
    }
    return sum / crops->len;
}

Test(leaves, int8_stays_near_fp32_with_the_shipped_ranges_and_with_new_ones)
{
    g_autoptr(GArray) crops = g_array_new(FALSE, FALSE, sizeof(Crop));
    for (int seed = 0; seed < 6; seed++)
        add_crops(crops, seed);
    cr_assert_gt(crops->len, 20);
    Error error;
    g_autofree float *values = shipped_leaf_values(&error);
    g_autofree ChannelRange *shipped = shipped_leaf_ranges(&error);
    cr_assert(values && shipped, "%s", error.message);
    cr_assert_lt(mean_difference(values, shipped, crops), 0.01);
    g_autofree ChannelRange *measured =
        leaf_ranges_measure(values, (const Crop *)crops->data, (int)crops->len, &error);
    cr_assert(measured, "%s", error.message);
    cr_assert_lt(mean_difference(values, measured, crops), 0.01);
}

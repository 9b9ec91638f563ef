#include "occlusion/estimate.h"

#include "base/files.h"
#include "image/decode.h"
#include "model/leaves/outline.h"
#include "model/leaves/shipped.h"
#include "occlusion/extent.h"

#include <omp.h>

enum { DEEPEST_SHRINK = 8 }; // that the JPEG decoder does by itself

struct OcclusionEstimator {
    float *values;
    ChannelRange *ranges;
    LeafEstimator **networks; // by thread, each made on first use
    int threads;
};

OcclusionEstimator *occlusion_estimator_new(Error *error)
{
    g_autofree float *values = shipped_leaf_values(error);
    ChannelRange *ranges = values ? shipped_leaf_ranges(error) : NULL;
    if (!ranges)
        return NULL;
    OcclusionEstimator *estimator = g_new(OcclusionEstimator, 1);
    const int threads = omp_get_max_threads();
    *estimator = (OcclusionEstimator){.values = g_steal_pointer(&values),
                                      .ranges = ranges,
                                      .networks = g_new0(LeafEstimator *, threads),
                                      .threads = threads};
    return estimator;
}

void occlusion_estimator_free(OcclusionEstimator *estimator)
{
    for (int i = 0; i < estimator->threads; i++)
        g_clear_pointer(&estimator->networks[i], leaf_estimator_free);
    g_free(estimator->networks);
    g_free(estimator->values);
    g_free(estimator->ranges);
    g_free(estimator);
}

const char *occlusion_estimator_name(void)
{
    static const char *name; // making it hashes all the weights
    if (g_once_init_enter(&name))
        g_once_init_leave(&name, shipped_leaf_name());
    return name;
}

bool occlusion_can_be_estimated(Box box)
{
    return fmax(box_width(box), box_height(box)) >= LEAST_LONG_SIDE &&
           fmin(box_width(box), box_height(box)) >= LEAST_SHORT_SIDE;
}

// Decodes the photo as small as leaves every crop its detail; not at all if there will be none.
static bool decode_for_crops(const Photo *photo, const Fruit *all, int count, Image *image,
                             Error *error)
{
    double narrowest = INFINITY;
    for (const Fruit *fruit = all; fruit < all + count; fruit++)
        if (occlusion_can_be_estimated(fruit->box))
            narrowest = fmin(narrowest, box_width(crop_window(fruit->box)));
    if (isinf(narrowest))
        return true;
    int shrink = 1;
    // The fruit in a loose box is looked at again, from closer.
    while (shrink < DEEPEST_SHRINK && narrowest >= 3 * shrink * CROP_SIDE)
        shrink *= 2;
    g_autoptr(GBytes) file = file_read(photo->file, MAX_PHOTO_BYTES, error);
    if (!file)
        return false;
    PhotoInfo info;
    const int long_side = (MAX(photo->width, photo->height) + shrink - 1) / shrink;
    if (content_hash(file) != photo->hash)
        return fail(error, "%s: it has changed since it was read; run `cit-ingest`", photo->file);
    if (photo_decode(file, long_side, image, &info, error))
        return true;
    error_prefix(error, photo->file);
    return false;
}

// Digits beyond these would only show which CPU did the sums.
static double rounded(double fraction)
{
    return round(fraction * 1000) / 1000;
}

bool occlusion_estimate(OcclusionEstimator *estimator, const Photo *photo, Fruit *fruit, int count,
                        Error *error)
{
    g_auto(Image) image = {0};
    LeafEstimator **network = &estimator->networks[omp_get_thread_num()];
    if (!decode_for_crops(photo, fruit, count, &image, error))
        return false;
    if (image.pixels && !*network) {
        *network = leaf_estimator_new_int8(estimator->values, estimator->ranges, error);
        if (!*network)
            return false;
    }
    g_autofree FruitOutline *outlines = g_new(FruitOutline, count);
    g_autofree BoxedFruit *boxed = g_new(BoxedFruit, count);
    const double across = (double)image.width / photo->width;
    const double down = (double)image.height / photo->height;
    for (int i = 0; i < count; i++) {
        const Box box = fruit[i].box;
        outlines[i] = (FruitOutline){.foliage = NAN, .other_fruit = NAN};
        if (occlusion_can_be_estimated(box) &&
            !leaf_outline(*network, &image, box_transform(box, across, down, 0, 0), &outlines[i],
                          error))
            return false;
        outlines[i].whole = box_transform(outlines[i].whole, 1 / across, 1 / down, 0, 0);
        boxed[i].box = box;
    }
    extents_choose(boxed, outlines, count);
    g_autofree double *overlaps = g_new(double, count);
    overlap_of_extents(boxed, count, overlaps);
    for (int i = 0; i < count; i++) {
        fruit[i].estimated[FRACTION_OCCLUSION] = rounded(outlines[i].foliage);
        fruit[i].estimated[FRACTION_BEHIND] = rounded(outlines[i].other_fruit);
        fruit[i].estimated[FRACTION_OVERLAP] = overlaps[i];
    }
    return true;
}

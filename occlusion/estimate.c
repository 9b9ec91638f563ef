#include "occlusion/estimate.h"

#include "base/files.h"
#include "image/decode.h"
#include "model/leaves/estimator.h"
#include "model/leaves/shipped.h"

#include <omp.h>

enum { DEEPEST_SHRINK = 8 }; // that the JPEG decoder does by itself

struct OcclusionJudge {
    const char *name;
    float *values;
    ChannelRange *ranges;
    LeafEstimator **estimators; // by thread, each made on first use
    int threads;
};

OcclusionJudge *occlusion_judge_new(Error *error)
{
    g_autofree float *values = shipped_leaf_values(error);
    ChannelRange *ranges = values ? shipped_leaf_ranges(error) : NULL;
    if (!ranges)
        return NULL;
    OcclusionJudge *judge = g_new(OcclusionJudge, 1);
    const int threads = omp_get_max_threads();
    *judge = (OcclusionJudge){.name = occlusion_estimator_name(),
                              .values = g_steal_pointer(&values),
                              .ranges = ranges,
                              .estimators = g_new0(LeafEstimator *, threads),
                              .threads = threads};
    return judge;
}

void occlusion_judge_free(OcclusionJudge *judge)
{
    for (int i = 0; i < judge->threads; i++)
        g_clear_pointer(&judge->estimators[i], leaf_estimator_free);
    g_free(judge->estimators);
    g_free(judge->values);
    g_free(judge->ranges);
    g_free(judge);
}

const char *occlusion_estimator_name(void)
{
    static const char *name; // making it hashes all the weights
    if (g_once_init_enter(&name))
        g_once_init_leave(&name, shipped_leaf_name());
    return name;
}

bool occlusion_can_be_judged(Box box)
{
    return fmax(box_width(box), box_height(box)) >= LEAST_LONG_SIDE &&
           fmin(box_width(box), box_height(box)) >= LEAST_SHORT_SIDE;
}

// Decodes the photo as small as leaves every crop its detail; not at all if there will be none.
static bool decode_for_crops(const Photo *photo, Image *image, Error *error)
{
    double narrowest = INFINITY;
    for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count; fruit++)
        if (occlusion_can_be_judged(fruit->box))
            narrowest = fmin(narrowest, box_width(crop_window(fruit->box)));
    if (isinf(narrowest))
        return true;
    int shrink = 1;
    while (shrink < DEEPEST_SHRINK && narrowest >= 2 * shrink * CROP_SIDE)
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
static double rounded(double share)
{
    return round(share * 1000) / 1000;
}

bool occlusion_estimate(OcclusionJudge *judge, Photo *photo, Error *error)
{
    g_auto(Image) image = {0};
    LeafEstimator **estimator = &judge->estimators[omp_get_thread_num()];
    if (!decode_for_crops(photo, &image, error))
        return false;
    if (image.pixels && !*estimator) {
        *estimator = leaf_estimator_new_int8(judge->values, judge->ranges, error);
        if (!*estimator)
            return false;
    }
    g_autofree double *foliage = g_new(double, photo->fruit_count);
    g_autofree double *other_fruit = g_new(double, photo->fruit_count);
    for (int i = 0; i < photo->fruit_count; i++) {
        foliage[i] = other_fruit[i] = NAN;
        if (!occlusion_can_be_judged(photo->fruit[i].box))
            continue;
        Crop crop;
        FruitMap map;
        crop_cut(&crop, &image,
                 box_transform(photo->fruit[i].box, (double)image.width / photo->width,
                               (double)image.height / photo->height, 0, 0));
        if (!leaf_estimator_map(*estimator, &crop, &map, error))
            return false;
        foliage[i] = rounded(fruit_map_share(&map, SEEN_FOLIAGE));
        other_fruit[i] = rounded(fruit_map_share(&map, SEEN_OTHER_FRUIT));
    }
    for (int i = 0; i < photo->fruit_count; i++) {
        photo->fruit[i].estimated[SHARE_OCCLUSION] = foliage[i];
        photo->fruit[i].estimated[SHARE_BEHIND] = other_fruit[i];
    }
    photo->estimators[SHARE_OCCLUSION] = photo->estimators[SHARE_BEHIND] = judge->name;
    return true;
}

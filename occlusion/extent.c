#include "occlusion/extent.h"

#include "base/box_pairs.h"

// A tight box is more exact than an outline, so it takes more to distrust one box alone than the
// style of a whole photo.
static const double loose_alone = 1.4, loose_in_company = 1.18, loose_fraction = 1.0 / 3;

static const double same_fruit_iou = 0.5;

// The mean looseness of the photo's boxes if many are loose, else 1.
static double photo_looseness(const FruitOutline *outlines, int count)
{
    int judged = 0, known = 0, loose = 0;
    double sum = 0;
    for (const FruitOutline *outline = outlines; outline < outlines + count; outline++) {
        judged += !isnan(outline->foliage);
        if (outline->looseness == 0)
            continue;
        known++;
        sum += outline->looseness;
        loose += outline->looseness >= loose_in_company;
    }
    return loose > loose_fraction * judged ? fmax(sum / known, 1) : 1;
}

static Box shrunk(Box box, double times)
{
    const double kept = 1 / times, half_lost = (1 - kept) / 2;
    return box_transform(box, kept, kept, half_lost * (box.xmin + box.xmax),
                         half_lost * (box.ymin + box.ymax));
}

// Of 1: how well the extent lies in the middle of its box.
static double centring(const BoxedFruit *fruit)
{
    const double times = sqrt(box_area(fruit->box) / box_area(fruit->extent));
    return box_iou(fruit->extent, shrunk(fruit->box, times));
}

// A loose box can hold a plainer neighbour too, and then both boxes get that fruit's outline.
static void part_shared_outlines(BoxedFruit *fruit, int count, double looseness)
{
    g_autofree Box *extents = g_new(Box, count);
    g_autofree double *centrings = g_new(double, count);
    for (int i = 0; i < count; i++) {
        extents[i] = fruit[i].extent;
        centrings[i] = centring(&fruit[i]);
    }
    g_autoptr(GArray) pairs = box_pairs(extents, count, extents, count, same_fruit_iou);
    for (guint i = 0; i < pairs->len; i++) {
        const BoxPair pair = g_array_index(pairs, BoxPair, i);
        if (centrings[pair.a] < centrings[pair.b])
            fruit[pair.a].extent = shrunk(fruit[pair.a].box, looseness);
    }
}

void extents_choose(BoxedFruit *fruit, const FruitOutline *outlines, int count)
{
    const double looseness = photo_looseness(outlines, count);
    const double outlined_from = looseness > 1 ? 0 : loose_alone;
    for (int i = 0; i < count; i++)
        fruit[i].extent = outlines[i].looseness > outlined_from
                              ? box_clip(outlines[i].whole, fruit[i].box)
                              : shrunk(fruit[i].box, looseness);
    part_shared_outlines(fruit, count, looseness);
}

// Two thumbnails are aligned, and then the fruit must agree about as well as the rest does. So the
// test is strict before a plain or fixed background, and allows for wind and parallax in a tree.
#include "image/view.h"

#include "base/vectors.h"
#include "image/align.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FRUIT_JUDGED = 8, MOST_PLACES_TRIED = 6, BLOCK_SIDE = 8, MARGIN = 2 };
enum { LEAST_TEXTURED_WITHOUT_FRUIT = 100 };

// A fruit under this many pixels of the thumbnail across is a dot, much like any other.
enum { LEAST_RECOGNISED_SIDE = 5 };

// The mean of patch_errors() over a fruit and its resized or turned copy stays under this.
static const float most_noise = 1.3F;

static const double nearly_all = 0.7; // of the fruit

// One comparison. `own` is the view that `alignment` maps from.
typedef struct {
    const PhotoView *own, *other;
    Layers own_layers, other_layers;
    Affine proposed; // the map before it was fitted
    bool is_posed;   // that map lays the whole of one photo over the whole of the other
    Alignment alignment;
    Patch shared, part; // every fourth pixel that both show; scratch
    float errors[PATCH_POINTS];
    float noise, allowed_error; // the first is the part that holds for any background
    bool rest_agrees;           // there is texture beside the fruit, and it is the same
    bool is_plain;              // there are no boxes, and little texture
} Comparison;

void view_free(PhotoView *view)
{
    if (view)
        g_free(view->boxes);
    g_free(view);
}

void view_prepare(PhotoView *view)
{
    keypoints_find(&view->thumbnail, &view->keypoints);
    borders_find(&view->thumbnail, &view->borders);
}

static Box box_on_plane(const PhotoView *view, int index)
{
    return box_transform(view->boxes[index], view->thumbnail.width, view->thumbnail.height, -0.5,
                         -0.5);
}

static Point middle_of(Box box)
{
    return (Point){(float)(box.xmin + box.xmax) / 2, (float)(box.ymin + box.ymax) / 2};
}

static bool is_inside(const PhotoView *view, Point point)
{
    return point.x >= MARGIN && point.x <= (float)(view->thumbnail.width - 1 - MARGIN) &&
           point.y >= MARGIN && point.y <= (float)(view->thumbnail.height - 1 - MARGIN);
}

static void find_shared(Comparison *pair)
{
    pair->shared.count = 0;
    for (int y = MARGIN; y < pair->own->thumbnail.height - MARGIN; y += 2)
        for (int x = MARGIN; x < pair->own->thumbnail.width - MARGIN; x += 2)
            if (is_inside(pair->other, affine_apply(&pair->alignment.map, (float)x, (float)y)))
                patch_add(&pair->shared, &pair->own_layers, x, y);
}

// Sizes that are alike in the two photos are alike here.
static Box box_seen_from_own(const Comparison *pair, int index)
{
    const Affine back = affine_inverse(&pair->alignment.map);
    const Box box = box_on_plane(pair->other, index);
    const Point middle = middle_of(box), at = affine_apply(&back, middle.x, middle.y);
    const double wide = hypot(back.xx * box_width(box), back.xy * box_height(box)) / 2;
    const double tall = hypot(back.yx * box_width(box), back.yy * box_height(box)) / 2;
    return (Box){at.x - wide, at.y - tall, at.x + wide, at.y + tall};
}

// The boxes of both photos, on the plane of the first.
static Box fruit_box(const Comparison *pair, int index)
{
    const int own_count = pair->own->box_count;
    return index < own_count ? box_on_plane(pair->own, index)
                             : box_seen_from_own(pair, index - own_count);
}

static int fruit_count(const Comparison *pair)
{
    return pair->own->box_count + pair->other->box_count;
}

static Box inner_pixels(const Comparison *pair, Box box)
{
    const Thumbnail *own = &pair->own->thumbnail;
    return box_clip((Box){ceil(box.xmin), ceil(box.ymin), floor(box.xmax), floor(box.ymax)},
                    (Box){MARGIN, MARGIN, own->width - 1 - MARGIN, own->height - 1 - MARGIN});
}

static Box grown(Box box, double pixels)
{
    return (Box){box.xmin - pixels, box.ymin - pixels, box.xmax + pixels, box.ymax + pixels};
}

// Fills `part` with the shared pixels that lie this far clear of the fruit and their shadows.
static void find_rest(Comparison *pair, double clearance)
{
    const int width = pair->own->thumbnail.width;
    bool covered[THUMBNAIL_PIXELS] = {0};
    for (int i = 0; i < fruit_count(pair); i++) {
        const Box fruit = fruit_box(pair, i);
        const Box box = inner_pixels(pair, grown(fruit, clearance + box_width(fruit) / 8));
        for (int y = (int)box.ymin; y <= box.ymax && box_width(box) >= 0; y++)
            memset(covered + y * width + (int)box.xmin, true, (size_t)box_width(box) + 1);
    }
    pair->part.count = 0;
    for (int i = 0; i < pair->shared.count; i++) {
        const int x = (int)pair->shared.x[i], y = (int)pair->shared.y[i];
        if (!covered[y * width + x])
            patch_add(&pair->part, &pair->own_layers, x, y);
    }
}

static bool is_textured(const Patch *patch, int point)
{
    return fabsf(patch->detail[point]) > 1;
}

static int count_textured(const Patch *patch)
{
    int count = 0;
    for (int i = 0; i < patch->count; i++)
        count += is_textured(patch, i);
    return count;
}

// About how many of the pixels say something new: few do in a soft picture.
static float count_independent(const Patch *patch)
{
    float energy = 1, change = 0;
    for (int i = 1; i < patch->count; i++) {
        const float detail = squashed(patch->detail[i]), before = squashed(patch->detail[i - 1]);
        energy += detail * detail;
        change += (detail - before) * (detail - before) / 2;
    }
    return (float)count_textured(patch) * change / energy;
}

// The less there is to compare, the better it has to agree.
static bool texture_agrees(const Comparison *pair, const Patch *patch)
{
    const float needed = MIN(0.85F, 7.5F / sqrtf(count_independent(patch) + 1));
    return patch_correlation(patch, &pair->other_layers, &pair->alignment.map) >= needed;
}

static float median_error_of_texture(Comparison *pair, const Patch *patch)
{
    enum { STEPS = 20, BINS = 40 * STEPS };
    int counts[BINS] = {0}, left = count_textured(patch) / 2, bin = 0;
    patch_errors(patch, &pair->other_layers, &pair->alignment, pair->errors);
    for (int i = 0; i < patch->count; i++)
        counts[(int)MIN(pair->errors[i] * STEPS, BINS - 1)] += is_textured(patch, i);
    while ((left -= counts[bin]) > 0)
        bin++;
    return (float)bin / STEPS;
}

// Where fruit fill the picture there is no rest, and their own texture has to do.
static void judge_rest(Comparison *pair)
{
    find_rest(pair, 1);
    const bool is_filled = 4 * pair->part.count < pair->shared.count &&
                           3 * count_textured(&pair->shared) > 2 * pair->shared.count;
    const Patch *rest = is_filled ? &pair->shared : &pair->part;
    pair->rest_agrees = texture_agrees(pair, rest);
    // Without boxes, the only texture on a plain background is the fruit's own.
    pair->is_plain = fruit_count(pair) == 0 && 5 * count_textured(rest) < 2 * rest->count;
    // The less a photo shows, the sooner another passes for it.
    pair->noise = most_noise * MIN(1, 0.35F + (float)count_textured(&pair->shared) / 500);
    pair->allowed_error = pair->noise;
    if (pair->rest_agrees && !pair->is_plain)
        pair->allowed_error += 3 * median_error_of_texture(pair, rest);
}

static Comparison *comparison_new(const PhotoView *own, const PhotoView *other)
{
    Comparison *pair = g_new(Comparison, 1);
    pair->own = own;
    pair->other = other;
    layers_of(&own->thumbnail, &pair->own_layers);
    layers_of(&other->thumbnail, &pair->other_layers);
    return pair;
}

// False if the map lays unrelated pictures over each other.
static bool align_views(Comparison *pair, Affine map)
{
    const float hopeless = 0.1F;
    pair->proposed = map;
    pair->is_posed = false;
    pair->alignment = (Alignment){map, 1, 0};
    pair->allowed_error = pair->noise = most_noise;
    find_shared(pair);
    if (patch_correlation(&pair->shared, &pair->other_layers, &map) < hopeless)
        return false;
    align_patch(&pair->shared, &pair->other_layers, FIT_TURN_AND_ZOOM | FIT_EXPOSURE,
                &pair->alignment);
    judge_rest(pair);
    return true;
}

static bool is_in_both(const Comparison *pair, Box box)
{
    const Point middle = middle_of(box);
    return is_inside(pair->own, middle) &&
           is_inside(pair->other, affine_apply(&pair->alignment.map, middle.x, middle.y));
}

// Fills `part` with the ellipse in the box, as far as the map puts it inside the other photo.
static void take_fruit(Comparison *pair, Box box, const Affine *map)
{
    box = grown(box, fmax(0, 1.5 - fmin(box_width(box), box_height(box)) / 2));
    const Box pixels = inner_pixels(pair, box);
    const Point middle = middle_of(box);
    const int step = box_area(box) > 600 ? 2 : 1;
    pair->part.count = 0;
    for (int y = (int)pixels.ymin; y <= pixels.ymax; y += step)
        for (int x = (int)pixels.xmin; x <= pixels.xmax; x += step) {
            const double across = (x - (double)middle.x) / box_width(box);
            const double down = (y - (double)middle.y) / box_height(box);
            if (across * across + down * down <= 0.25 &&
                is_inside(pair->other, affine_apply(map, (float)x, (float)y)))
                patch_add(&pair->part, &pair->own_layers, x, y);
        }
}

static float total_error(Comparison *pair, const Patch *patch, const Alignment *alignment)
{
    patch_errors(patch, &pair->other_layers, alignment, pair->errors);
    float sum = 0;
    for (int i = 0; i < patch->count; i++)
        sum += pair->errors[i];
    return sum;
}

static bool pixels_agree(Comparison *pair, const Patch *patch, const Alignment *alignment)
{
    return total_error(pair, patch, alignment) < pair->allowed_error * (float)patch->count;
}

static bool exposure_differs(const Alignment *alignment)
{
    const float shadow = 64, highlight = 224, slope = alignment->gain - 1;
    return fmaxf(fabsf(slope * shadow + alignment->offset),
                 fabsf(slope * highlight + alignment->offset)) > 8;
}

static bool is_dot(Box box)
{
    return box_area(box) < LEAST_RECOGNISED_SIDE * LEAST_RECOGNISED_SIDE;
}

// A faint dot changes its pixels little, and a small shift lays any dot on another. So before a
// still background it must agree where it lies, and the fainter it is the better.
static bool dot_agrees(Comparison *pair, const Alignment *alignment)
{
    const Patch *dot = &pair->part;
    float allowed = 0;
    for (int i = 0; i < dot->count; i++) // resampling errs more on a dot that stands out
        allowed += pair->allowed_error - pair->noise +
                   MIN(most_noise, 0.3F + 0.08F * fabsf(dot->detail[i]));
    return total_error(pair, dot, alignment) < allowed;
}

// A fruit sways, so it may lie a little beside where `alignment` puts it. In a brightened copy the
// background may be burnt out, and then says little of the fruit's exposure.
static bool fruit_agrees(Comparison *pair, Box box, Alignment alignment)
{
    take_fruit(pair, box, &alignment.map);
    const bool is_still = pair->allowed_error < 2 * pair->noise;
    if (is_dot(box) && is_still)
        return dot_agrees(pair, &alignment);
    if (pixels_agree(pair, &pair->part, &alignment))
        return true;
    const int fits = exposure_differs(&alignment) ? FIT_EXPOSURE : FIT_SHIFT;
    align_patch(&pair->part, &pair->other_layers, fits, &alignment);
    return pixels_agree(pair, &pair->part, &alignment);
}

// Of a sample of the fruit that lie where both photos look. NaN if there is none.
static double fraction_of_fruit_agreeing(Comparison *pair)
{
    int shown = 0, judged = 0, agreeing = 0;
    for (int i = 0; i < fruit_count(pair); i++)
        shown += is_in_both(pair, fruit_box(pair, i));
    for (int i = 0, passed = 0; i < fruit_count(pair); i++) {
        const Box box = fruit_box(pair, i);
        if (is_in_both(pair, box) && passed++ * MOST_FRUIT_JUDGED >= judged * shown) {
            agreeing += fruit_agrees(pair, box, pair->alignment);
            judged++;
        }
    }
    return judged ? (double)agreeing / judged : NAN;
}

// With no boxes, any block may hold the fruit.
static bool every_block_agrees(Comparison *pair)
{
    const int columns = pair->own->thumbnail.width / BLOCK_SIDE + 1;
    float sums[THUMBNAIL_PIXELS / BLOCK_SIDE] = {0};
    const Patch *shared = &pair->shared;
    patch_errors(shared, &pair->other_layers, &pair->alignment, pair->errors);
    float worst = 0;
    for (int i = 0; i < shared->count; i++) {
        float *sum =
            &sums[(int)shared->y[i] / BLOCK_SIDE * columns + (int)shared->x[i] / BLOCK_SIDE];
        *sum += pair->errors[i];
        worst = MAX(worst, *sum);
    }
    // The worst of many blocks lies further from the typical one than a fruit does.
    const float allowed = 1.5F * pair->noise + 2.5F * (pair->allowed_error - pair->noise);
    return 4 * worst / (BLOCK_SIDE * BLOCK_SIDE) <= allowed;
}

static bool has_only_dots_on_bare_ground(Comparison *pair)
{
    const double halo = 5; // what filtering leaves around a dot
    for (int i = 0; i < fruit_count(pair); i++)
        if (!is_dot(fruit_box(pair, i)))
            return false;
    find_rest(pair, halo);
    return fruit_count(pair) > 0 && 2 * pair->part.count > pair->shared.count &&
           20 * count_textured(&pair->part) < pair->part.count;
}

// Some map lays any one or two dots over any others, so it takes several to show that a view moved.
static bool dots_are_the_same(Comparison *pair)
{
    enum { LEAST_DOTS = 8 }; // of both photos
    int shown = 0;
    for (int i = 0; i < fruit_count(pair); i++)
        shown += is_in_both(pair, fruit_box(pair, i));
    if (shown < LEAST_DOTS && !pair->is_posed)
        return false;
    if (shown < LEAST_DOTS)
        pair->alignment.map = pair->proposed;
    pair->allowed_error = pair->noise;
    return fraction_of_fruit_agreeing(pair) > nearly_all;
}

static bool shows_the_same(Comparison *pair, double least_fraction)
{
    if (has_only_dots_on_bare_ground(pair))
        return dots_are_the_same(pair);
    const double fraction = fraction_of_fruit_agreeing(pair);
    if (fraction < least_fraction)
        return false;
    if (!isnan(fraction))
        return pair->rest_agrees || texture_agrees(pair, &pair->shared) ||
               pixels_agree(pair, &pair->shared, &pair->alignment);
    const double pixels = pair->own->thumbnail.width * pair->own->thumbnail.height;
    const bool has_moved = 4 * pair->shared.count < 0.7 * pixels;
    if (count_textured(&pair->shared) < LEAST_TEXTURED_WITHOUT_FRUIT)
        return false;
    return pair->rest_agrees && ((has_moved && !pair->is_plain) || every_block_agrees(pair));
}

// Lays the whole of one over the whole of the other.
static Affine map_of_pose(const Thumbnail *a, const Thumbnail *b, int pose)
{
    const bool transposed = pose & POSE_TRANSPOSED;
    const float across = (pose & POSE_MIRRORED ? -1.0F : 1.0F) / (float)a->width;
    const float down = (pose & POSE_UPSIDE_DOWN ? -1.0F : 1.0F) / (float)a->height;
    const float width = b->width, height = b->height;
    Affine map = transposed ? (Affine){.xy = down * width, .yx = across * height}
                            : (Affine){.xx = across * width, .yy = down * height};
    const Point middle = affine_apply(&map, (float)(a->width - 1) / 2, (float)(a->height - 1) / 2);
    map.x0 = (width - 1) / 2 - middle.x;
    map.y0 = (height - 1) / 2 - middle.y;
    return map;
}

static bool align_in_pose(Comparison *pair, int pose)
{
    pair->is_posed =
        align_views(pair, map_of_pose(&pair->own->thumbnail, &pair->other->thumbnail, pose));
    return pair->is_posed;
}

bool views_are_alike(const PhotoView *a, const PhotoView *b, int pose)
{
    g_autofree Comparison *pair = comparison_new(a, b);
    if (align_in_pose(pair, pose) && shows_the_same(pair, nearly_all))
        return true;
    Keypoints own, other;
    keypoints_find(&a->thumbnail, &own);
    keypoints_find(&b->thumbnail, &other);
    Affine map;
    return keypoints_match(&own, &other, &map) && align_views(pair, map) &&
           shows_the_same(pair, nearly_all);
}

// Whether half of the pixels are the same, but for a change of exposure.
WIDEST_VECTORS static bool have_one_background(const Thumbnail *a, const Thumbnail *b)
{
    if (a->width != b->width)
        return false;
    const int width = a->width, end = width * (a->height - 4) - 4, apart = 4 * width + 4;
    int unchanged = 0;
#pragma omp simd reduction(+ : unchanged)
    for (int i = 0; i < end; i++)
        unchanged += abs(a->grey[i] - b->grey[i] - a->grey[i + apart] + b->grey[i + apart]) <= 3;
    return 2 * unchanged > end;
}

// As on a conveyor belt. Fruit of one kind are much alike, so this takes one with some texture.
static bool find_moved_fruit(Comparison *pair)
{
    enum { LEAST_TEXTURED = 40 };
    const int own_count = pair->own->box_count;
    for (int i = 0, tried = 0; i < MIN(own_count, MOST_FRUIT_JUDGED); i++)
        for (int j = own_count; j < fruit_count(pair) && tried < MOST_PLACES_TRIED; j++) {
            const Box box = fruit_box(pair, i), place = fruit_box(pair, j);
            const Point from = middle_of(box), to = middle_of(place);
            if (box_iou(box_transform(box, 1, 1, to.x - from.x, to.y - from.y), place) < 0.8 ||
                box_iou(box, place) > 0.7)
                continue;
            tried++;
            Alignment moved = pair->alignment;
            const Point origin = affine_apply(&moved.map, to.x - from.x, to.y - from.y);
            moved.map.x0 = origin.x;
            moved.map.y0 = origin.y;
            if (fruit_agrees(pair, grown(box, -1), moved) &&
                count_textured(&pair->part) >= LEAST_TEXTURED) {
                pair->alignment = moved;
                return true;
            }
        }
    return false;
}

Motion motion_of_map(const Affine *map, const Thumbnail *from, const Thumbnail *to)
{
    const Point middle = affine_apply(map, (float)from->width / 2, (float)from->height / 2);
    return (Motion){middle.x / (double)to->width - 0.5, middle.y / (double)to->height - 0.5,
                    log(fabs((double)affine_determinant(map))) / 2};
}

bool views_overlap(const PhotoView *a, const PhotoView *b, Motion *motion)
{
    const double some = 0.3;
    const bool is_fixed = have_one_background(&a->thumbnail, &b->thumbnail);
    Affine map;
    const bool has_map = keypoints_match(&a->keypoints, &b->keypoints, &map);
    g_autofree Comparison *pair = is_fixed || has_map ? comparison_new(a, b) : NULL;
    bool overlap = has_map && align_views(pair, map) && shows_the_same(pair, some);
    if (!overlap && is_fixed) {
        overlap = align_in_pose(pair, 0) && shows_the_same(pair, some);
        overlap = overlap || find_moved_fruit(pair);
    }
    if (overlap) {
        *motion = motion_of_map(&pair->alignment.map, &a->thumbnail, &b->thumbnail);
        return true;
    }
    Side side;
    if (!borders_meet(&a->borders, &b->borders, &side))
        return false;
    static const Motion away[] = {{0.7, 0, 0}, {-0.7, 0, 0}, {0, 0.7, 0}, {0, -0.7, 0}};
    *motion = away[side];
    return true;
}

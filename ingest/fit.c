#include "ingest/fit.h"

#include "base/digest.h"
#include "formats/class_name.h"
#include "image/exif.h"

#include <math.h>

// Any box may pass the photo's edge by this fraction of the photo's side. One around a whole fruit
// that the edge cuts may pass it by most of its own side, up to half of the photo's.
#define LOOSE_OVERSHOOT 0.1
#define MAX_FRACTION_CUT_OFF 0.8
#define MAX_OVERSHOOT 0.5

typedef struct {
    double width, height;
} Size;

static Size size_in(LabelFrame frame, const PhotoInfo *photo)
{
    const bool swap = frame == FRAME_STORED && orientation_swaps_sides(photo->orientation);
    return swap ? (Size){photo->height, photo->width} : (Size){photo->width, photo->height};
}

static bool has_size(const Labels *labels)
{
    return labels->width > 0 && labels->height > 0;
}

static bool is_size(const Labels *labels, Size size)
{
    return labels->width == size.width && labels->height == size.height;
}

// Allows for the rounding of a resized copy's sides.
static bool is_shape(const Labels *labels, Size size)
{
    const double shortest =
        fmin(fmin(labels->width, labels->height), fmin(size.width, size.height));
    const double ratio = labels->width / labels->height / (size.width / size.height);
    return has_size(labels) && fabs(ratio - 1) <= 0.003 + fmin(1 / shortest, 0.02);
}

bool labels_have_size_of(const Labels *labels, const PhotoInfo *photo)
{
    return is_size(labels, size_in(FRAME_UPRIGHT, photo)) ||
           is_size(labels, size_in(FRAME_STORED, photo));
}

LabelFrame labels_frame(const Labels *labels, const PhotoInfo *photo)
{
    if (labels->drawn_upright)
        return FRAME_UPRIGHT;
    bool (*fits)(const Labels *, Size) = labels_have_size_of(labels, photo) ? is_size : is_shape;
    const bool upright = fits(labels, size_in(FRAME_UPRIGHT, photo));
    const bool stored = fits(labels, size_in(FRAME_STORED, photo));
    return upright == stored ? FRAME_UNKNOWN : upright ? FRAME_UPRIGHT : FRAME_STORED;
}

static LabelFrame choose_frame(Labels *labels, const PhotoInfo *photo, LabelFrame fallback)
{
    const LabelFrame shown = labels_frame(labels, photo);
    if (labels->states_frame)
        fallback = labels->as_stored ? FRAME_STORED : FRAME_UPRIGHT;
    if (shown != FRAME_UNKNOWN || fallback != FRAME_UNKNOWN)
        return shown != FRAME_UNKNOWN ? shown : fallback;
    if (photo->orientation != 1 && labels->boxes->len)
        labels_remark(labels, "its photo has an EXIF rotation, and nothing shows whether the boxes "
                              "were drawn on the upright picture, as assumed; settle it with "
                              "`cit-ingest --label-frame upright` or `stored`");
    return FRAME_UPRIGHT;
}

static Box in_order(Box box)
{
    return (Box){fmin(box.xmin, box.xmax), fmin(box.ymin, box.ymax), fmax(box.xmin, box.xmax),
                 fmax(box.ymin, box.ymax)};
}

// LabelImg raises a corner at 0 to 1, so a sliver on the edge is written as from 1 to 0.
static bool has_no_area(Box box)
{
    return box.xmin == box.xmax || box.ymin == box.ymax || (box.xmin == 1 && box.xmax == 0) ||
           (box.ymin == 1 && box.ymax == 0);
}

static bool lies_within(Box box, Size size, double across, double down)
{
    return box.xmin >= -across && box.ymin >= -down && box.xmax <= size.width + across &&
           box.ymax <= size.height + down;
}

static double overshoot_allowed(double box_side, double photo_side)
{
    return fmax(LOOSE_OVERSHOOT * photo_side,
                fmin(MAX_FRACTION_CUT_OFF * box_side, MAX_OVERSHOOT * photo_side));
}

static bool is_far_outside(Box box, Size size)
{
    return !lies_within(box, size, overshoot_allowed(box_width(box), size.width),
                        overshoot_allowed(box_height(box), size.height)) ||
           box.xmin > size.width || box.ymin > size.height || box.xmax < 0 || box.ymax < 0;
}

// Boxes that pass the edge, but would all fit if the sides were exchanged, may be those of a photo
// that has since lost or gained its rotation. They may also be around fruit that the edge cuts.
static bool check_not_turned(Labels *labels, Size size, const PhotoInfo *photo, Error *error)
{
    bool far_over = false, centre_off = false, refused = false;
    for (guint i = 0; i < labels->boxes->len; i++) {
        const Box box = in_order(g_array_index(labels->boxes, LabelBox, i).box);
        if (!lies_within(box, (Size){size.height, size.width}, 1, 1))
            return true;
        const bool far =
            !lies_within(box, size, LOOSE_OVERSHOOT * size.width, LOOSE_OVERSHOOT * size.height);
        const bool off = !lies_within(box, size, box_width(box) / 2, box_height(box) / 2);
        far_over |= far;
        centre_off |= off;
        refused |= (far && off) || (is_far_outside(box, size) && !has_no_area(box));
    }
    const bool may_be_settled = orientation_swaps_sides(photo->orientation) && !has_size(labels);
    if (refused)
        return fail(error,
                    "its boxes lie far outside the photo's %g x %g, and would fit only if it were "
                    "turned; %s",
                    size.width, size.height,
                    may_be_settled ? "say on which picture they were drawn, with `cit-ingest "
                                     "--label-frame stored` or `upright`"
                                   : "restore the photo as it was labelled, or label it again");
    if (far_over || centre_off)
        labels_remark(labels, "a box was cut at the photo's edge, and all would fit if the photo "
                              "were turned; check that they lie on the fruit");
    return true;
}

// Six decimals of a fraction leave noise, such as 19.99992 for 20.
static Box without_noise(Box box, Size size)
{
    return box_rounded(box, fmax(size.width, size.height) <= 4096 ? 100 : 10);
}

static guint place_hash(const void *box)
{
    return (guint)digest_bytes(0, &((const LabelBox *)box)->box, sizeof(Box));
}

static gboolean is_same_box(const void *left, const void *right)
{
    const LabelBox *a = left, *b = right;
    if (box_iou(a->box, b->box) < 1)
        return FALSE;
    g_autofree char *a_key = class_name_key(a->class_name), *b_key = class_name_key(b->class_name);
    return g_str_equal(a_key, b_key);
}

static bool fit_boxes(Labels *labels, const PhotoInfo *photo, LabelFrame frame, Size drawn_on,
                      Error *error)
{
    const Size size = size_in(frame, photo);
    g_autoptr(GHashTable) seen = g_hash_table_new(place_hash, is_same_box);
    LabelBox *boxes = (LabelBox *)labels->boxes->data;
    guint kept = 0;
    for (guint i = 0; i < labels->boxes->len; i++) {
        const Box written = boxes[i].box;
        Box box = box_transform(in_order(written), size.width / drawn_on.width,
                                size.height / drawn_on.height, 0, 0);
        if (!has_no_area(written) && is_far_outside(box, size))
            return fail(error,
                        "box %u (%g, %g to %g, %g) lies far outside the photo's %g x %g; these may "
                        "be another photo's labels. Correct it, or label the photo again",
                        i + 1, box.xmin, box.ymin, box.xmax, box.ymax, size.width, size.height);
        box = box_clip(labels->fractions ? without_noise(box, size) : box,
                       (Box){0, 0, size.width, size.height});
        if (has_no_area(written) || box_width(box) < 1e-3 || box_height(box) < 1e-3) {
            labels_remark(labels, "a box with no area was dropped; delete it, or draw it again");
            continue;
        }
        if (written.xmin > written.xmax || written.ymin > written.ymax)
            labels_remark(labels, "a box's corners were swapped, and are now in order; check it");
        boxes[kept] = boxes[i];
        boxes[kept].box = frame == FRAME_STORED ? orientation_turn_box(box, photo) : box;
        if (g_hash_table_contains(seen, &boxes[kept]))
            labels_remark(labels, "a box is listed twice, and counts once; delete the copy");
        else
            g_hash_table_add(seen, &boxes[kept++]);
    }
    g_array_set_size(labels->boxes, kept);
    return true;
}

// Converters from YOLO at times forget to multiply by the photo's size.
static bool lie_in_first_pixel(const Labels *labels)
{
    bool any = false;
    for (guint i = 0; i < labels->boxes->len; i++) {
        const Box box = in_order(g_array_index(labels->boxes, LabelBox, i).box);
        if (box.xmax >= 1.5 || box.ymax >= 1.5)
            return false;
        any |= !has_no_area(g_array_index(labels->boxes, LabelBox, i).box);
    }
    return any;
}

// Label Studio shows a photo upright, but its COCO has the stored picture's size, and its outlines
// are scaled to that.
static void restate_size(Labels *labels, const PhotoInfo *photo)
{
    if (!labels->drawn_upright || !is_size(labels, size_in(FRAME_STORED, photo)))
        return;
    for (guint i = 0; i < labels->boxes->len; i++) {
        LabelBox *each = &g_array_index(labels->boxes, LabelBox, i);
        if (each->shape == SHAPE_OUTLINE)
            each->box = box_transform(each->box, photo->width / labels->width,
                                      photo->height / labels->height, 0, 0);
    }
    labels->width = photo->width;
    labels->height = photo->height;
}

bool labels_fit(Labels *labels, const PhotoInfo *photo, LabelFrame fallback, Error *error)
{
    if (!labels->fractions && lie_in_first_pixel(labels))
        return fail(error, "the corners run from 0 to 1, but this format counts pixels; multiply "
                           "them by the photo's width and height");
    restate_size(labels, photo);
    const LabelFrame frame = choose_frame(labels, photo, fallback);
    labels->as_stored = frame == FRAME_STORED;
    const Size size = size_in(frame, photo);
    Size drawn_on = size;
    if (has_size(labels) && !is_size(labels, size)) {
        if (!is_shape(labels, size))
            return fail(
                error,
                "drawn on a picture of %g x %g, but the photo is %d x %d: it was cropped or "
                "turned since, or is another photo. Restore it, or label it again",
                labels->width, labels->height, photo->width, photo->height);
        drawn_on = (Size){labels->width, labels->height};
        labels_remark(labels,
                      "drawn on a picture of %g x %g, so the boxes were scaled to the "
                      "photo's %g x %g; check that they fit",
                      drawn_on.width, drawn_on.height, size.width, size.height);
    }
    if (labels->fractions)
        return fit_boxes(labels, photo, frame, (Size){1, 1}, error);
    return check_not_turned(labels, drawn_on, photo, error) &&
           fit_boxes(labels, photo, frame, drawn_on, error);
}

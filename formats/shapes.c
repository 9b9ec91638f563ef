#include "formats/shapes.h"

#include <math.h>

static Box box_around_both(Box a, Box b)
{
    return (Box){fmin(a.xmin, b.xmin), fmin(a.ymin, b.ymin), fmax(a.xmax, b.xmax),
                 fmax(a.ymax, b.ymax)};
}

Box box_around_points(const double *points, size_t point_count)
{
    const Box unknown = {NAN, NAN, NAN, NAN};
    Box box = unknown;
    for (size_t i = 0; i < point_count; i++) {
        const double x = points[2 * i], y = points[2 * i + 1];
        if (isnan(x) || isnan(y))
            return unknown;
        box = box_around_both(box, (Box){x, y, x, y});
    }
    return box;
}

Box box_around_centre(double x, double y, double half_width, double half_height)
{
    return (Box){x - half_width, y - half_height, x + half_width, y + half_height};
}

static double sum_of_lengths(double a, double b)
{
    return fabs(a) + fabs(b);
}

// `reach` gives how far the shape reaches along an axis, from how far its two half axes do.
static Box box_around_turned(Box box, double degrees, double (*reach)(double, double))
{
    if (fmod(degrees, 180) == 0)
        return box;
    const double cosine = cos(degrees * G_PI / 180), sine = sin(degrees * G_PI / 180);
    const double across = box_width(box) / 2, down = box_height(box) / 2;
    const Box around =
        box_around_centre(box.xmin + across, box.ymin + down, reach(across * cosine, down * sine),
                          reach(across * sine, down * cosine));
    return box_rounded(around, 1e4);
}

Box box_around_turned_box(Box box, double degrees)
{
    return box_around_turned(box, degrees, sum_of_lengths);
}

Box box_around_turned_ellipse(Box box, double degrees)
{
    return box_around_turned(box, degrees, hypot);
}

bool box_is_finite(Box box)
{
    return isfinite(box_area(box));
}

// A point of a class of its own, such as a stem, marks a part of a fruit or something else.
static bool check_marks(Labels *labels, Error *error)
{
    const LabelBox *boxes = (const LabelBox *)labels->boxes->data;
    g_autoptr(GHashTable) boxed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < labels->boxes->len; i++)
        if (boxes[i].shape != SHAPE_MARK)
            g_hash_table_add(boxed, (char *)boxes[i].class_name);
    for (guint i = 0; i < labels->boxes->len; i++) {
        if (boxes[i].shape != SHAPE_MARK)
            continue;
        if (!g_hash_table_size(boxed) || g_hash_table_contains(boxed, boxes[i].class_name))
            return fail(error,
                        "a '%s' is drawn as a point or a line, which gives no box; draw it as a "
                        "rectangle, a circle or a polygon",
                        boxes[i].class_name);
        labels_remark(labels, "the points and lines named '%s' give no box, and were left out",
                      boxes[i].class_name);
    }
    return true;
}

// The earlier outline that this one is a piece of. With none, `place` is noted as the first piece.
static LabelBox *first_piece(GHashTable *firsts, const LabelBox *box, LabelBox *place)
{
    if (box->shape != SHAPE_OUTLINE || !box->group)
        return NULL;
    g_autofree char *key = g_strdup_printf("%d %s", box->group, box->class_name);
    LabelBox *first = g_hash_table_lookup(firsts, key);
    if (!first)
        g_hash_table_insert(firsts, g_steal_pointer(&key), place);
    return first;
}

bool labels_settle_shapes(Labels *labels, Error *error)
{
    if (!check_marks(labels, error))
        return false;
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    LabelBox *boxes = (LabelBox *)labels->boxes->data;
    guint kept = 0;
    for (guint i = 0; i < labels->boxes->len; i++) {
        LabelBox *first = first_piece(firsts, &boxes[i], &boxes[kept]);
        if (first)
            first->box = box_around_both(first->box, boxes[i].box);
        else if (boxes[i].shape != SHAPE_MARK)
            boxes[kept++] = boxes[i];
    }
    g_array_set_size(labels->boxes, kept);
    return true;
}

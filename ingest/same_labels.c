#include "ingest/same_labels.h"

#include "base/box_pairs.h"
#include "formats/class_name.h"
#include "ingest/fit.h"

#include <math.h>

// Converters round, and some count pixels from 1.
#define MAX_CORNER_SHIFT 1.5

static Labels *fitted(Update *update, const LabelSource *source, const Found *photo)
{
    g_autoptr(Labels) labels = update_peek_labels(update, source);
    if (!labels || labels->foreign ||
        !labels_fit(labels, photo->info, update_frame_given(update, photo), &(Error){0}))
        return NULL;
    return g_steal_pointer(&labels);
}

static Box *boxes_of(const Labels *labels)
{
    Box *boxes = g_new(Box, labels->boxes->len + 1);
    for (guint i = 0; i < labels->boxes->len; i++)
        boxes[i] = g_array_index(labels->boxes, LabelBox, i).box;
    return boxes;
}

static bool is_number(const char *name)
{
    return !name[strspn(name, "0123456789")];
}

// A YOLO file without a list of names cannot contradict a name.
static bool same_class(const char *a, const char *b)
{
    if (a == b || is_number(a) != is_number(b))
        return true;
    g_autofree char *a_key = class_name_key(a), *b_key = class_name_key(b);
    return g_str_equal(a_key, b_key);
}

static bool same_box(const LabelBox *a, const LabelBox *b)
{
    const double across = fmax(fabs(a->box.xmin - b->box.xmin), fabs(a->box.xmax - b->box.xmax));
    const double down = fmax(fabs(a->box.ymin - b->box.ymin), fabs(a->box.ymax - b->box.ymax));
    return fmax(across, down) <= MAX_CORNER_SHIFT && same_class(a->class_name, b->class_name);
}

bool sources_agree(Update *update, const LabelSource *a, const LabelSource *b, const Found *photo)
{
    if (!photo->info)
        return false;
    g_autoptr(Labels) left = fitted(update, a, photo), right = fitted(update, b, photo);
    if (!left || !right || left->boxes->len != right->boxes->len)
        return false;
    const int count = (int)left->boxes->len;
    g_autofree Box *left_boxes = boxes_of(left), *right_boxes = boxes_of(right);
    g_autoptr(GArray) pairs = box_pairs(left_boxes, count, right_boxes, count, 0.1);
    guint kept = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const BoxPair pair = g_array_index(pairs, BoxPair, i);
        if (same_box(&g_array_index(left->boxes, LabelBox, pair.a),
                     &g_array_index(right->boxes, LabelBox, pair.b)))
            g_array_index(pairs, BoxPair, kept++) = pair;
    }
    g_array_set_size(pairs, kept);
    box_pairs_keep_best(pairs);
    return (int)pairs->len == count;
}

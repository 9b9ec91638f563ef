#include "formats/prelabel.h"

#include "base/digest.h"
#include "formats/class_name.h"
#include "formats/marker.h"
#include "formats/marker_order.h"

#include <math.h>

// Whole tenths of a pixel. The steps lie where no number written in decimals does, so the noise of
// printing one, or of YOLO's fractions, never crosses a step.
static double tenths(double value)
{
    return floor(value * 10 + 1 / G_PI);
}

uint64_t prelabel_box_key(const char *class_name, Box box, bool difficult)
{
    g_autofree char *key = class_name_key(class_name);
    g_autofree char *text =
        g_strdup_printf("%.0f %.0f %.0f %.0f %d %s", tenths(box.xmin), tenths(box.ymin),
                        tenths(box.xmax), tenths(box.ymax), difficult, key);
    return XXH3_64bits(text, strlen(text));
}

Box prelabel_round_box(Box box, int width, int height)
{
    return box_clip(box_rounded(box, 1), (Box){1, 1, width, height}); // it raises a 0 to 1
}

static void prelabel_clear(void *prelabel)
{
    g_clear_pointer(&((Prelabel *)prelabel)->keys, g_array_unref);
}

GArray *prelabels_new(void)
{
    GArray *prelabels = g_array_new(FALSE, FALSE, sizeof(Prelabel));
    g_array_set_clear_func(prelabels, prelabel_clear);
    return prelabels;
}

void label_origin_clear(LabelOrigin *origin)
{
    prelabel_clear(&origin->untouched);
}

static int rising(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

typedef struct {
    uint64_t named, numbered;
} Digests;

static GArray *keys_of(const Labels *labels, int width, int height, Digests *digests)
{
    GArray *keys = g_array_sized_new(FALSE, FALSE, sizeof(uint64_t), labels->boxes->len + 1);
    for (guint i = 0; i < labels->boxes->len; i++) {
        const LabelBox *each = &g_array_index(labels->boxes, LabelBox, i);
        const Box box = label_box_in_pixels(labels, each, width, height);
        const uint64_t key = prelabel_box_key(each->class_name, box, each->difficult);
        g_array_append_val(keys, key);
        digests->named += key;
        if (each->class_number)
            digests->numbered += prelabel_box_key(each->class_number, box, each->difficult);
    }
    g_array_sort(keys, rising);
    return keys;
}

static guint count_shared(const GArray *a, const GArray *b)
{
    guint shared = 0;
    for (guint i = 0, j = 0; i < a->len && j < b->len;) {
        const int order = rising(&g_array_index(a, uint64_t, i), &g_array_index(b, uint64_t, j));
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return shared;
}

// Deleting boxes is a person's work, even where it leaves just what an older model drew.
static const char *remembered_model(const GArray *keys, const GArray *earlier, bool *derived)
{
    for (guint i = 0; earlier && i < earlier->len; i++) {
        const Prelabel *prelabel = &g_array_index(earlier, Prelabel, i);
        const guint shared = count_shared(keys, prelabel->keys);
        *derived |= shared > 0;
        if (shared == keys->len)
            return shared == prelabel->keys->len ? prelabel->model : NULL;
    }
    return NULL;
}

static const char *listed_model(const LabelContext *context, int box_count, Digests digests)
{
    if (!context->listed)
        return NULL;
    const char *model = marker_index_find(context->listed, context->path, box_count, digests.named);
    if (model || !digests.numbered)
        return model;
    return marker_index_find(context->listed, context->path, box_count, digests.numbered);
}

static const char *own_model(const Labels *labels, Digests digests)
{
    const bool by_number = labels->marked_numbered && labels->marked_numbered == digests.numbered;
    return labels->marked_digest == digests.named || by_number ? labels->marked_model : NULL;
}

LabelOrigin label_origin(const Labels *labels, const LabelContext *context)
{
    LabelOrigin origin = {.in_progress = labels->in_progress};
    if (labels->foreign)
        return origin;
    // An edit leaves the scores of cit's own pre-label in its file, so only the marker speaks
    // there.
    const bool detected = !labels->marked_model && labels_are_detections(labels);
    const bool unnamed = detected || marker_order_shown(labels, context->width, context->height);
    if (!unnamed && !labels->marked_model && !context->listed && !context->earlier)
        return origin;
    Digests digests = {0};
    g_autoptr(GArray) keys = keys_of(labels, context->width, context->height, &digests);
    const char *model = own_model(labels, digests);
    if (!model || g_str_equal(model, MARKER_UNNAMED)) {
        const char *listed = listed_model(context, (int)keys->len, digests);
        model = listed ? listed : model;
    }
    origin.marked = model || labels->marked_model || detected;
    if (!model)
        model = remembered_model(keys, context->earlier, &origin.derived);
    // A pre-label passes to another photo when its own is converted.
    const bool has_had_one = context->earlier && context->earlier->len;
    if (!model && !has_had_one && context->stored)
        model = marker_index_find(context->stored, context->path, (int)keys->len, digests.named);
    if (!model && unnamed)
        model = g_intern_static_string(MARKER_UNNAMED);
    origin.derived |= model || origin.marked;
    origin.drawn_by_cit = origin.derived && !detected;
    if (g_strcmp0(model, MARKER_IN_PROGRESS) == 0)
        origin.in_progress = true;
    else if (model && !labels->verified)
        origin.untouched = (Prelabel){model, g_steal_pointer(&keys)};
    return origin;
}

#include "formats/prelabel.h"

#include "base/digest.h"
#include "formats/class_name.h"

#include <inttypes.h>
#include <math.h>
#include <sys/xattr.h>

#define MARKER_ATTRIBUTE "user.cit.prelabel" // holds the digest, a space and the model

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
    g_clear_pointer(&origin->strange, g_array_unref);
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
        const Box box =
            labels->fractions ? box_transform(each->box, width, height, 0, 0) : each->box;
        const uint64_t key = prelabel_box_key(each->class_name, box, each->difficult);
        g_array_append_val(keys, key);
        digests->named += key;
        if (labels->marked_numbered && each->class_number)
            digests->numbered += prelabel_box_key(each->class_number, box, each->difficult);
    }
    g_array_sort(keys, rising);
    return keys;
}

void prelabel_attach_marker(const char *file, const char *model, uint64_t digest)
{
    g_autofree char *marker = g_strdup_printf("%016" PRIx64 " %s", digest, model);
    setxattr(file, MARKER_ATTRIBUTE, marker, strlen(marker), 0);
}

void prelabel_detach_marker(const char *file)
{
    removexattr(file, MARKER_ATTRIBUTE);
}

void prelabel_recall_marker(const char *file, Labels *labels)
{
    char marker[PATH_MAX];
    const ssize_t size =
        labels->marked_model ? 0 : getxattr(file, MARKER_ATTRIBUTE, marker, sizeof marker - 1);
    if (size <= 0)
        return;
    marker[size] = '\0';
    char *model = NULL;
    Digests digests = {0};
    g_array_unref(keys_of(labels, 0, 0, &digests));
    if (g_ascii_strtoull(marker, &model, 16) == digests.named && *model == ' ') {
        labels->marked_model = g_intern_string(model + 1);
        labels->marked_digest = digests.named;
    }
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

LabelOrigin label_origin(const Labels *labels, int width, int height, const GArray *earlier)
{
    const guint earlier_count = earlier ? earlier->len : 0;
    LabelOrigin origin = {.derived = labels->marked_model != NULL};
    if (labels->foreign || (!labels->marked_model && !earlier))
        return origin;
    Digests digests = {0};
    g_autoptr(GArray) keys = keys_of(labels, width, height, &digests);
    if (!labels->marked_model && !earlier_count)
        return (LabelOrigin){.strange = g_steal_pointer(&keys)};
    const bool as_marked = labels->marked_digest == digests.named ||
                           (labels->marked_numbered && labels->marked_numbered == digests.numbered);
    const char *model = as_marked ? labels->marked_model : NULL;
    for (guint i = 0; !model && i < earlier_count; i++) {
        const Prelabel *prelabel = &g_array_index(earlier, Prelabel, i);
        const guint shared = count_shared(keys, prelabel->keys);
        origin.derived |= shared > 0;
        if (shared < keys->len)
            continue;
        if (shared == prelabel->keys->len)
            model = prelabel->model;
        // Deleting boxes is a person's work, even where it leaves just what an older model drew.
        break;
    }
    origin.derived |= model != NULL;
    if (model && !labels->verified)
        origin.untouched = (Prelabel){model, g_steal_pointer(&keys)};
    return origin;
}

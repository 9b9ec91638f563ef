#include "dataset/check/doubtful_labels.h"

#include "base/order.h"
#include "base/words.h"
#include "ingest/pairing.h"

// With these, 1 of 1,999 real photos was named without cause, and 9 in 10 were once stretched as by
// a turn of a 4:3 photo.
enum { MIN_BOXES_TO_JUDGE = 5 };
#define MIN_STRETCH 0.4 // as a logarithm; a nearly square photo shows nothing
#define FRACTION_HALF_STRETCHED 0.8

// A few photos without fruit may well have a folder of their own.
enum { MIN_EMPTY_BESIDE_OTHERS = 5, MIN_EMPTY_ALONE = 2 };

// The logarithm of the box's width over its height; NaN if the photo's edge cuts it.
static double shape_of(const Photo *photo, Box box)
{
    const bool whole =
        box.xmin > 1 && box.ymin > 1 && box.xmax < photo->width - 1 && box.ymax < photo->height - 1;
    return whole ? log(box_width(box) / box_height(box)) : NAN;
}

// The median shape of each class. The caller frees them.
static double *usual_shapes(const Dataset *dataset)
{
    g_autoptr(GPtrArray) by_class = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int i = 0; i < dataset->class_count; i++)
        g_ptr_array_add(by_class, g_array_new(FALSE, FALSE, sizeof(double)));
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        for (int i = 0; i < photo->fruit_count && photo->state == STATE_LABELLED; i++) {
            const double shape = shape_of(photo, photo->fruit[i].box);
            if (!isnan(shape))
                g_array_append_val(by_class->pdata[photo->fruit[i].class_index], shape);
        }
    double *medians = g_new0(double, dataset->class_count + 1);
    for (int i = 0; i < dataset->class_count; i++) {
        GArray *shapes = by_class->pdata[i];
        g_array_sort(shapes, doubles_ascending);
        medians[i] = shapes->len ? g_array_index(shapes, double, shapes->len / 2) : 0;
    }
    return medians;
}

static bool looks_turned(const Photo *photo, const double *usual)
{
    const double stretch = 2 * log((double)photo->width / photo->height);
    if (fabs(stretch) < MIN_STRETCH)
        return false;
    int boxes = 0, half_stretched = 0, nearly_stretched = 0;
    for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count; fruit++) {
        const double fraction = (shape_of(photo, fruit->box) - usual[fruit->class_index]) / stretch;
        boxes += !isnan(fraction);
        half_stretched += fraction > 0.5;
        nearly_stretched += fraction > 0.75;
    }
    return boxes >= MIN_BOXES_TO_JUDGE && half_stretched >= FRACTION_HALF_STRETCHED * boxes &&
           2 * nearly_stretched > boxes;
}

void problems_of_turned_photos(const Dataset *dataset, GArray *problems)
{
    g_autofree double *usual = usual_shapes(dataset);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (photo->state == STATE_LABELLED && looks_turned(photo, usual))
            problem_add(problems, PROBLEM_REMARK, photo->label_path, photo,
                        "its boxes would have the fruit's usual shape only if %s were turned; "
                        "check in `cit-review` that they lie on the fruit",
                        photo->path);
}

typedef struct {
    int empty;
    bool is_meant; // a photo has a box, or a person has marked one as verified
} LabelSet;

void problems_of_empty_sets(const Dataset *dataset, GArray *problems)
{
    g_autoptr(GHashTable) sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        if (!photo->revision || photo->state == STATE_MISSING)
            continue;
        g_autofree char *path = is_named_after(photo->label_path, photo->path)
                                    ? g_path_get_dirname(photo->label_path)
                                    : g_strdup(photo->label_path);
        LabelSet *set = g_hash_table_lookup(sets, path);
        if (!set) {
            set = g_new0(LabelSet, 1);
            g_hash_table_insert(sets, g_steal_pointer(&path), set);
        }
        set->empty += photo->state == STATE_LABELLED && !photo->fruit_count;
        set->is_meant |= photo->fruit_count || photo->ignored_count || photo->verified;
    }
    const int least = dataset->class_count ? MIN_EMPTY_BESIDE_OTHERS : MIN_EMPTY_ALONE;
    GHashTableIter each;
    g_hash_table_iter_init(&each, sets);
    for (void *path, *value; g_hash_table_iter_next(&each, &path, &value);) {
        const LabelSet *set = value;
        if (!set->is_meant && set->empty >= least)
            problem_add(
                problems, PROBLEM_REMARK, path, NULL,
                "the labels of all its %s are empty, so they are learnt and scored as "
                "having no fruit; if they have some, export the labels again or remove them",
                counted(set->empty, "photo"));
    }
}

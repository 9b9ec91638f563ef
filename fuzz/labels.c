// Label files, class lists, and the editor of VOC files.
#include "base/random.h"
#include "formats/class_suffix.h"
#include "formats/edit_voc.h"
#include "formats/label_values.h"
#include "formats/marker_list.h"
#include "fuzz/fuzz.h"
#include "ingest/fit.h"
#include "ingest/label_format.h"

static void check_class_name(const char *name)
{
    g_assert(*name && strlen(name) <= MAX_CLASS_NAME_BYTES && g_utf8_validate(name, -1, NULL));
}

// What ingest does next must leave only boxes that lie on the photo.
static void check_labels(Labels *labels)
{
    const PhotoInfo photo = {160, 120, .orientation = 6};
    Error error = {0};
    if (!fuzz_succeeded(labels_fit(labels, &photo, FRAME_UPRIGHT, &error), &error))
        return;
    labels_take_suffixes(labels);
    for (guint i = 0; i < labels->boxes->len; i++) {
        const LabelBox *each = &g_array_index(labels->boxes, LabelBox, i);
        const Box box = each->box;
        check_class_name(each->class_name);
        g_assert(0 <= box.xmin && box.xmin < box.xmax && box.xmax <= photo.width);
        g_assert(0 <= box.ymin && box.ymin < box.ymax && box.ymax <= photo.height);
        for (int kind = 0; kind < LABEL_FRACTIONS; kind++)
            g_assert(!(each->fractions[kind] < 0 || each->fractions[kind] > 1));
    }
}

void fuzz_voc(GBytes *input)
{
    Error error = {0};
    g_autoptr(Labels) labels = read_voc(input, &error);
    if (fuzz_succeeded(labels, &error))
        check_labels(labels);
}

void fuzz_yolo(GBytes *input)
{
    Error error = {0};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, (char *)g_intern_string("ripe"));
    g_ptr_array_add(names, NULL); // as a YAML map may skip a number
    g_autoptr(Labels) labels = read_yolo(input, g_bytes_get_size(input) % 2 ? names : NULL,
                                         g_bytes_get_size(input) % 3 ? 0 : 4, &error);
    if (fuzz_succeeded(labels, &error))
        check_labels(labels);
}

// A folder's list of pre-labels. VOC's and COCO's markers are in their targets' seeds.
void fuzz_marker(GBytes *input)
{
    Error error = {0};
    g_autoptr(GHashTable) index = marker_index_new();
    if (!fuzz_succeeded(marker_index_add(index, "a.prelabel", input, &error), &error))
        return;
    const char *model = marker_index_find(index, "a.xml", 0, 0);
    g_assert(!model || g_utf8_validate(model, -1, NULL));
}

void fuzz_names(GBytes *input)
{
    g_assert(read_keypoint_numbers(input) >= 0);
    for (int yaml = 0; yaml < 2; yaml++) {
        Error error = {0};
        g_autoptr(GPtrArray) names = read_class_names(input, yaml, &error);
        for (guint i = 0; fuzz_succeeded(names, &error) && i < names->len; i++)
            if (names->pdata[i])
                check_class_name(names->pdata[i]);
    }
}

void fuzz_labelme(GBytes *input)
{
    Error error = {0};
    label_format_of(FILE_JSON, input);
    g_autoptr(GBytes) without_photo = labelme_without_photo(input);
    g_autoptr(Labels) labels = read_labelme(without_photo, &error);
    if (fuzz_succeeded(labels, &error))
        check_labels(labels);
}

// Releases the images, which are NULL after a failure.
static void check_images(GPtrArray *read, const Error *error)
{
    g_autoptr(GPtrArray) images = read;
    for (guint i = 0; fuzz_succeeded(images, error) && i < images->len; i++) {
        const ListedImage *image = images->pdata[i];
        g_assert(image->path && !image->labels != !image->fault);
        if (image->labels)
            check_labels(image->labels);
    }
}

void fuzz_coco(GBytes *input)
{
    Error error = {0};
    check_images(read_coco(input, &error), &error);
}

void fuzz_cvat(GBytes *input)
{
    Error error = {0};
    label_format_of(FILE_XML, input);
    check_images(read_cvat(input, &error), &error);
}

void fuzz_boxes(GBytes *input)
{
    Error error = {0};
    box_table_kind(input);
    check_images(read_box_table(input, g_bytes_get_size(input) % 2 ? "a" : NULL, &error), &error);
}

static ObjectEdit changed(LabelBox box, int changes)
{
    if (changes & EDIT_CORNERS)
        box.box = (Box){1, 2.5, 30, 40};
    if (changes & EDIT_DIFFICULT)
        box.difficult = !box.difficult;
    if (changes & EDIT_NAME) {
        for (int kind = 0; kind < LABEL_FRACTIONS; kind++)
            changes |= EDIT_FRACTION << kind;
        box.class_name = g_intern_string("<a> & 橙");
        box.fractions[0] = isnan(box.fractions[0]) ? 0.5 : NAN;
        box.fractions[1] = box.fractions[2] = NAN;
    }
    return (ObjectEdit){box, changes};
}

// Drops some boxes, changes some and may add one.
static GArray *random_edits(const Labels *labels, Random *random)
{
    const int all = EDIT_CORNERS | EDIT_DIFFICULT | EDIT_NAME;
    GArray *edits = g_array_sized_new(FALSE, FALSE, sizeof(ObjectEdit), 1);
    for (guint i = 0; i <= labels->boxes->len; i++) {
        const bool is_new = i == labels->boxes->len;
        ObjectEdit edit = is_new ? changed(label_box_blank(), all)
                                 : changed(g_array_index(labels->boxes, LabelBox, i),
                                           random_below(random, all + 1));
        edit.box.place = is_new ? -1 : (int)i;
        if (random_below(random, 4))
            g_array_append_val(edits, edit);
    }
    return edits;
}

static void check_same(const LabelBox *box, const LabelBox *wanted)
{
    g_assert_cmpstr(box->class_name, ==, wanted->class_name);
    g_assert(box->box.xmin == wanted->box.xmin && box->box.xmax == wanted->box.xmax);
    g_assert(box->box.ymin == wanted->box.ymin && box->box.ymax == wanted->box.ymax);
    g_assert(box->difficult == wanted->difficult);
    for (int kind = 0; kind < LABEL_FRACTIONS; kind++)
        g_assert(fmax(box->fractions[kind], -1) == fmax(wanted->fractions[kind], -1));
}

// Any file that cit reads is either refused by the editor or reads back as the edit.
void fuzz_editor(GBytes *input)
{
    Error error = {0};
    g_autoptr(Labels) before = read_voc(input, &error);
    if (!before || before->foreign)
        return;
    Random random = {g_bytes_hash(input)};
    g_autoptr(GArray) objects = random_edits(before, &random);
    const VocEdit edit = {.photo_path = "p/a.jpg",
                          .width = 160,
                          .height = 120,
                          .set_size = random_below(&random, 2),
                          .frame = random_below(&random, 2) ? "stored" : NULL,
                          .objects = (ObjectEdit *)objects->data,
                          .object_count = (int)objects->len,
                          .verified = random_below(&random, 2)};
    g_autoptr(GBytes) edited = edit_voc(input, &edit, &error);
    if (!fuzz_succeeded(edited, &error))
        return;
    g_autoptr(Labels) after = read_voc(edited, &error);
    g_assert(after && !after->foreign && after->boxes->len == objects->len);
    g_assert(after->verified == edit.verified && (!edit.frame || after->as_stored));
    for (guint i = 0; i < objects->len; i++)
        check_same(&g_array_index(after->boxes, LabelBox, i), &edit.objects[i].box);
}

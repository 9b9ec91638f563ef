#include "tests/prelabel/labelimg.h"

#include "base/files.h"
#include "formats/marker_list.h"

static void rewrite(const char *path, const char *model, Save save)
{
    Error error;
    g_autoptr(GBytes) bytes = file_read(path, MAX_LABEL_BYTES, &error);
    g_autoptr(Labels) labels = bytes ? read_voc(bytes, &error) : NULL;
    cr_assert(labels, "%s", error.message);
    const int count = (int)labels->boxes->len;
    g_autofree BoxToWrite *boxes = g_new0(BoxToWrite, count + 1);
    g_autofree const char **classes = g_new0(const char *, count + 1);
    for (int i = 0; i < count; i++) {
        const LabelBox *each = &g_array_index(labels->boxes, LabelBox, i);
        const Box box = {fmax(1, trunc(each->box.xmin)), fmax(1, trunc(each->box.ymin)),
                         trunc(each->box.xmax), trunc(each->box.ymax)};
        boxes[i] = (BoxToWrite){.box = box, .class_index = i, .difficult = each->difficult};
        classes[i] = each->class_name;
    }
    boxes[count] = (BoxToWrite){.box = {2, 2, 9, 9}, .class_index = count};
    classes[count] = count ? classes[0] : "ripe";
    const PhotoToWrite photo = {.path = labels->file_name ? labels->file_name : path,
                                .width = (int)labels->width,
                                .height = (int)labels->height,
                                .boxes = boxes,
                                .box_count = count + (save == SAVE_WITH_NEW_BOX),
                                .verified = save == SAVE_VERIFIED,
                                .model = model};
    g_autoptr(GString) text = g_string_new(NULL);
    write_voc(text, &photo, classes);
    write_text(path, text->str);
}

void write_prelabel(const char *path, const char *model, const char *boxes)
{
    write_voc_file(path, "160 120", boxes);
    rewrite(path, model, SAVE_UNTOUCHED);
}

void list_prelabel(const char *path)
{
    Error error;
    g_autoptr(GBytes) bytes = file_read(path, MAX_LABEL_BYTES, &error);
    g_autoptr(Labels) labels = read_voc(bytes, &error);
    g_autoptr(GHashTable) lists = marker_lists_new();
    marker_lists_set(lists, path, &(Marker){labels->marked_model, .named = labels->marked_digest});
    cr_assert(marker_lists_save(lists, &error), "%s", error.message);
}

void save_in_labelimg(const char *path, Save save)
{
    rewrite(path, NULL, save);
}

#include "annotate/prelabel/prelabel_file.h"

#include "base/files.h"
#include "formats/edit_voc.h"
#include "formats/marker_order.h"
#include "formats/prelabel.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

void prelabel_round_boxes(Detections *found, int width, int height)
{
    int kept = 0;
    for (int i = 0; i < found->count; i++) {
        Detection one = found->items[i];
        one.box = prelabel_round_box(one.box, width, height);
        if (box_width(one.box) > 0 && box_height(one.box) > 0)
            found->items[kept++] = one;
    }
    found->count = kept;
}

typedef void Reorder(BoxToWrite *boxes, int count, const char *const *classes);

static GBytes *text_in_order(PhotoToWrite photo, Detections found, const char *const *classes,
                             Reorder *reorder)
{
    g_autofree BoxToWrite *boxes = g_new(BoxToWrite, found.count + 1);
    for (int i = 0; i < found.count; i++)
        boxes[i] = (BoxToWrite){found.items[i].box, .class_index = found.items[i].class_index,
                                .score = found.items[i].score};
    if (reorder)
        reorder(boxes, found.count, classes);
    photo.boxes = boxes;
    photo.box_count = found.count;
    GString *text = g_string_new(NULL);
    write_voc(text, &photo, classes);
    return g_string_free_to_bytes(text);
}

GBytes *prelabel_text(PhotoToWrite photo, Detections found, const char *const *classes)
{
    return text_in_order(photo, found, classes, marker_order_give);
}

bool prelabel_file_write(const char *file, GBytes *text, Marker *marker, Error *error)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autoptr(Labels) labels = read_voc(text, error);
    if (!labels || !folder_make(folder, error) ||
        !file_write_lazily(file, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error))
        return false;
    *marker = (Marker){labels->marked_model, .named = labels->marked_digest};
    set_marker_attribute(file, *marker);
    return true;
}

// What cit writes for these boxes.
static GBytes *text_of(const Labels *labels, bool verified)
{
    const int count = (int)labels->boxes->len;
    g_autofree Detection *items = g_new(Detection, count + 1);
    g_autofree const char **classes = g_new(const char *, count + 1);
    for (int i = 0; i < count; i++) {
        const LabelBox *box = &g_array_index(labels->boxes, LabelBox, i);
        items[i] = (Detection){box->box, .score = box->score, .class_index = i};
        classes[i] = box->class_name;
    }
    g_autofree char *path = g_strconcat(labels->folder, "/", labels->file_name, NULL);
    const PhotoToWrite photo = {.path = path,
                                .width = (int)fmin(labels->width, G_MAXINT),
                                .height = (int)fmin(labels->height, G_MAXINT),
                                .verified = verified,
                                .model = labels->marked_model};
    return text_in_order(photo, (Detections){items, count}, classes,
                         verified ? marker_order_take_away : NULL);
}

// NULL unless the file is as cit wrote it. The marker covers only the boxes: a person may have
// added a fraction or a comment.
static Labels *read_own_file(const char *file, bool or_verified)
{
    g_autoptr(GBytes) bytes = file_read(file, MAX_LABEL_BYTES, &(Error){0});
    g_autoptr(Labels) labels = bytes ? read_voc(bytes, &(Error){0}) : NULL;
    if (!labels || !labels->marked_model || !labels->folder || !labels->file_name)
        return NULL;
    g_autoptr(GBytes) own = text_of(labels, or_verified && labels->verified);
    return g_bytes_equal(bytes, own) ? g_steal_pointer(&labels) : NULL;
}

PrelabelFile prelabel_file_examine(const char *file)
{
    if (lstat(file, &(struct stat){0}) != 0 && errno == ENOENT)
        return PRELABEL_ABSENT;
    g_autoptr(Labels) labels = read_own_file(file, false);
    return labels ? PRELABEL_AS_WRITTEN : PRELABEL_NOT_OURS;
}

// The file's text once accepted; NULL if it is another tool's, and no trace of a pre-label is in
// it.
static GBytes *accepted_text(const char *file)
{
    g_autoptr(Labels) own = read_own_file(file, true); // a second cit may have come first
    if (own)
        return text_of(own, true);
    g_autoptr(GBytes) bytes = file_read(file, MAX_LABEL_BYTES, &(Error){0});
    g_autoptr(Labels) labels = bytes ? read_voc(bytes, &(Error){0}) : NULL;
    const bool needs_verdict = labels && (labels->in_progress || marker_order_shown(labels, 0, 0));
    return needs_verdict ? verify_voc(bytes) : NULL;
}

bool prelabel_file_verify(const char *file, bool *verified, Error *error)
{
    g_autoptr(GBytes) text = accepted_text(file);
    *verified = text != NULL;
    return !text || file_write(file, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error);
}

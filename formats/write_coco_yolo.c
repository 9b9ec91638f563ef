// COCO, and YOLO with its YAML file, whose quoted strings are JSON's.
#include "formats/write_labels.h"

#include "base/paths.h"
#include "formats/class_name.h"
#include "formats/marker.h"

void write_yolo(GString *out, const PhotoToWrite *photo, const char *const *classes)
{
    const Marker marker = photo->model ? marker_of(photo, classes, 0) : (Marker){0};
    for (int i = 0; i < photo->box_count; i++) {
        const Box box =
            box_transform(photo->boxes[i].box, 1.0 / photo->width, 1.0 / photo->height, 0, 0);
        const double x = (box.xmin + box.xmax) / 2, y = (box.ymin + box.ymax) / 2;
        g_string_append_printf(out, "%d ", photo->boxes[i].class_index);
        if (marker.model) {
            marker_append_decimals(out, x, marker.named);
            marker_append_decimals(g_string_append_c(out, ' '), y, marker.numbered);
        } else {
            g_string_append_printf(out, "%.8f %.8f", x, y);
        }
        g_string_append_printf(out, " %.8f %.8f\n", box_width(box), box_height(box));
    }
}

void write_yolo_yaml(GString *out, const char *const *parts, const char *const *classes,
                     int class_count)
{
    for (; *parts; parts += 2)
        g_string_append_printf(out, "%s: %s\n", parts[0], parts[1]);
    g_string_append_printf(out, "nc: %d\nnames:%s\n", class_count, class_count ? "" : " []");
    for (int i = 0; i < class_count; i++) {
        g_string_append_printf(out, "  %d: ", i);
        json_append_text(out, classes[i]);
        g_string_append_c(out, '\n');
    }
}

static void append_annotation(GString *out, int id, int image_id, const BoxToWrite *each,
                              bool region)
{
    const Box box = each->box;
    g_string_append_printf(out,
                           "%s\n{\"id\":%d,\"image_id\":%d,\"category_id\":%d,"
                           "\"bbox\":[%.10g,%.10g,%.10g,%.10g],\"area\":%.10g,\"iscrowd\":%d",
                           id > 1 ? "," : "", id, image_id, each->class_index + 1, box.xmin,
                           box.ymin, box_width(box), box_height(box), box_area(box),
                           each->difficult);
    if (region)
        g_string_append(out, ",\"" COCO_REGION_KEY "\":1");
    for (int i = 0; i < each->attribute_count; i++)
        g_string_append_printf(out, ",%s\"%s\":%.10g", i ? "" : "\"attributes\":{",
                               each->attributes[i].name, each->attributes[i].value);
    g_string_append(out, each->attribute_count ? "}}" : "}");
}

// A box whose class is past the last is a region to ignore. A crowd is of one category, so each
// gets its own.
static void append_box(GString *out, int *id, int image_id, BoxToWrite box, int class_count)
{
    if (box.class_index < class_count)
        append_annotation(out, (*id)++, image_id, &box, false);
    else
        for (box.class_index = 0; box.class_index < class_count; box.class_index++)
            append_annotation(out, (*id)++, image_id, &box, true);
}

static void append_marker(GString *out, Marker marker)
{
    g_autoptr(json_t) object = marker_to_json(marker);
    char *text = json_dumps(object, JSON_COMPACT);
    g_string_append_printf(out, ",\"prelabel\":%s", text);
    free(text);
}

void write_coco(GString *out, const PhotoToWrite *const *photos, int photo_count,
                const char *const *classes, int class_count)
{
    g_string_append(
        out, "{\"info\":{\"description\":\"Exported by cit\"},\"licenses\":[],\n\"categories\":[");
    for (int i = 0; i < class_count; i++) {
        g_string_append_printf(out, "%s\n{\"id\":%d,\"name\":", i ? "," : "", i + 1);
        json_append_text(out, classes[i]);
        g_string_append(out, ",\"supercategory\":\"fruit\"}");
    }
    g_string_append(out, "],\n\"images\":[");
    for (int i = 0; i < photo_count; i++) {
        g_string_append_printf(out, "%s\n{\"id\":%d,\"width\":%d,\"height\":%d,\"file_name\":",
                               i ? "," : "", i + 1, photos[i]->width, photos[i]->height);
        json_append_text(out, path_name(photos[i]->path));
        if (photos[i]->model)
            append_marker(out, marker_of(photos[i], classes, 1));
        g_string_append_c(out, '}');
    }
    g_string_append(out, "],\n\"annotations\":[");
    for (int i = 0, id = 1; i < photo_count; i++)
        for (int box = 0; box < photos[i]->box_count; box++)
            append_box(out, &id, i + 1, photos[i]->boxes[box], class_count);
    g_string_append(out, "]}\n");
}

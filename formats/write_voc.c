#include "formats/marker.h"

#include "formats/write_labels.h"
#include <inttypes.h>

static void append_corner(GString *out, const char *name, double value)
{
    g_string_append_printf(out, "\t\t\t<%s>%.10g</%s>\n", name, value, name);
}

static void append_text(GString *out, const char *indent, const char *name, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    // XML has no way to write a control character.
    for (char *c = valid; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    g_autofree char *escaped = g_markup_escape_text(g_strstrip(valid), -1);
    g_string_append_printf(out, "%s<%s>%s</%s>\n", indent, name, escaped, name);
}

static void append_attributes(GString *out, const BoxToWrite *box)
{
    bool open = false;
    for (const Attribute *each = box->attributes; each < box->attributes + box->attribute_count;
         each++) {
        // The one attribute that VOC has an element for.
        if (!open && g_str_equal(each->name, "occluded")) {
            g_string_append_printf(out, "\t\t<occluded>%g</occluded>\n", each->value);
            continue;
        }
        g_string_append_printf(
            out, "%s\t\t\t<attribute><name>%s</name><value>%.10g</value></attribute>\n",
            open ? "" : "\t\t<attributes>\n", each->name, each->value);
        open = true;
    }
    g_string_append(out, open ? "\t\t</attributes>\n" : "");
}

static void append_marker(GString *out, const PhotoToWrite *photo, const char *const *classes)
{
    g_string_append(out, "\t<prelabel>\n");
    append_text(out, "\t\t", "model", photo->model);
    g_string_append_printf(out, "\t\t<boxes>%016" PRIx64 "</boxes>\n\t</prelabel>\n",
                           marker_of(photo, classes, 0).named);
}

void write_voc(GString *out, const PhotoToWrite *photo, const char *const *classes)
{
    g_autofree char *parent = g_path_get_dirname(photo->path);
    g_autofree char *folder = g_path_get_basename(parent);
    g_autofree char *file_name = g_path_get_basename(photo->path);
    g_string_append(out, photo->verified ? "<annotation verified=\"yes\">\n" : "<annotation>\n");
    append_text(out, "\t", "folder", folder);
    append_text(out, "\t", "filename", file_name);
    g_string_append_printf(out,
                           "\t<size>\n\t\t<width>%d</width>\n\t\t<height>%d</height>\n"
                           "\t\t<depth>3</depth>\n\t</size>\n\t<segmented>0</segmented>\n",
                           photo->width, photo->height);
    if (photo->model)
        append_marker(out, photo, classes);
    for (int i = 0; i < photo->box_count; i++) {
        const Box box = photo->boxes[i].box;
        const bool truncated =
            box.xmin <= 1 || box.ymin <= 1 || box.xmax >= photo->width || box.ymax >= photo->height;
        g_string_append(out, "\t<object>\n");
        append_text(out, "\t\t", "name", classes[photo->boxes[i].class_index]);
        g_string_append_printf(out,
                               "\t\t<pose>Unspecified</pose>\n\t\t<truncated>%d</truncated>\n"
                               "\t\t<difficult>%d</difficult>\n\t\t<bndbox>\n",
                               truncated, photo->boxes[i].difficult);
        append_corner(out, "xmin", box.xmin);
        append_corner(out, "ymin", box.ymin);
        append_corner(out, "xmax", box.xmax);
        append_corner(out, "ymax", box.ymax);
        g_string_append(out, "\t\t</bndbox>\n");
        // Without a marker, scores would show a person's boxes as a detector's.
        if (photo->model && photo->boxes[i].score > 0)
            g_string_append_printf(out, "\t\t<score>%.3g</score>\n", photo->boxes[i].score);
        append_attributes(out, &photo->boxes[i]);
        g_string_append(out, "\t</object>\n");
    }
    g_string_append(out, "</annotation>\n");
}

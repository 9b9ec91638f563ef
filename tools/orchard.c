#include "tools/orchard.h"

#include "base/files.h"
#include "formats/read_labels.h"
#include "image/decode.h"

#include <glob.h>

GStrv orchard_stems(const char *list_path, Error *error)
{
    g_autoptr(GBytes) list = file_read(list_path, MAX_LABEL_BYTES, error);
    if (!list)
        return NULL;
    g_autofree char *text = g_strndup(g_bytes_get_data(list, NULL), g_bytes_get_size(list));
    return g_strsplit(g_strstrip(text), "\n", -1);
}

GStrv orchard_stems_in(const char *folder, Error *error)
{
    g_autofree char *pattern = g_build_filename(folder, "*.jpg", NULL);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) {
        fail(error, "%s: no photos here", folder);
        return NULL;
    }
    GStrv stems = g_new0(char *, found.gl_pathc + 1);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        stems[i] = g_path_get_basename(found.gl_pathv[i]);
        *strrchr(stems[i], '.') = '\0';
    }
    globfree(&found);
    return stems;
}

bool orchard_load(const char *folder, const char *stem, int side, Image *image, GArray *boxes,
                  uint64_t *hash, Error *error)
{
    g_autofree char *jpeg_path = g_strdup_printf("%s/%s.jpg", folder, stem);
    g_autofree char *xml_path = g_strdup_printf("%s/%s.xml", folder, stem);
    g_autoptr(GBytes) xml = file_read(xml_path, MAX_LABEL_BYTES, error);
    g_autoptr(Labels) labels = xml ? read_voc(xml, error) : NULL;
    g_autoptr(GBytes) jpeg = labels ? file_read(jpeg_path, MAX_PHOTO_BYTES, error) : NULL;
    PhotoInfo info;
    if (!jpeg || !photo_decode(jpeg, side, image, &info, error))
        return false;
    const double scale = (double)image->width / info.width;
    for (guint i = 0; i < labels->boxes->len; i++) {
        const Box box =
            box_transform(g_array_index(labels->boxes, LabelBox, i).box, scale, scale, 0, 0);
        g_array_append_val(boxes, box);
    }
    if (hash)
        *hash = content_hash(jpeg);
    return true;
}

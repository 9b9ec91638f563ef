#include "formats/marker.h"

#include "formats/label_values.h"
#include "formats/prelabel.h"

#include <inttypes.h>

char *marker_digest(const PhotoToWrite *photo, const char *const *classes)
{
    uint64_t digest = 0;
    for (const BoxToWrite *box = photo->boxes; box < photo->boxes + photo->box_count; box++)
        digest += prelabel_box_key(classes[box->class_index], box->box, box->difficult);
    return g_strdup_printf("%016" PRIx64, digest);
}

void write_marker(GString *out, const PhotoToWrite *photo, const char *const *classes)
{
    g_autofree char *digest = marker_digest(photo, classes);
    json_append_text(g_string_append(out, "{\"model\":"), photo->model);
    g_string_append_printf(out, ",\"boxes\":\"%s\"}", digest);
}

bool take_marker(Labels *labels, json_t *marker, Error *error)
{
    const char *model = NULL, *digest = NULL;
    if (json_unpack(marker, "{ss ss}", "model", &model, "boxes", &digest) != 0)
        return fail(error, "its pre-label marker is damaged; export it again, or remove the marker "
                           "if a person has checked the boxes");
    labels->marked_model = g_intern_string(model);
    labels->marked_digest = g_ascii_strtoull(digest, NULL, 16);
    return true;
}

bool read_marker(Labels *labels, GBytes *file, Error *error)
{
    size_t size = 0;
    const char *text = label_text(file, &size);
    g_autoptr(json_t) marker = json_loadb(text, size, 0, NULL);
    return take_marker(labels, marker, error);
}

#include "formats/marker.h"

#include "formats/label_values.h"
#include "formats/prelabel.h"

#include <inttypes.h>

// Classes go by their names or, without those, by their numbers from `first_number`.
static uint64_t digest_of(const PhotoToWrite *photo, const char *const *classes, int first_number)
{
    uint64_t digest = 0;
    for (const BoxToWrite *box = photo->boxes; box < photo->boxes + photo->box_count; box++) {
        char number[16];
        g_snprintf(number, sizeof number, "%d", first_number + box->class_index);
        digest += prelabel_box_key(classes ? classes[box->class_index] : number, box->box,
                                   box->difficult);
    }
    return digest;
}

uint64_t marker_digest(const PhotoToWrite *photo, const char *const *classes)
{
    return digest_of(photo, classes, 0);
}

void write_marker(GString *out, const PhotoToWrite *photo, const char *const *classes,
                  int first_number)
{
    json_append_text(g_string_append(out, "{\"model\":"), photo->model);
    g_string_append_printf(out, ",\"boxes\":\"%016" PRIx64 "\",\"numbered\":\"%016" PRIx64 "\"}",
                           digest_of(photo, classes, 0), digest_of(photo, NULL, first_number));
}

bool take_marker(Labels *labels, json_t *marker, Error *error)
{
    const char *model = NULL, *digest = NULL, *numbered = NULL;
    if (json_unpack(marker, "{ss ss ss}", "model", &model, "boxes", &digest, "numbered",
                    &numbered) != 0)
        return fail(error, "its pre-label marker is damaged; export it again, or remove the marker "
                           "if a person has checked the boxes");
    labels->marked_model = g_intern_string(model);
    labels->marked_digest = g_ascii_strtoull(digest, NULL, 16);
    labels->marked_numbered = g_ascii_strtoull(numbered, NULL, 16);
    return true;
}

bool read_marker(Labels *labels, GBytes *file, Error *error)
{
    size_t size = 0;
    const char *text = label_text(file, &size);
    g_autoptr(json_t) marker = json_loadb(text, size, 0, NULL);
    return take_marker(labels, marker, error);
}

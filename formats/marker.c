#include "formats/marker.h"

#include "formats/prelabel.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/xattr.h>

#define ATTRIBUTE "user.cit.prelabel" // holds the digest, a space and the model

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

Marker marker_of(const PhotoToWrite *photo, const char *const *classes, int first_number)
{
    return (Marker){photo->model, digest_of(photo, classes, 0),
                    digest_of(photo, NULL, first_number)};
}

json_t *marker_to_json(Marker marker)
{
    json_t *object = json_pack("{so so}", "model", json_text(marker.model), "boxes",
                               json_sprintf("%016" PRIx64, marker.named));
    if (marker.numbered)
        json_object_set_new(object, "numbered", json_sprintf("%016" PRIx64, marker.numbered));
    return object;
}

bool marker_from_json(json_t *object, Marker *marker, Error *error)
{
    const char *model = NULL, *named = NULL, *numbered = "0";
    if (json_unpack(object, "{ss ss s?s}", "model", &model, "boxes", &named, "numbered",
                    &numbered) != 0)
        return fail(error, "its pre-label marker is damaged; export it again, or remove the marker "
                           "if a person has checked the boxes");
    *marker = (Marker){g_intern_string(model), g_ascii_strtoull(named, NULL, 16),
                       g_ascii_strtoull(numbered, NULL, 16)};
    return true;
}

static void mark(Labels *labels, Marker marker)
{
    labels->marked_model = g_intern_string(marker.model);
    labels->marked_digest = marker.named;
    labels->marked_numbered = marker.numbered;
}

bool take_marker(Labels *labels, json_t *object, Error *error)
{
    Marker marker = {0};
    if (!marker_from_json(object, &marker, error))
        return false;
    mark(labels, marker);
    return true;
}

void marker_append_decimals(GString *out, double fraction, uint64_t digest)
{
    g_string_append_printf(out, "%.8f%020" PRIu64, fraction, digest);
}

void take_marker_decimals(Labels *labels, GBytes *file)
{
    char line[128], named[22], numbered[22];
    const size_t size = MIN(g_bytes_get_size(file), sizeof line - 1);
    if (!labels->boxes->len)
        return;
    memcpy(line, g_bytes_get_data(file, NULL), size);
    line[size] = '\0';
    const int found =
        sscanf(line, "%*s %*[01].%*8[0-9]%21[0-9] %*[01].%*8[0-9]%21[0-9]", named, numbered);
    if (found == 2 && strlen(named) == 20 && strlen(numbered) == 20)
        mark(labels, (Marker){MARKER_UNNAMED, g_ascii_strtoull(named, NULL, 10),
                              g_ascii_strtoull(numbered, NULL, 10)});
}

void set_marker_attribute(const char *file, Marker marker)
{
    g_autofree char *text = g_strdup_printf("%016" PRIx64 " %s", marker.named, marker.model);
    setxattr(file, ATTRIBUTE, text, strlen(text), 0);
}

void take_marker_attribute(Labels *labels, const char *file)
{
    char text[PATH_MAX], *model = NULL;
    const ssize_t size =
        labels->marked_model ? 0 : getxattr(file, ATTRIBUTE, text, sizeof text - 1);
    if (size <= 0)
        return;
    text[size] = '\0';
    const uint64_t digest = g_ascii_strtoull(text, &model, 16);
    // The attribute outlasts any overwriting of its file, so a void one shows nothing.
    uint64_t own = 0;
    for (guint i = 0; i < labels->boxes->len; i++) {
        const LabelBox *box = &g_array_index(labels->boxes, LabelBox, i);
        own += prelabel_box_key(box->class_name, box->box, box->difficult);
    }
    if (digest == own && *model == ' ')
        mark(labels, (Marker){model + 1, .named = digest});
}

void remove_marker_attribute(const char *file)
{
    removexattr(file, ATTRIBUTE);
}

#include "tests/support/listing.h"

#include "image/decode.h"
#include "image/draw.h"
#include "image/encode.h"
#include "tests/ingest/folder.h"

void ingest_scenes(int count)
{
    shell_ok("cit-synth photos --count %d --size 128x96 && cit-ingest photos", count);
}

void label_first_scene(void)
{
    // The boxes must fit their fruit, or overlap is taken from whatever lies in them.
    static const int centres[][2] = {{20, 20}, {40, 20}, {100, 70}};
    g_auto(Image) image = {0};
    PhotoInfo info;
    Error error;
    cr_assert(photo_load("photos/scene0001.jpg", 0, &image, &info, &error), "%s", error.message);
    cairo_t *canvas = image_canvas(&image);
    for (size_t i = 0; i < G_N_ELEMENTS(centres); i++) {
        cairo_set_source_rgb(canvas, 0.9, 0.2 * (double)i, 0.1);
        cairo_arc(canvas, centres[i][0], centres[i][1], 20, 0, 2 * M_PI);
        cairo_fill(canvas);
    }
    cairo_destroy(canvas);
    g_autoptr(GBytes) jpeg = image_encode_jpeg(&image, 90, NULL, &error);
    cr_assert(g_file_set_contents("photos/scene0001.jpg", g_bytes_get_data(jpeg, NULL),
                                  (gssize)g_bytes_get_size(jpeg), NULL));
    write_voc_file("photos/scene0001.xml", "128 96",
                   "ripe 0 0 40 40, ripe 20 0 60 40, ripe 80 50 120 90");
}

json_t *listing(const char *options)
{
    g_auto(GStrv) lines = g_strsplit(shell_ok("cit-list --json %s", options).out, "\n", 0);
    json_t *photos = json_object();
    for (char **line = lines; *line && **line; line++) {
        json_t *photo = json_loads(*line, 0, NULL);
        cr_assert(photo, "%s", *line);
        json_object_set_new(photos, text_at(photo, "path"), photo);
    }
    return photos;
}

int count_listed(const char *options)
{
    json_auto_t *photos = listing(options);
    return (int)json_object_size(photos);
}

const char *listed_text(const char *path, const char *key)
{
    json_auto_t *photos = listing("");
    const json_t *value = json_object_get(json_object_get(photos, path), key);
    cr_assert(value, "%s has no %s", path, key);
    return json_is_null(value) ? "null" : g_intern_string(json_string_value(value));
}

double listed_number(const char *path, int box, const char *key)
{
    json_auto_t *photos = listing("");
    const json_t *boxes = json_object_get(json_object_get(photos, path), "boxes");
    return number_at(json_array_get(boxes, box), key);
}

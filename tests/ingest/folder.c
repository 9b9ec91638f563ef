#include "tests/ingest/folder.h"

#include "base/files.h"
#include "base/random.h"
#include "db/sql.h"
#include "image/encode.h"

// Smooth noise from -1 to 1, with a new value at each whole coordinate.
static double noise(uint64_t seed, double x, double y)
{
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double at_x = floor(x) + corner % 2, at_y = floor(y) + (corner >= 2);
        Random random = random_stream(seed, (uint64_t)(at_x * 4096 + at_y));
        sum += random_uniform(&random, -1, 1) * (1 - fabs(x - at_x)) * (1 - fabs(y - at_y));
    }
    return sum;
}

void write_photo(const char *path, PatternView view)
{
    const int width = view.width ? view.width : 160, height = view.height ? view.height : 120;
    g_auto(Image) image = {width, height, g_malloc(image_bytes(width, height))};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const double u = (view.mirrored ? width - x - 0.5 : x + 0.5) / width;
            const double v = (view.upside_down ? height - y - 0.5 : y + 0.5) / height;
            const double across = view.pan + (view.transposed ? v : u),
                         down = view.transposed ? u : v;
            const uint64_t seed = (uint64_t)view.seed;
            const double grey = 125 + 75 * noise(seed, 11 * across, 11 * down) +
                                (view.blurred ? 0 : 45 * noise(~seed, 130 * across, 100 * down));
            memset(image.pixels + (y * width + x) * PIXEL_BYTES,
                   (int)fmin(grey * (view.gain ? view.gain : 1), 255), PIXEL_BYTES);
        }
    Error error;
    g_autoptr(GBytes) jpeg =
        image_encode_jpeg(&image, view.quality ? view.quality : 90, NULL, &error);
    g_autofree char *folder = g_path_get_dirname(path);
    cr_assert(jpeg && folder_make(folder, &error));
    cr_assert(g_file_set_contents_full(path, g_bytes_get_data(jpeg, NULL),
                                       (gssize)g_bytes_get_size(jpeg), 0, 0666, NULL));
}

void write_voc_file(const char *path, const char *size, const char *boxes)
{
    g_auto(GStrv) sides = g_strsplit(size, " ", 0), objects = g_strsplit(boxes, ", ", 0);
    g_autoptr(GString) xml = g_string_new("<annotation>\n");
    g_string_append_printf(xml, "<size><width>%s</width><height>%s</height></size>\n", sides[0],
                           sides[1]);
    for (char **object = objects; *object; object++) {
        g_auto(GStrv) word = g_strsplit(*object, " ", 0);
        g_string_append_printf(xml,
                               "<object><name>%s</name><bndbox><xmin>%s</xmin><ymin>%s</ymin>"
                               "<xmax>%s</xmax><ymax>%s</ymax></bndbox></object>\n",
                               word[0], word[1], word[2], word[3], word[4]);
    }
    write_text(path, g_string_append(xml, "</annotation>\n")->str);
}

void write_labelled(const char *stem, int seed, const char *boxes)
{
    g_autofree char *photo = g_strconcat(stem, ".jpg", NULL),
                    *labels = g_strconcat(stem, ".xml", NULL);
    write_photo(photo, (PatternView){.seed = seed});
    write_voc_file(labels, "160 120", boxes);
}

json_t *listed(const char *path)
{
    const char *all = shell_ok("cit-list --json").out;
    g_autofree char *opening = g_strdup_printf("{\"path\": \"%s\"", path);
    assert_contains(all, opening);
    return parsed((Outcome){.out = g_strrstr(all, opening)});
}

void assert_photo(const char *path, const char *state, const char *boxes)
{
    g_autoptr(json_t) photo = listed(path);
    const char *reason = json_string_value(json_object_get(photo, "reason"));
    cr_assert_str_eq(text_at(photo, "state"), state, "%s is %s, not %s (%s)", path,
                     text_at(photo, "state"), state, reason ? reason : "");
    g_autoptr(GString) seen = g_string_new(NULL);
    const json_t *list = json_object_get(photo, "boxes");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *box = json_array_get(list, i);
        g_string_append_printf(seen, "%s%s %g %g %g %g", i ? ", " : "", text_at(box, "class"),
                               number_at(box, "xmin"), number_at(box, "ymin"),
                               number_at(box, "xmax"), number_at(box, "ymax"));
    }
    cr_assert(!boxes || g_str_equal(seen->str, boxes), "%s has \"%s\", not \"%s\"", path, seen->str,
              boxes);
}

int64_t query_number(const char *sql)
{
    Error error;
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &error);
    cr_assert(db, "%s", error.message);
    const int64_t number = db_run(db, sql);
    cr_assert(db_ok(db, &error), "%s", error.message);
    return number;
}

// Each folder of tests/awkward breaks some other tool. Its expected.json says what is right.
#include "tests/ingest/folder.h"

TestSuite(awkward, .init = sandbox_enter, .fini = sandbox_leave);

static bool has_box(const json_t *boxes, const json_t *wanted)
{
    static const char *const corners[] = {"xmin", "ymin", "xmax", "ymax"};
    for (size_t i = 0; i < json_array_size(boxes); i++) {
        const json_t *box = json_array_get(boxes, i);
        bool same = !g_ascii_strcasecmp(text_at(box, "class"),
                                        json_string_value(json_array_get(wanted, 0)));
        for (size_t corner = 0; corner < 4; corner++)
            same &= fabs(number_at(box, corners[corner]) -
                         json_number_value(json_array_get(wanted, corner + 1))) < 0.01;
        if (same)
            return true;
    }
    return false;
}

static void check_photo(const char *name, const json_t *photo, const json_t *wanted)
{
    cr_assert(wanted, "%s: %s is no photo", name, text_at(photo, "path"));
    cr_assert_str_eq(text_at(photo, "state"), text_at(wanted, "state"), "%s: state", name);
    const json_t *size = json_object_get(wanted, "size"), *boxes = json_object_get(wanted, "boxes");
    cr_assert(!size || (json_equal(json_object_get(photo, "width"), json_array_get(size, 0)) &&
                        json_equal(json_object_get(photo, "height"), json_array_get(size, 1))),
              "%s: size", name);
    const json_t *seen = json_object_get(photo, "boxes");
    cr_assert(!boxes || json_array_size(seen) == json_array_size(boxes), "%s: box count", name);
    for (size_t i = 0; i < json_array_size(boxes); i++)
        cr_assert(has_box(seen, json_array_get(boxes, i)), "%s: box %zu", name, i);
    json_int_t difficult = 0;
    for (size_t i = 0; i < json_array_size(seen); i++)
        difficult += json_is_true(json_object_get(json_array_get(seen, i), "difficult"));
    const json_t *count = json_object_get(wanted, "difficult");
    cr_assert(!count || json_integer_value(count) == difficult, "%s: difficult", name);
}

static void check_case(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, "expected.json", NULL);
    g_autoptr(json_t) expected = json_load_file(path, 0, NULL);
    cr_assert(expected, "%s", path);
    const char *said = shell_ok("rm -rf cit.db photos && cp -r '%s/%s/photos' . && "
                                "cit-ingest photos 2>&1 && cit-check",
                                folder, name)
                           .out;
    const json_t *named = json_object_get(expected, "named"),
                 *photos = json_object_get(expected, "photos");
    for (size_t i = 0; i < json_array_size(named); i++) {
        g_autofree char *file = g_strconcat("/", json_string_value(json_array_get(named, i)), NULL);
        cr_assert(strstr(said, file), "%s: nothing names %s in:\n%s", name, file, said);
    }
    g_auto(GStrv) lines = g_strsplit(shell_ok("cit-list --json").out, "\n", 0);
    cr_assert_eq(g_strv_length(lines) - 1, json_object_size(photos), "%s: photo count", name);
    for (char **line = lines; **line; line++) {
        g_autoptr(json_t) photo = parsed((Outcome){.out = *line});
        check_photo(name, photo, json_object_get(photos, text_at(photo, "path")));
    }
}

Test(awkward, every_case_gives_its_expected_result)
{
    const char *folder = source_path("tests/awkward");
    g_autoptr(GDir) cases = g_dir_open(folder, 0, NULL);
    int count = 0;
    for (const char *name; (name = g_dir_read_name(cases));)
        if (name[0] != '.') {
            check_case(folder, name);
            count++;
        }
    cr_assert_geq(count, 42);
}

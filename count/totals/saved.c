#include "count/totals/saved.h"

#include "base/files.h"
#include "base/paths.h"

#include <stdio.h>
#include <string.h>

enum { MAX_SAVED_BYTES = 512 << 20, MOST_FRUIT = 1000000000, WIDEST_FRUIT = 100000 };

json_t *tally_json(const Tally *tally)
{
    const Position at = tally->position;
    const CountMethod method = tally->method;
    json_t *diameters = json_array();
    for (guint i = 0; i < tally->diameters->len; i++)
        json_array_append_new(diameters,
                              json_rounded(g_array_index(tally->diameters, double, i), 1));
    return json_pack(
        "{so si si so si si sb so so so so sb so so so so}", "path", json_text(tally->path),
        "frames", tally->frames, "fruit", tally_fruit(tally), "by_class",
        json_counts((const char *const *)tally->classes, tally->by_class,
                    (int)g_strv_length(tally->classes)),
        "width", tally->width, "height", tally->height, "damaged", tally->damaged, "latitude",
        json_rounded(at.known ? at.latitude : NAN, 8), "longitude",
        json_rounded(at.known ? at.longitude : NAN, 8), "weights", json_text(tally->weights),
        "threshold", json_rounded(tally->threshold, 6), "near_row", method.near_row, "ground",
        json_rounded(method.ground, 6), "fps", json_rounded(method.fps ? method.fps : NAN, 6),
        "size", method.size ? json_integer(method.size) : json_null(), "diameters_px", diameters);
}

json_t *unread_json(const char *path)
{
    return json_pack("{so sb}", "path", json_text(path), "unread", true);
}

bool tallies_are_saved_in(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    FILE *file = fopen(path, "rb");
    const int first = file ? fgetc(file) : EOF;
    if (file)
        fclose(file);
    return first == '{' || strcasestr(path_extension(path), "json");
}

// False if it is there and is no count.
static bool read_count(const json_t *value, int *count)
{
    const double number = json_number_value(value);
    *count = number >= 0 && number <= MOST_FRUIT ? (int)number : 0;
    return !value || (json_is_number(value) && number == *count);
}

static double number_or_nan(const json_t *line, const char *key)
{
    const json_t *value = json_object_get(line, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool read_numbers(const json_t *line, Tally *tally, Error *error)
{
    const json_t *by_class = json_object_get(line, "by_class");
    int fruit = 0;
    int64_t sum = 0;
    bool sound = read_count(json_object_get(line, "fruit"), &fruit) &&
                 read_count(json_object_get(line, "frames"), &tally->frames) &&
                 read_count(json_object_get(line, "width"), &tally->width) &&
                 read_count(json_object_get(line, "height"), &tally->height);
    for (int i = 0; tally->classes[i]; i++) {
        sound &= read_count(json_object_get(by_class, tally->classes[i]), &tally->by_class[i]);
        sum += tally->by_class[i];
    }
    const json_t *diameters = json_object_get(line, "diameters_px");
    for (size_t i = 0; i < json_array_size(diameters); i++) {
        const double diameter = json_number_value(json_array_get(diameters, i));
        sound &= diameter >= 0.1 && diameter <= WIDEST_FRUIT;
        g_array_append_val(tally->diameters, diameter);
    }
    tally->damaged = json_is_true(json_object_get(line, "damaged"));
    tally->threshold = json_number_value(json_object_get(line, "threshold"));
    tally->method =
        (CountMethod){json_is_true(json_object_get(line, "near_row")),
                      json_number_value(json_object_get(line, "ground")),
                      json_number_value(json_object_get(line, "fps")),
                      (int)CLAMP(json_number_value(json_object_get(line, "size")), 0, G_MAXINT)};
    tally->position =
        position_at(number_or_nan(line, "latitude"), number_or_nan(line, "longitude"));
    if (!sound)
        return fail(error, "a count or a diameter is not a number in its range");
    return sum == fruit || fail(error, "`fruit` is not the sum of `by_class`");
}

static bool read_line(const json_t *line, GPtrArray *tallies, Error *error)
{
    const char *path = json_string_value(json_object_get(line, "path"));
    json_t *by_class = json_object_get(line, "by_class");
    if (!path && json_object_get(line, HARVEST_KEY))
        return true;
    const bool unread = json_is_true(json_object_get(line, "unread"));
    if (!path || (!unread && (!json_object_get(line, "fruit") || !json_is_object(by_class))))
        return fail(error, "not what `cit-count --json` prints, which has `path`, `fruit` and "
                           "`by_class`");
    g_autofree const char **classes = g_new0(const char *, json_object_size(by_class) + 1);
    int count = 0;
    for (void *each = json_object_iter(by_class); each;
         each = json_object_iter_next(by_class, each))
        classes[count++] = json_object_iter_key(each);
    Tally *tally = tally_new(path, json_string_value(json_object_get(line, "weights")), classes);
    tally->unread = unread;
    g_ptr_array_add(tallies, tally);
    return read_numbers(line, tally, error);
}

GPtrArray *tallies_parse(GBytes *file, Error *error)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(file, &size);
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func((GDestroyNotify)tally_free);
    size_t at = size >= 3 && !memcmp(text, "\ufeff", 3) ? 3 : 0;
    for (int number = 1; at < size; number++) {
        const char *end = memchr(text + at, '\n', size - at);
        const size_t length = end ? (size_t)(end - text) - at : size - at;
        g_autofree char *line = g_strndup(text + at, length);
        at += length + 1;
        if (!*g_strstrip(line))
            continue;
        json_error_t cause;
        g_autoptr(json_t) value = json_loads(line, 0, &cause);
        if (!value)
            error_set(error, ERROR_DAMAGED,
                      "not one whole line of JSON (%s); if the count was stopped, delete this line",
                      cause.text);
        if (!value || !read_line(value, tallies, error)) {
            g_autofree char *where = g_strdup_printf("line %d", number);
            error_prefix(error, where);
            return NULL;
        }
    }
    return g_steal_pointer(&tallies);
}

GPtrArray *tallies_read(const char *path, Error *error)
{
    g_autoptr(GBytes) file = file_read(path, MAX_SAVED_BYTES, error);
    GPtrArray *tallies = file ? tallies_parse(file, error) : NULL;
    if (file && !tallies)
        error_prefix(error, path);
    return tallies;
}

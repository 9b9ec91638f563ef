#include "formats/coco_results.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum { MAX_DEPTH = 64 };

typedef enum {
    FIELD_IMAGE_ID,
    FIELD_CATEGORY_ID,
    FIELD_SCORE,
    FIELD_BBOX,
    FIELD_ID,
    FIELD_FILE_NAME,
    FIELD_NAME,
    FIELD_WIDTH,
    FIELD_HEIGHT,
    FIELD_OTHER,
} Field;

static const char *const field_names[FIELD_OTHER] = {
    "image_id", "category_id", "score", "bbox", "id", "file_name", "name", "width", "height"};

// Walks the records of a COCO file: the objects in its list, or in the lists under its top keys.
typedef struct Reader Reader;
struct Reader {
    bool (*take_record)(Reader *reader);
    void *context;
    Error *error;
    bool failed;
    int depth, record_depth;
    GString *section; // the top key; empty in a bare list
    size_t record_number;
    Field field;
    GString *values[FIELD_OTHER]; // empty where the record has none
    double bbox[4];
    int bbox_count;
};

// NaN unless all of the text is a finite number.
static double number_in(const GString *text)
{
    char *end = NULL;
    const double value = g_ascii_strtod(text->str, &end);
    return text->len && !*end && isfinite(value) ? value : NAN;
}

static int on_text(void *context, const char *text, size_t length)
{
    Reader *reader = context;
    const bool corner = reader->field == FIELD_BBOX && reader->depth == reader->record_depth + 1;
    if (reader->field == FIELD_OTHER || (reader->depth != reader->record_depth && !corner))
        return true;
    GString *value = g_string_truncate(reader->values[reader->field], 0);
    g_string_append_len(value, text, (gssize)length);
    if (corner && reader->bbox_count++ < 4)
        reader->bbox[reader->bbox_count - 1] = number_in(value);
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_text(context, (const char *)text, length);
}

// Ids that passed through a float array are written as 7.0.
static int on_number(void *context, const char *text, size_t length)
{
    const bool whole = length > 2 && text[length - 2] == '.' && text[length - 1] == '0';
    return on_text(context, text, whole ? length - 2 : length);
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    Reader *reader = context;
    if (reader->depth == 1) {
        g_string_append_len(g_string_truncate(reader->section, 0), (const char *)key,
                            (gssize)length);
        reader->record_number = 0;
    } else if (reader->depth == reader->record_depth) {
        for (reader->field = 0; reader->field < FIELD_OTHER; reader->field++)
            if (strlen(field_names[reader->field]) == length &&
                memcmp(field_names[reader->field], key, length) == 0)
                break;
    }
    return true;
}

static int on_list_start(void *context)
{
    Reader *reader = context;
    if (reader->depth == 0)
        reader->record_depth = 2;
    reader->failed = ++reader->depth > MAX_DEPTH;
    return !reader->failed || fail(reader->error, "nested more than %d deep", MAX_DEPTH);
}

static int on_list_end(void *context)
{
    ((Reader *)context)->depth--;
    return true;
}

static int on_object_start(void *context)
{
    Reader *reader = context;
    if (!on_list_start(reader))
        return false;
    if (reader->depth == 1)
        reader->record_depth = 3;
    if (reader->depth == reader->record_depth) {
        for (Field field = 0; field < FIELD_OTHER; field++)
            g_string_truncate(reader->values[field], 0);
        reader->bbox_count = 0;
        reader->record_number++;
    }
    return true;
}

static int on_object_end(void *context)
{
    Reader *reader = context;
    if (reader->depth-- == reader->record_depth) {
        reader->field = FIELD_OTHER;
        reader->failed = !reader->take_record(reader);
    }
    return !reader->failed;
}

static bool parse_stream(FILE *file, yajl_handle parser, Reader *reader)
{
    static const unsigned char byte_order_mark[] = {0xef, 0xbb, 0xbf};
    unsigned char chunk[1 << 16];
    size_t offset = 0;
    yajl_status status = yajl_status_ok;
    while (status == yajl_status_ok && !feof(file)) {
        const size_t size = fread(chunk, 1, sizeof chunk, file);
        if (ferror(file))
            return fail(reader->error, "%s", g_strerror(errno));
        const size_t skip = !offset && size >= 3 && !memcmp(chunk, byte_order_mark, 3) ? 3 : 0;
        status = yajl_parse(parser, chunk + skip, size - skip);
        offset += skip + yajl_get_bytes_consumed(parser);
    }
    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    if (status == yajl_status_error) {
        unsigned char *cause = yajl_get_error(parser, false, NULL, 0);
        error_set(reader->error, ERROR_FAILURE, "not valid UTF-8 JSON near byte %zu (%s)", offset,
                  g_strchomp((char *)cause));
        yajl_free_error(parser, cause);
    }
    return status == yajl_status_ok;
}

static bool read_records(const char *path, Reader *reader)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_map_key = on_key,
        .yajl_start_map = on_object_start,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_list_start,
        .yajl_end_array = on_list_end,
    };
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail(reader->error, "%s: %s", path, g_strerror(errno));
    reader->field = FIELD_OTHER;
    reader->section = g_string_new(NULL);
    for (Field field = 0; field < FIELD_OTHER; field++)
        reader->values[field] = g_string_new(NULL);
    yajl_handle parser = yajl_alloc(&callbacks, NULL, reader);
    const bool ok = parse_stream(file, parser, reader);
    if (!ok)
        error_prefix(reader->error, path);
    yajl_free(parser);
    for (Field field = 0; field < FIELD_OTHER; field++)
        g_string_free(reader->values[field], TRUE);
    g_string_free(reader->section, TRUE);
    fclose(file);
    return ok;
}

static bool take_name(Reader *reader)
{
    CocoNames *names = reader->context;
    const bool image = g_str_equal(reader->section->str, "images");
    if (!image && !g_str_equal(reader->section->str, "categories"))
        return true;
    const Field name = image ? FIELD_FILE_NAME : FIELD_NAME;
    if (!reader->values[FIELD_ID]->len || !reader->values[name]->len)
        return fail(reader->error, "entry %zu of \"%s\" needs an \"id\" and a \"%s\"",
                    reader->record_number, reader->section->str, field_names[name]);
    const CocoEntry entry = {g_strdup(reader->values[FIELD_ID]->str),
                             g_strdup(reader->values[name]->str),
                             fmax(number_in(reader->values[FIELD_WIDTH]), 0),
                             fmax(number_in(reader->values[FIELD_HEIGHT]), 0)};
    g_array_append_val(image ? names->images : names->categories, entry);
    return true;
}

static size_t digits_if_number(const char *id)
{
    return id[strspn(id, "0123456789")] ? G_MAXSIZE : strlen(id);
}

// Numbers by value, then text.
static int by_id(const void *a, const void *b)
{
    const char *first = ((const CocoEntry *)a)->id, *second = ((const CocoEntry *)b)->id;
    const size_t first_digits = digits_if_number(first), second_digits = digits_if_number(second);
    if (first_digits != second_digits)
        return first_digits < second_digits ? -1 : 1;
    return strcmp(first, second);
}

static bool sort_entries(GArray *entries, const char *path, const char *section, Error *error)
{
    if (entries->len == 0)
        return fail(error,
                    "%s: has no \"%s\"; give the COCO annotation file that the detector was "
                    "run on",
                    path, section);
    g_array_sort(entries, by_id);
    const CocoEntry *sorted = (const CocoEntry *)entries->data;
    for (guint i = 1; i < entries->len; i++)
        if (g_str_equal(sorted[i].id, sorted[i - 1].id))
            return fail(error, "%s: '%s' and '%s' share the id %s", path, sorted[i - 1].name,
                        sorted[i].name, sorted[i].id);
    return true;
}

static void entry_clear(void *entry)
{
    g_free(((CocoEntry *)entry)->id);
    g_free(((CocoEntry *)entry)->name);
}

static GArray *entries_new(void)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(CocoEntry));
    g_array_set_clear_func(entries, entry_clear);
    return entries;
}

CocoNames *coco_names_new(const char *path)
{
    CocoNames *names = g_new(CocoNames, 1);
    *names = (CocoNames){g_strdup(path), entries_new(), entries_new()};
    return names;
}

CocoNames *coco_names_read(const char *path, Error *error)
{
    g_autoptr(CocoNames) names = coco_names_new(path);
    Reader reader = {.take_record = take_name, .context = names, .error = error};
    const bool ok = read_records(path, &reader) &&
                    sort_entries(names->images, path, "images", error) &&
                    sort_entries(names->categories, path, "categories", error);
    return ok ? g_steal_pointer(&names) : NULL;
}

void coco_names_free(CocoNames *names)
{
    g_free(names->path);
    g_array_unref(names->images);
    g_array_unref(names->categories);
    g_free(names);
}

typedef struct {
    CocoNames *met;
    GHashTable *images, *categories; // from an id to its index in `met`, plus 1
    CocoResultSink sink;
    void *sink_context;
} ResultReading;

static int index_of(GHashTable *known, GArray *entries, const GString *id, const char *name)
{
    const int found = GPOINTER_TO_INT(g_hash_table_lookup(known, id->str));
    if (found)
        return found - 1;
    const CocoEntry entry = {.id = g_strdup(id->str), .name = *name ? g_strdup(name) : NULL};
    g_array_append_val(entries, entry);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's way to hold a number
    g_hash_table_insert(known, entry.id, GINT_TO_POINTER(entries->len));
    return (int)entries->len - 1;
}

static bool take_result(Reader *reader)
{
    ResultReading *reading = reader->context;
    if (reader->section->len && !g_str_equal(reader->section->str, "annotations"))
        return true;
    const double *bbox = reader->bbox;
    CocoResult result = {.box = {bbox[0], bbox[1], bbox[0] + bbox[2], bbox[1] + bbox[3]},
                         .score = number_in(reader->values[FIELD_SCORE])};
    if (isnan(result.score))
        return fail(reader->error, "detection %zu has no \"score\"; are these labels, not results?",
                    reader->record_number);
    if (reader->bbox_count != 4 || !isfinite(box_area(result.box)) || bbox[2] < 0 || bbox[3] < 0)
        return fail(reader->error, "detection %zu needs a \"bbox\" of [x, y, width, height]",
                    reader->record_number);
    GString *const *values = reader->values;
    if (!values[FIELD_IMAGE_ID]->len || !values[FIELD_CATEGORY_ID]->len)
        return fail(reader->error, "detection %zu needs an \"image_id\" and a \"category_id\"",
                    reader->record_number);
    result.image = index_of(reading->images, reading->met->images, values[FIELD_IMAGE_ID],
                            values[FIELD_FILE_NAME]->str);
    result.category =
        index_of(reading->categories, reading->met->categories, values[FIELD_CATEGORY_ID], "");
    reading->sink(&result, reading->sink_context);
    return true;
}

CocoNames *coco_results_read(const char *path, CocoResultSink sink, void *context, Error *error)
{
    g_autoptr(CocoNames) met = coco_names_new(path);
    g_autoptr(GHashTable) images = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) categories = g_hash_table_new(g_str_hash, g_str_equal);
    ResultReading reading = {met, images, categories, sink, context};
    Reader reader = {.take_record = take_result, .context = &reading, .error = error};
    if (!read_records(path, &reader))
        return NULL;
    if (met->images->len)
        return g_steal_pointer(&met);
    error_set(error, ERROR_FAILURE,
              "%s: holds no detections; COCO results are a list of objects with image_id, "
              "category_id, bbox and score",
              path);
    return NULL;
}

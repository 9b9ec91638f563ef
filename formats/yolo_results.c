#include "formats/yolo_results.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "formats/label_values.h"

#include <math.h>
#include <string.h>

enum { FIELD_CLASS, FIELD_X, FIELD_Y, FIELD_WIDTH, FIELD_HEIGHT, FIELD_SCORE, FIELD_TRACK, FIELDS };

// A box may reach over the photo's edge, but not by this much unless it is in pixels.
#define LARGEST_FRACTION 2

static int by_name(const void *a, const void *b)
{
    return strcmp(((const CocoEntry *)a)->name, ((const CocoEntry *)b)->name);
}

static void add_entry(GArray *entries, const char *name)
{
    const CocoEntry entry = {.name = g_strdup(name)};
    g_array_append_val(entries, entry);
}

CocoNames *yolo_results_list(const char *folder, const char *const *classes, Error *error)
{
    g_autoptr(CocoNames) names = coco_names_new(folder);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &cause);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (*name != '.' && g_ascii_strcasecmp(path_extension(name), "txt") == 0 &&
            g_ascii_strcasecmp(name, "classes.txt") != 0)
            add_entry(names->images, name);
    if (names->images->len == 0) {
        error_set(error, ERROR_FAILURE, "%s: %s", folder,
                  cause ? cause->message
                        : "no .txt file here; name the folder that YOLO calls labels");
        return NULL;
    }
    g_array_sort(names->images, by_name);
    for (; *classes; classes++)
        add_entry(names->categories, *classes);
    return g_steal_pointer(&names);
}

// Sets `*count` to 0 for an empty line.
static bool read_fields(char *line, guint classes, double field[FIELDS], int *count, Error *error)
{
    char *rest = NULL;
    *count = 0;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if (*count == FIELDS || isnan(field[(*count)++] = label_number(word)))
            return fail(error, "'%.30s' does not fit CLASS X Y WIDTH HEIGHT SCORE", word);
    }
    if (*count == 0)
        return true;
    if (*count <= FIELD_SCORE)
        return fail(error,
                    "%s, not CLASS X Y WIDTH HEIGHT SCORE; have YOLO save its scores "
                    "too, with save_conf",
                    counted(*count, "number"));
    if (field[FIELD_TRACK] != floor(field[FIELD_TRACK]))
        return fail(error, "%g follows the score, and is no track id; cit scores upright boxes",
                    field[FIELD_TRACK]);
    const double class = field[FIELD_CLASS];
    if (class < 0 || class >= classes || class != floor(class))
        return fail(error,
                    "class %g is not one of the %u, which count from 0; name them with --classes",
                    class, classes);
    for (int i = FIELD_X; i <= FIELD_HEIGHT; i++)
        if (fabs(field[i]) > LARGEST_FRACTION || (i >= FIELD_WIDTH && field[i] < 0))
            return fail(error, "%g is not a fraction of the photo's width or height", field[i]);
    if (field[FIELD_SCORE] < 0 || field[FIELD_SCORE] > 1)
        return fail(error,
                    "%g is not a score from 0 to 1; if it is a track id, have YOLO save its "
                    "scores too, with save_conf",
                    field[FIELD_SCORE]);
    return true;
}

static bool read_file(const CocoNames *names, int image, CocoResultSink sink, void *context,
                      Error *error)
{
    g_autofree char *path =
        path_join(names->path, g_array_index(names->images, CocoEntry, image).name);
    g_autoptr(GBytes) file = file_read(path, MAX_LABEL_BYTES, error);
    if (!file)
        return false;
    g_autofree char *text = label_string(file, error);
    if (!text) {
        error_prefix(error, path);
        return false;
    }
    char *rest = text;
    int number = 1;
    for (char *line; (line = label_next_line(&rest)); number++) {
        double field[FIELDS] = {0};
        int count = 0;
        if (!read_fields(line, names->categories->len, field, &count, error)) {
            g_autofree char *where = g_strdup_printf("%s, line %d", path, number);
            error_prefix(error, where);
            return false;
        }
        const Box box = box_transform((Box){-0.5, -0.5, 0.5, 0.5}, field[FIELD_WIDTH],
                                      field[FIELD_HEIGHT], field[FIELD_X], field[FIELD_Y]);
        if (count)
            sink(&(CocoResult){image, (int)field[FIELD_CLASS], box, field[FIELD_SCORE]}, context);
    }
    return true;
}

bool yolo_results_read(const CocoNames *names, CocoResultSink sink, void *context, Error *error)
{
    for (guint image = 0; image < names->images->len; image++)
        if (!read_file(names, (int)image, sink, context, error))
            return false;
    return true;
}

#include "count/totals/tags.h"

#include "base/paths.h"
#include "count/totals/inputs.h"
#include "count/totals/sheet.h"
#include "dataset/load.h"

#include <string.h>

typedef struct {
    const char *names[LEVELS];
    Position position;
    double trees;
    bool clashes; // other names were given for the same path
    const Input *taken_by;
} Tags;

static GHashTable *tags_by_path(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static char *key_of(const char *path)
{
    g_autofree char *slashed = g_strdelimit(g_strdup(path), "\\", '/');
    g_autofree char *tidy = place_tidy_path(slashed);
    return path_folded(tidy);
}

static void add(GHashTable *by_path, const char *path, Tags tags)
{
    g_autofree char *key = key_of(path);
    Tags *earlier = g_hash_table_lookup(by_path, key);
    for (Level level = 0; earlier && level < LEVELS; level++)
        earlier->clashes |= g_strcmp0(earlier->names[level], tags.names[level]) != 0;
    if (!earlier)
        g_hash_table_insert(by_path, g_steal_pointer(&key), g_memdup2(&tags, sizeof tags));
}

// Those for the longest end of the path, with or without its extension.
static Tags *find(GHashTable *by_path, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *whole = key_of(absolute), *bare = place_bare_path(whole);
    for (size_t at = 0; bare[at]; at++) {
        if (at && bare[at - 1] != '/')
            continue;
        Tags *tags = g_hash_table_lookup(by_path, whole + at);
        tags = tags ? tags : g_hash_table_lookup(by_path, bare + at);
        if (tags)
            return tags;
    }
    return NULL;
}

static bool apply(GHashTable *by_path, const char *source, GPtrArray *inputs, Error *error)
{
    for (guint i = 0; i < inputs->len; i++) {
        Input *input = inputs->pdata[i];
        Tags *tags = find(by_path, input->path);
        if (!tags)
            return fail(error, "%s has no tags for %s; add them, or leave that input out", source,
                        input->path);
        if (tags->clashes)
            return fail(error,
                        "%s puts %s in two places; a video or a folder of photos shows one tree "
                        "or one row",
                        source, input->path);
        if (tags->taken_by)
            return fail(error, "%s: one name fits both %s and %s; give their folders too", source,
                        tags->taken_by->path, input->path);
        tags->taken_by = input;
        place_rename(&input->place, tags->names);
        input->position = tags->position;
        input->trees = tags->trees;
    }
    return true;
}

static bool read_position(const char *north, const char *east, Position *position, Error *error)
{
    double latitude = 0, longitude = 0;
    bool percent = false;
    if (csv_number(north, &latitude, &percent) && csv_number(east, &longitude, &percent))
        *position = position_at(latitude, longitude);
    return position->known || (!*north && !*east) ||
           fail(error, "'%s', '%s' is not a latitude and a longitude, such as 56.6106, 23.3012",
                north, east);
}

static bool apply_table(const char *path, GPtrArray *inputs, Error *error)
{
    g_auto(Sheet) sheet = {0};
    if (!sheet_read(&sheet, path, error))
        return false;
    if (sheet.file < 0)
        return fail(error, "%s: no column titled 'file' names the videos or folders", path);
    const Csv *csv = sheet.csv;
    const int trees = csv_column(csv, (const char *[]){"trees", "plants", "vines", NULL});
    const int north = csv_column(csv, (const char *[]){"latitude", "lat", NULL});
    const int east = csv_column(csv, (const char *[]){"longitude", "lon", "long", "lng", NULL});
    g_autoptr(GHashTable) by_path = tags_by_path();
    for (int row = 0; row < csv->rows; row++) {
        Tags tags = {0};
        if (!sheet_cell(&sheet, row, sheet.file))
            continue;
        for (Level level = 0; level < LEVELS; level++) {
            tags.names[level] = sheet_cell(&sheet, row, sheet.names[level]);
            // Merged cells are saved as one name above empty ones.
            if (level == LEVEL_BLOCK && sheet.names[level] >= 0 && !tags.names[level]) {
                error_set(error, ERROR_FAILURE, "the block is empty; give it on every line");
                return sheet_blame(&sheet, path, row, error);
            }
        }
        if (!sheet_count(&sheet, row, trees, &tags.trees, error) ||
            !read_position(csv_cell(csv, row, north), csv_cell(csv, row, east), &tags.position,
                           error))
            return sheet_blame(&sheet, path, row, error);
        tags.trees = fmax(tags.trees, 0);
        add(by_path, csv_cell(csv, row, sheet.file), tags);
    }
    return apply(by_path, path, inputs, error);
}

static bool apply_dataset(const char *path, GPtrArray *inputs, Error *error)
{
    g_autoptr(Db) db = db_open(path, DB_EXISTING, error);
    g_autoptr(Dataset) dataset = db ? dataset_load(db, LOAD_PHOTOS, NULL, error) : NULL;
    if (!dataset)
        return false;
    g_autoptr(GHashTable) by_path = tags_by_path();
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        Tags tags = {0};
        bool tagged = false;
        for (Level level = 0; level < LEVELS; level++) {
            tags.names[level] = photo_tag(photo, LEVEL_NAMES[level]);
            tagged |= tags.names[level] != NULL;
        }
        g_autofree char *file = g_canonicalize_filename(photo->file, NULL);
        g_autofree char *folder = g_path_get_dirname(file);
        if (tagged)
            add(by_path, folder, tags);
    }
    return apply(by_path, path, inputs, error);
}

bool tags_apply(const char *path, GPtrArray *inputs, Error *error)
{
    return g_ascii_strcasecmp(path_extension(path), "db") ? apply_table(path, inputs, error)
                                                          : apply_dataset(path, inputs, error);
}

#include "split/given.h"

#include "base/note_limit.h"
#include "base/paths.h"
#include "db/photo_names.h"
#include "formats/csv.h"
#include "ingest/scan.h"

// The names that the user's files give, and the part of each.
typedef struct {
    GPtrArray *names;
    GArray *parts;
} Listing;

// VOC's list of train and val together. It gives train whatever val does not name.
enum { PART_TRAINVAL = PART_COUNT };

static void add(Listing *listing, const char *name, Part part)
{
    g_ptr_array_add(listing->names, g_strdup(name));
    g_array_append_val(listing->parts, part);
}

// Also knows COCO's train2017 and the likes of test_list.
static Part part_named(const char *text, size_t length)
{
    static const char *const names[PART_COUNT][4] = {
        {"train", "training"}, {"val", "valid", "validation"}, {"test", "testing"}};
    static const char *const endings[] = {"2014", "2017", "list", "set"};
    g_autofree char *word = g_strndup(text, length);
    g_autofree char *key = csv_key(word);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(key, endings[i]))
            key[strlen(key) - strlen(endings[i])] = '\0';
    for (Part part = 0; part < PART_COUNT; part++)
        if (g_strv_contains(names[part], key))
            return part;
    return PART_NONE;
}

static bool is_list(const char *path)
{
    static const char *const extensions[] = {"", "txt", "csv", "tsv", "lst", "list", NULL};
    g_autofree char *extension = g_ascii_strdown(path_extension(path), -1);
    return g_strv_contains(extensions, extension) && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool read_list(const char *path, Part part, Listing *listing, Error *error)
{
    g_autoptr(GPtrArray) lines = list_read(path, error);
    for (guint i = 0; lines && i < lines->len; i++)
        add(listing, lines->pdata[i], part);
    return lines;
}

static bool read_lists(const char *folder, Listing *listing, Error *error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autofree char *trainval = NULL;
    bool has_train = false;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        const Part part = part_named(name, strcspn(name, "."));
        g_autofree char *path = path_join(folder, name);
        if (!trainval &&
            g_regex_match_simple("^train.?val\\.", name, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
            is_list(path))
            trainval = g_strdup(path);
        if (part == PART_NONE || !is_list(path))
            continue;
        const guint before = listing->names->len;
        if (!read_list(path, part, listing, error))
            return false;
        has_train |= part == PART_TRAIN && listing->names->len > before;
    }
    return has_train || !trainval || read_list(trainval, (Part)PART_TRAINVAL, listing, error);
}

Part part_of_folders(const char *path)
{
    Part part = PART_NONE;
    for (const char *end; part == PART_NONE && (end = strchr(path, '/')); path = end + 1)
        part = part_named(path, end - path);
    return part;
}

// Folders that hold every photo say nothing, whatever their names.
size_t folders_in_common(const Dataset *dataset)
{
    if (dataset->photo_count == 0)
        return 0;
    const char *first = dataset->photos[0].path;
    const char *last = dataset->photos[dataset->photo_count - 1].path;
    size_t common = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        common = first[i] == '/' ? i + 1 : common;
    return common;
}

static bool read_folders(const Db *db, const char *folder, Listing *listing, Progress *progress,
                         Error *error)
{
    g_autoptr(GPtrArray) files = scan_photos(&folder, 1, progress, error);
    g_autofree char *root = g_canonicalize_filename(folder, NULL);
    for (guint i = 0; files && i < files->len; i++) {
        g_autofree char *file = g_canonicalize_filename(files->pdata[i], NULL);
        g_autofree char *way = path_relative(file, root);
        const Part part = part_of_folders(way);
        g_autofree char *stored = db_stored_path(db, files->pdata[i]);
        if (part != PART_NONE)
            add(listing, stored, part);
    }
    return files;
}

static bool read_table(const char *path, Listing *listing, Error *error)
{
    static const char *const part_titles[] = {"split", "part", "set", "subset", NULL};
    g_autoptr(Csv) csv = csv_read(path, PHOTO_COLUMN, error);
    const int part_column = csv ? csv_column(csv, part_titles) : -1;
    if (!csv && part_named(path_name(path), strcspn(path_name(path), ".")) == PART_NONE)
        return false;
    if (part_column < 0)
        return fail(error,
                    "%s: --from takes the folder that holds the lists, or one table with "
                    "the columns photo and split",
                    path);
    const int photo_column = csv_column(csv, PHOTO_COLUMN);
    for (int row = 0; row < csv->rows; row++) {
        const char *text = csv_cell(csv, row, part_column);
        const Part part = part_named(text, strlen(text));
        if (part != PART_NONE)
            add(listing, csv_cell(csv, row, photo_column), part);
        else if (*text)
            return fail(error, "%s: row %d: '%s' is not train, val or test", path,
                        csv_row_number(csv, row), text);
    }
    return true;
}

static bool read_listing(const Db *db, const char *from, Listing *listing, Progress *progress,
                         Error *error)
{
    if (!g_file_test(from, G_FILE_TEST_IS_DIR))
        return read_table(from, listing, error);
    g_autofree char *devkit = path_join(from, "ImageSets/Main");
    if (!read_lists(from, listing, error) ||
        (!listing->names->len && !read_lists(devkit, listing, error)) ||
        (!listing->names->len && !read_folders(db, from, listing, progress, error)))
        return false;
    return listing->names->len || fail(error,
                                       "%s: no photo is named by lists such as train.txt, val.txt "
                                       "and test.txt, or lies in folders of those names",
                                       from);
}

// A line is a name as it stands or, failing that, a row whose first cell is one.
static PhotoName *find_photos(const Dataset *dataset, const char *home, GPtrArray *lines)
{
    PhotoName *names = g_new0(PhotoName, lines->len);
    for (guint i = 0; i < lines->len; i++)
        names[i].name = lines->pdata[i];
    photo_names_find(dataset, home, names, (int)lines->len);
    bool again = false;
    for (guint i = 0; i < lines->len; i++) {
        if (names[i].photo || !strpbrk(names[i].name, ",;\t\""))
            continue;
        g_autofree char *line = lines->pdata[i];
        names[i].name = lines->pdata[i] = list_first_cell(line);
        again = true;
    }
    if (again)
        photo_names_find(dataset, home, names, (int)lines->len);
    return names;
}

bool split_given_read(const Db *db, const Dataset *dataset, const char *from, Part *parts,
                      int *skipped, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) said = g_array_new(FALSE, FALSE, sizeof(Part));
    if (!read_listing(db, from, &(Listing){lines, said}, progress, error))
        return false;
    g_autofree char *home = db_stored_path(db, from);
    g_autofree PhotoName *names = find_photos(dataset, home, lines);
    LimitedNotes unknown = {.progress = progress}, twice = {.progress = progress};
    for (int i = 0; i < dataset->photo_count; i++)
        parts[i] = PART_NONE;
    for (guint i = 0; i < lines->len; i++) {
        const bool or_val = (int)g_array_index(said, Part, i) == PART_TRAINVAL;
        const Part part = or_val ? PART_TRAIN : g_array_index(said, Part, i);
        if (!names[i].photo) {
            g_autofree char *title = csv_key(names[i].name);
            if (!g_strv_contains(PHOTO_COLUMN, title))
                limited_note(&unknown, "%s: '%s' in %s is skipped: it %s", from, names[i].name,
                             PART_NAMES[part], photo_name_problem(&names[i]));
            continue;
        }
        // The earlier part wins, so that nothing meant for training is ever scored.
        Part *kept = &parts[names[i].photo - dataset->photos];
        if (or_val && *kept == PART_VAL) // that list is read last
            continue;
        if (*kept != PART_NONE && *kept != part)
            limited_note(&twice, "Leak: %s is listed in both %s and %s; it goes to the first only",
                         names[i].photo->path, PART_NAMES[MIN(*kept, part)],
                         PART_NAMES[MAX(*kept, part)]);
        *kept = *kept == PART_NONE ? part : MIN(*kept, part);
    }
    limited_notes_end(&unknown);
    limited_notes_end(&twice);
    *skipped = unknown.count;
    return true;
}

#include "count/harvest/hand_counts.h"

#include "base/paths.h"
#include "count/totals/sheet.h"

#include <string.h>

typedef struct {
    Sheet sheet;
    const Orchard *orchard;
    // From a key to an array of filmed Plots: by their own names, and by their inputs' stems.
    GHashTable *by_name[LEVELS], *by_stem;
    char *only[LEVELS]; // the table's one block and row, where the inputs name none
} Reader;

static void reader_clear(Reader *reader)
{
    sheet_clear(&reader->sheet);
    for (Level level = 0; level < LEVELS; level++) {
        g_hash_table_unref(reader->by_name[level]);
        g_free(reader->only[level]);
    }
    g_hash_table_unref(reader->by_stem);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static GHashTable *index_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static void index_add(GHashTable *index, const char *key, Plot *plot)
{
    GPtrArray *plots = g_hash_table_lookup(index, key);
    if (!plots) {
        plots = g_ptr_array_new();
        g_hash_table_insert(index, g_strdup(key), plots);
    }
    if (!plots->len || plots->pdata[plots->len - 1] != plot)
        g_ptr_array_add(plots, plot);
}

static char *stem_key(const char *path)
{
    g_autofree char *bare = place_bare_path(path);
    return place_key(path_name(bare), LEVEL_BLOCK);
}

static void index_plots(Reader *reader)
{
    reader->by_stem = index_new();
    for (Level level = 0; level < LEVELS; level++) {
        reader->by_name[level] = index_new();
        const GPtrArray *plots = reader->orchard->plots[level];
        for (guint i = 0; i < plots->len; i++) {
            Plot *plot = plots->pdata[i];
            if (!plot->filmed)
                continue;
            index_add(reader->by_name[level], plot->keys[level], plot);
            // One of a row's several files may well show a single tree.
            for (guint j = 0;
                 j < (level == LEVEL_TREE ? plot->inputs->len : plot->inputs->len == 1); j++) {
                g_autofree char *key = stem_key(((const Input *)plot->inputs->pdata[j])->path);
                index_add(reader->by_stem, key, plot);
            }
        }
    }
}

// A title made of these words alone, so that "fruit size" and "total kg" are none.
#define TITLE_WITH(word)                                                                           \
    "^(?=.*(" word "))(hand|byhand|manual|manually|count|counts|counted|fruits?|total|true|actual" \
    "|number|num|no?|of|pertree|ontree)+$"

static bool find_count_column(const Csv *csv, int *found, Error *error)
{
    // In cit-count's own table, `fruit` is the camera's.
    const bool is_ours = csv_column(csv, (const char *[]){"frames", NULL}) >= 0;
    const char *const best_first[] = {
        TITLE_WITH("hand|manual"), TITLE_WITH("total"),
        TITLE_WITH("count"),       is_ours ? NULL : TITLE_WITH("fruit"),
        "^(?!camera).+counts?$",   NULL};
    *found = -1;
    for (int i = 0; best_first[i] && *found < 0; i++) {
        g_autoptr(GRegex) title = g_regex_new(best_first[i], 0, 0, NULL);
        for (int column = 0; column < csv->columns; column++) {
            g_autofree char *key = csv_key(csv->titles[column]);
            if (!g_regex_match(title, key, 0, NULL))
                continue;
            if (*found >= 0)
                return fail(error,
                            "both '%s' and '%s' may hold the counts; give one column, with each "
                            "tree's whole count, the title 'hand count'",
                            csv->titles[*found], csv->titles[column]);
            *found = column;
        }
    }
    return *found >= 0 ||
           fail(error, "give the column with each tree's whole count the title 'hand count'");
}

// What a line of the table says of its place.
typedef struct {
    char *names[LEVELS];
    const char *file;
} Wanted;

static bool lies_within(const Reader *reader, const Plot *plot, char *const names[LEVELS])
{
    for (Level level = 0; level < plot->level; level++) {
        g_autofree char *key = names[level] ? place_key(names[level], level) : NULL;
        // One folder, whatever its name, may be the table's one block.
        if (key && reader->orchard->has[level] && g_strcmp0(key, plot->keys[level]))
            return false;
    }
    return true;
}

static bool has_file(const Plot *plot, const char *file)
{
    g_autofree char *bare = place_bare_path(file), *folded = path_folded(bare);
    g_autofree char *end = g_strconcat(*folded == '/' ? "" : "/", folded, NULL);
    bool found = !strchr(bare, '/');
    for (guint i = 0; i < plot->inputs->len && !found; i++) {
        g_autofree char *whole =
            g_canonicalize_filename(((const Input *)plot->inputs->pdata[i])->path, NULL);
        g_autofree char *own = place_bare_path(whole), *own_folded = path_folded(own);
        found = g_str_has_suffix(own_folded, end);
    }
    return found;
}

static void add_fitting(const Reader *reader, GHashTable *index, const char *key, Wanted wanted,
                        GPtrArray *found)
{
    const GPtrArray *plots = g_hash_table_lookup(index, key);
    for (guint i = 0; plots && i < plots->len && found->len < 2; i++)
        if (lies_within(reader, plots->pdata[i], wanted.names) &&
            (!wanted.file || has_file(plots->pdata[i], wanted.file)))
            g_ptr_array_add(found, plots->pdata[i]);
}

static void add_named(const Reader *reader, Wanted wanted, GPtrArray *found)
{
    const Level level = wanted.names[LEVEL_TREE] ? LEVEL_TREE : LEVEL_ROW;
    g_autofree char *key = wanted.names[level] ? place_key(wanted.names[level], level) : NULL;
    wanted.file = NULL;
    if (key)
        add_fitting(reader, reader->by_name[level], key, wanted, found);
}

// By its names; else by its file, for which a tree's cell may stand; else by the words in that.
static GPtrArray *plots_fitting(const Reader *reader, Wanted wanted)
{
    GPtrArray *found = g_ptr_array_new();
    if (!wanted.file || wanted.names[LEVEL_TREE])
        add_named(reader, wanted, found);
    const char *cell = wanted.file ? wanted.file : wanted.names[LEVEL_TREE];
    if (found->len == 1 || !cell || (found->len && !wanted.file))
        return found;
    g_ptr_array_set_size(found, 0);
    g_autofree char *file = g_strdelimit(g_strdup(cell), "\\", '/'), *key = stem_key(file);
    wanted.file = file;
    add_fitting(reader, reader->by_stem, key, wanted, found);
    g_auto(Place) place = place_from_words(file);
    if (found->len || place.tree_is_stem || !place.names[LEVEL_TREE])
        return found;
    for (Level level = 0; level < LEVELS; level++)
        wanted.names[level] = place.names[level] ? place.names[level] : wanted.names[level];
    add_named(reader, wanted, found);
    return found;
}

// A line that sums the table up, by the word in its first cell.
static bool is_summary(const Csv *csv, int row)
{
    int column = 0;
    while (column < csv->columns && !*csv_cell(csv, row, column))
        column++;
    return g_regex_match_simple("\\b((sub|grand )?totals?|sum|mean|average)\\b",
                                csv_cell(csv, row, column), G_REGEX_CASELESS, 0);
}

// Inputs that name no block or row cannot be told to lie in one or another.
static bool check_unnamed_levels(Reader *reader, char *const names[LEVELS], Error *error)
{
    for (Level level = 0; level < LEVEL_TREE; level++) {
        if (reader->orchard->has[level] || !names[level])
            continue;
        g_autofree char *key = place_key(names[level], level);
        if (reader->only[level] && !g_str_equal(reader->only[level], key))
            return fail(error,
                        "the table has several %ss, but the inputs' paths name none; give "
                        "--pattern or --tags, or remove that column",
                        LEVEL_NAMES[level]);
        if (!reader->only[level])
            reader->only[level] = g_steal_pointer(&key);
    }
    return true;
}

static bool refuse_line(const Reader *reader, Wanted wanted, const GPtrArray *found, Error *error)
{
    if (!wanted.file && !wanted.names[LEVEL_ROW] && !wanted.names[LEVEL_TREE])
        return fail(error, "this count names no tree; name it, or delete the line");
    g_autofree char *words = wanted.file ? g_strdup(wanted.file) : place_words(wanted.names);
    if (found->len > 1) {
        g_autofree char *first = place_words(((Plot *)found->pdata[0])->names),
                        *second = place_words(((Plot *)found->pdata[1])->names);
        return fail(error,
                    "%s fits both (%s) and (%s); give the block and the row on every line. If "
                    "those are one tree's two sides, give --pattern, as in '*/{tree}'",
                    words, first, second);
    }
    if (found->len)
        return fail(error, "%s has a hand count already; give each one line, with its whole count",
                    words);
    const Input *example = reader->orchard->inputs->pdata[0];
    g_autofree char *read_as = place_words(example->place.names);
    return fail(error,
                "no input shows %s by itself; film it, or delete the line. If it was filmed, give "
                "--pattern or --tags: cit reads %s as %s",
                words, example->path, read_as);
}

static bool read_line(Reader *reader, int row, int count_column, Error *error)
{
    const Sheet *sheet = &reader->sheet;
    Wanted wanted = {.file = sheet_cell(sheet, row, sheet->file)};
    for (Level level = 0; level < LEVELS; level++)
        wanted.names[level] = (char *)sheet_cell(sheet, row, sheet->names[level]);
    g_autoptr(GPtrArray) found = plots_fitting(reader, wanted);
    if (found->len != 1 && is_summary(sheet->csv, row))
        return true;
    double count = NAN;
    if (!sheet_count(sheet, row, count_column, &count, error))
        return false;
    if (isnan(count))
        return true;
    if (!check_unnamed_levels(reader, wanted.names, error))
        return false;
    Plot *plot = found->len == 1 ? found->pdata[0] : NULL;
    if (!plot || !isnan(plot->hand_count))
        return refuse_line(reader, wanted, found, error);
    plot->hand_count = count;
    return true;
}

GPtrArray *hand_counts_read(const char *path, Orchard *orchard, Error *error)
{
    g_auto(Reader) reader = {.orchard = orchard};
    index_plots(&reader);
    int count_column = -1;
    if (!sheet_read(&reader.sheet, path, error))
        return NULL;
    if (!find_count_column(reader.sheet.csv, &count_column, error)) {
        error_prefix(error, path);
        return NULL;
    }
    for (int row = 0; row < reader.sheet.csv->rows; row++)
        if (!read_line(&reader, row, count_column, error)) {
            sheet_blame(&reader.sheet, path, row, error);
            return NULL;
        }
    GPtrArray *counted = g_ptr_array_new();
    for (Level level = 0; level < LEVELS; level++)
        for (guint i = 0; i < orchard->plots[level]->len; i++)
            if (!isnan(((const Plot *)orchard->plots[level]->pdata[i])->hand_count))
                g_ptr_array_add(counted, orchard->plots[level]->pdata[i]);
    return counted;
}

// A table of people's values. A row names a photo, and with four corners one of its fruit.
#include "occlusion/given.h"

#include "base/note_limit.h"
#include "db/photo_names.h"
#include "formats/class_name.h"
#include "formats/csv.h"

enum { CORNERS = 4 };

// Loose enough for a box that was nudged since, and tight enough not to take its neighbour.
static const double same_fruit_iou = 0.8;

typedef struct {
    Db *db;
    const Dataset *dataset;
    const char *path;
    const Csv *csv;
    int photo_column, class_column, corner_columns[CORNERS];
    PhotoName *names;    // by row; a row without a photo is skipped
    const Fruit **fruit; // by row; NULL where the row is about the whole photo
    TagChanges *changes;
    Progress *progress;
} ValueTable;

static bool fail_in_row(const ValueTable *table, int row, Error *error)
{
    g_autofree char *place =
        g_strdup_printf("%s: row %d", table->path, csv_row_number(table->csv, row));
    error_prefix(error, place);
    return false;
}

static bool find_columns(ValueTable *table, Error *error)
{
    static const char *const corner_titles[CORNERS][4] = {{"xmin", "x1", "left"},
                                                          {"ymin", "y1", "top"},
                                                          {"xmax", "x2", "right"},
                                                          {"ymax", "y2", "bottom"}};
    table->photo_column = csv_column(table->csv, PHOTO_COLUMN);
    table->class_column = csv_column(table->csv, (const char *const[]){"class", "label", NULL});
    int found = 0, missing = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        table->corner_columns[corner] = csv_column(table->csv, corner_titles[corner]);
        found += table->corner_columns[corner] >= 0;
        missing = table->corner_columns[corner] < 0 ? corner : missing;
    }
    if (found && found < CORNERS)
        return fail(error, "%s: no column '%s'; a fruit is named by xmin, ymin, xmax and ymax",
                    table->path, corner_titles[missing][0]);
    return true;
}

static bool names_a_fruit(const ValueTable *table, int row)
{
    for (int corner = 0; corner < CORNERS; corner++)
        if (*csv_cell(table->csv, row, table->corner_columns[corner]))
            return true;
    return false;
}

// Without the mark in 1,234 or 1.234 or 1 234. The caller frees it.
static char *without_thousands_mark(const char *text)
{
    const size_t lead = strspn(text, "0123456789");
    const char *rest = text[lead] ? g_utf8_next_char(text + lead) : "";
    if (lead < 1 || lead > 2 || strspn(rest, "0123456789") != 3)
        return g_strdup(text);
    return g_strdup_printf("%.*s%s", (int)lead, text, rest);
}

static bool read_box(const ValueTable *table, int row, bool thousands, Box *box, Error *error)
{
    double at[CORNERS];
    for (int corner = 0; corner < CORNERS; corner++) {
        const int column = table->corner_columns[corner];
        const char *text = csv_cell(table->csv, row, column);
        g_autofree char *plain = thousands ? without_thousands_mark(text) : NULL;
        bool percent = false;
        if (!csv_number(plain ? plain : text, &at[corner], &percent) || percent)
            return fail(error, "%s is '%s', which is not a number of pixels",
                        table->csv->titles[column], text);
    }
    *box = (Box){fmin(at[0], at[2]), fmin(at[1], at[3]), fmax(at[0], at[2]), fmax(at[1], at[3])};
    return true;
}

static bool is_of_class(const ValueTable *table, const Fruit *fruit, int row)
{
    g_autofree char *given = class_name_key(csv_cell(table->csv, row, table->class_column));
    g_autofree char *real = class_name_key(table->dataset->classes[fruit->class_index]);
    return g_str_equal(given, real);
}

static const Fruit *find_fruit(const ValueTable *table, int row, Box box)
{
    const Photo *photo = table->names[row].photo;
    box = box_clip(box, (Box){0, 0, photo->width, photo->height});
    const Fruit *best = NULL;
    double best_iou = same_fruit_iou;
    for (int i = 0; i < photo->fruit_count; i++) {
        const double iou = box_iou(box, photo->fruit[i].box);
        if (iou > best_iou || (iou == best_iou && is_of_class(table, &photo->fruit[i], row))) {
            best = &photo->fruit[i];
            best_iou = iou;
        }
    }
    return best;
}

// Whether the comma in 1,234 marks decimals or thousands shows in which reading fits a box.
static bool match_fruit(const ValueTable *table, int row, Error *error)
{
    bool readable = false;
    for (int thousands = 0; thousands < 2 && !table->fruit[row]; thousands++) {
        Box box;
        if (!read_box(table, row, thousands, &box, error))
            continue;
        readable = true;
        table->fruit[row] = find_fruit(table, row, box);
    }
    return readable;
}

static bool match_rows(const ValueTable *table, Error *error)
{
    const Csv *csv = table->csv;
    g_autofree char *stored = db_stored_path(table->db, table->path);
    g_autofree char *home = g_path_get_dirname(stored);
    // An empty name repeats the one above, as merged cells do.
    for (int row = 0; row < csv->rows; row++) {
        const char *name = csv_cell(csv, row, table->photo_column);
        const bool ditto = !*name && row > 0 && names_a_fruit(table, row);
        table->names[row].name = ditto ? table->names[row - 1].name : name;
    }
    photo_names_find(table->dataset, home, table->names, csv->rows);

    LimitedNotes skipped = {.progress = table->progress};
    for (int row = 0; row < csv->rows; row++) {
        PhotoName *name = &table->names[row];
        const char *problem = name->photo ? NULL : photo_name_problem(name);
        if (name->photo && names_a_fruit(table, row)) {
            if (!match_fruit(table, row, error))
                return fail_in_row(table, row, error);
            problem = table->fruit[row] ? NULL : "has no box with these corners";
        }
        if (problem) {
            name->photo = NULL;
            limited_note(&skipped, "%s: row %d is skipped: '%s' %s", table->path,
                         csv_row_number(csv, row), name->name, problem);
        }
    }
    limited_notes_end(&skipped);
    table->changes->skipped_rows += skipped.count;
    if (skipped.count == csv->rows)
        return fail(error, "%s: no row fits this dataset; `cit-tag --csv` prints rows that do",
                    table->path);
    return true;
}

// Leaves in `values` only the first of the rows that say the same of one photo or fruit. Returns
// the first row that contradicts an earlier one, which is then `*earlier`, or -1.
static int find_contradiction(const ValueTable *table, const Field *field, Value *values,
                              int *earlier)
{
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    for (int row = 0; row < table->csv->rows; row++) {
        if (value_says_nothing(field, values[row]))
            continue;
        void *subject = field->kind == FIELD_FRACTION && table->fruit[row]
                            ? (void *)table->fruit[row]
                            : (void *)table->names[row].photo;
        const Value *first = g_hash_table_lookup(said, subject);
        if (first && !values_agree(field, *first, values[row])) {
            *earlier = (int)(first - values);
            return row;
        }
        if (first)
            values[row] = NO_VALUE;
        else
            g_hash_table_insert(said, subject, &values[row]);
    }
    return -1;
}

static bool parse_column(const ValueTable *table, int column, Field *field, Value *values,
                         Error *error)
{
    const Csv *csv = table->csv;
    g_autofree const char **texts = g_new(const char *, csv->rows);
    for (int row = 0; row < csv->rows; row++)
        texts[row] = table->names[row].photo ? csv_cell(csv, row, column) : "";
    if (field->kind == FIELD_FRACTION && !field->in_percent &&
        fractions_are_percentages(texts, csv->rows)) {
        field->in_percent = true;
        progress_note(table->progress, "%s: reading '%s' as percentages", table->path,
                      field->title);
    }
    for (int row = 0; row < csv->rows; row++)
        if (!value_parse(field, texts[row], &values[row], error))
            return fail_in_row(table, row, error);
    return true;
}

// Emptying a cell is the natural way to take a value back, so its doing nothing must not be silent.
static void note_empty_cells(const ValueTable *table, int column, const Field *field)
{
    int kept = 0;
    for (int row = 0; field->kind == FIELD_FRACTION && row < table->csv->rows; row++)
        kept += table->fruit[row] && !*csv_cell(table->csv, row, column) &&
                !isnan(table->fruit[row]->given[field->fraction]);
    if (kept)
        progress_note(
            table->progress,
            "%s: fruit that keep their given %s, though their cell is empty: %d. Write " WITHDRAWAL
            " there to take it back.",
            table->path, FRACTION_NAMES[field->fraction], kept);
}

static bool take_column(const ValueTable *table, int column, Error *error)
{
    const Csv *csv = table->csv;
    Field field = field_titled(csv->titles[column]);
    if (field.kind == FIELD_RESERVED) {
        progress_note(table->progress, "%s: the column '%s' is passed over: it is not a tag",
                      table->path, field.title);
        // cit-export writes the split, and its own table must read back under --strict.
        table->changes->skipped_columns += g_ascii_strcasecmp(field.title, "split") != 0;
        return true;
    }
    g_autofree Value *values = g_new(Value, csv->rows);
    if (!parse_column(table, column, &field, values, error))
        return false;
    int earlier = 0;
    const int clash = find_contradiction(table, &field, values, &earlier);
    if (clash >= 0 && field.kind == FIELD_TAG && table->fruit[clash]) {
        progress_note(table->progress,
                      "%s: the column '%s' is passed over: it differs from fruit to fruit, and "
                      "tags belong to photos",
                      table->path, field.title);
        table->changes->skipped_columns++;
        return true;
    }
    if (clash >= 0)
        return fail(error, "%s: rows %d and %d give different values of %s for one %s; keep one%s",
                    table->path, csv_row_number(csv, earlier), csv_row_number(csv, clash),
                    field.title,
                    field.kind == FIELD_FRACTION && table->fruit[clash] ? "fruit" : "photo",
                    field.kind == FIELD_FRACTION && !table->fruit[clash]
                        ? ", or name each fruit by xmin, ymin, xmax and ymax"
                        : "");
    note_empty_cells(table, column, &field);
    // What is said of one fruit comes second, and so outranks what is said of its whole photo.
    for (int of_fruit = 0; of_fruit < 2; of_fruit++)
        for (int row = 0; row < csv->rows; row++)
            if ((table->fruit[row] != NULL) == of_fruit && !value_says_nothing(&field, values[row]))
                value_give(table->db, &field, values[row], table->names[row].photo,
                           table->fruit[row], table->path, table->changes);
    return true;
}

static bool holds_values(const ValueTable *table, int column)
{
    for (int corner = 0; corner < CORNERS; corner++)
        if (column == table->corner_columns[corner])
            return false;
    const bool names_class = column == table->class_column && table->corner_columns[0] >= 0;
    return column != table->photo_column && !names_class && *table->csv->titles[column];
}

static bool check_titles(const ValueTable *table, Error *error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int column = 0; column < table->csv->columns; column++) {
        const Field field = field_titled(table->csv->titles[column]);
        if (!holds_values(table, column))
            continue;
        if (!field_check(&field, error)) {
            error_prefix(error, table->path);
            return false;
        }
        const char *name =
            field.kind == FIELD_FRACTION ? FRACTION_NAMES[field.fraction] : field.title;
        if (!g_hash_table_add(seen, g_ascii_strdown(name, -1)))
            return fail(error, "%s: two columns give %s; keep one", table->path, name);
    }
    return g_hash_table_size(seen) ||
           fail(error, "%s: no column of values; add occlusion, overlap, subset or a tag's name",
                table->path);
}

bool given_read_table(Db *db, const Dataset *dataset, const char *path, TagChanges *changes,
                      Progress *progress, Error *error)
{
    g_autoptr(Csv) csv = csv_read(path, PHOTO_COLUMN, error);
    if (!csv)
        return false;
    g_autofree PhotoName *names = g_new0(PhotoName, csv->rows);
    g_autofree const Fruit **fruit = g_new0(const Fruit *, csv->rows);
    ValueTable table = {.db = db,
                        .dataset = dataset,
                        .path = path,
                        .csv = csv,
                        .names = names,
                        .fruit = fruit,
                        .changes = changes,
                        .progress = progress};
    if (!find_columns(&table, error) || !check_titles(&table, error) || !match_rows(&table, error))
        return false;
    for (int column = 0; column < csv->columns; column++)
        if (holds_values(&table, column) && !take_column(&table, column, error))
            return false;
    return true;
}

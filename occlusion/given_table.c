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
    PhotoName *names; // by row; a row without a photo is skipped
    Fruit **fruit;    // by row; NULL where the row is about the whole photo
    TagChanges *changes;
    Progress *progress;
} Sheet;

static bool fail_in_row(const Sheet *sheet, int row, Error *error)
{
    g_autofree char *place =
        g_strdup_printf("%s: row %d", sheet->path, csv_row_number(sheet->csv, row));
    error_prefix(error, place);
    return false;
}

static bool find_columns(Sheet *sheet, Error *error)
{
    static const char *const corner_titles[CORNERS][4] = {{"xmin", "x1", "left"},
                                                          {"ymin", "y1", "top"},
                                                          {"xmax", "x2", "right"},
                                                          {"ymax", "y2", "bottom"}};
    sheet->photo_column = csv_column(sheet->csv, PHOTO_COLUMN);
    sheet->class_column = csv_column(sheet->csv, (const char *const[]){"class", "label", NULL});
    int found = 0, missing = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        sheet->corner_columns[corner] = csv_column(sheet->csv, corner_titles[corner]);
        found += sheet->corner_columns[corner] >= 0;
        missing = sheet->corner_columns[corner] < 0 ? corner : missing;
    }
    if (found && found < CORNERS)
        return fail(error, "%s: no column '%s'; a fruit is named by xmin, ymin, xmax and ymax",
                    sheet->path, corner_titles[missing][0]);
    return true;
}

static bool names_a_fruit(const Sheet *sheet, int row)
{
    for (int corner = 0; corner < CORNERS; corner++)
        if (*csv_cell(sheet->csv, row, sheet->corner_columns[corner]))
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

static bool read_box(const Sheet *sheet, int row, bool thousands, Box *box, Error *error)
{
    double at[CORNERS];
    for (int corner = 0; corner < CORNERS; corner++) {
        const int column = sheet->corner_columns[corner];
        const char *text = csv_cell(sheet->csv, row, column);
        g_autofree char *plain = thousands ? without_thousands_mark(text) : NULL;
        bool percent = false;
        if (!csv_number(plain ? plain : text, &at[corner], &percent) || percent)
            return fail(error, "%s is '%s', which is not a number of pixels",
                        sheet->csv->titles[column], text);
    }
    *box = (Box){fmin(at[0], at[2]), fmin(at[1], at[3]), fmax(at[0], at[2]), fmax(at[1], at[3])};
    return true;
}

static bool is_of_class(const Sheet *sheet, const Fruit *fruit, int row)
{
    g_autofree char *given = class_name_key(csv_cell(sheet->csv, row, sheet->class_column));
    g_autofree char *real = class_name_key(sheet->dataset->classes[fruit->class_index]);
    return g_str_equal(given, real);
}

static Fruit *find_fruit(const Sheet *sheet, int row, Box box)
{
    Photo *photo = sheet->names[row].photo;
    box = box_clip(box, (Box){0, 0, photo->width, photo->height});
    Fruit *best = NULL;
    double best_iou = same_fruit_iou;
    for (int i = 0; i < photo->fruit_count; i++) {
        const double iou = box_iou(box, photo->fruit[i].box);
        if (iou > best_iou || (iou == best_iou && is_of_class(sheet, &photo->fruit[i], row))) {
            best = &photo->fruit[i];
            best_iou = iou;
        }
    }
    return best;
}

// Whether the comma in 1,234 marks decimals or thousands shows in which reading fits a box.
static bool match_fruit(const Sheet *sheet, int row, Error *error)
{
    bool readable = false;
    for (int thousands = 0; thousands < 2 && !sheet->fruit[row]; thousands++) {
        Box box;
        if (!read_box(sheet, row, thousands, &box, error))
            continue;
        readable = true;
        sheet->fruit[row] = find_fruit(sheet, row, box);
    }
    return readable;
}

static bool match_rows(const Sheet *sheet, Error *error)
{
    const Csv *csv = sheet->csv;
    g_autofree char *stored = db_stored_path(sheet->db, sheet->path);
    g_autofree char *home = g_path_get_dirname(stored);
    // An empty name repeats the one above, as merged cells do.
    for (int row = 0; row < csv->rows; row++) {
        const char *name = csv_cell(csv, row, sheet->photo_column);
        const bool ditto = !*name && row > 0 && names_a_fruit(sheet, row);
        sheet->names[row].name = ditto ? sheet->names[row - 1].name : name;
    }
    photo_names_find(sheet->dataset, home, sheet->names, csv->rows);

    LimitedNotes skipped = {.progress = sheet->progress};
    for (int row = 0; row < csv->rows; row++) {
        PhotoName *name = &sheet->names[row];
        const char *problem = name->photo ? NULL : photo_name_problem(name);
        if (name->photo && names_a_fruit(sheet, row)) {
            if (!match_fruit(sheet, row, error))
                return fail_in_row(sheet, row, error);
            problem = sheet->fruit[row] ? NULL : "has no box with these corners";
        }
        if (problem) {
            name->photo = NULL;
            limited_note(&skipped, "%s: row %d is skipped: '%s' %s", sheet->path,
                         csv_row_number(csv, row), name->name, problem);
        }
    }
    limited_notes_end(&skipped);
    sheet->changes->skipped_rows += skipped.count;
    if (skipped.count == csv->rows)
        return fail(error, "%s: no row fits this dataset; `cit-tag --csv` prints rows that do",
                    sheet->path);
    return true;
}

// Leaves in `values` only the first of the rows that say the same of one photo or fruit. Returns
// the first row that contradicts an earlier one, which is then `*earlier`, or -1.
static int find_contradiction(const Sheet *sheet, const Field *field, Value *values, int *earlier)
{
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    for (int row = 0; row < sheet->csv->rows; row++) {
        if (value_says_nothing(field, values[row]))
            continue;
        void *subject = field->kind == FIELD_SHARE && sheet->fruit[row]
                            ? (void *)sheet->fruit[row]
                            : (void *)sheet->names[row].photo;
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

static bool parse_column(const Sheet *sheet, int column, Field *field, Value *values, Error *error)
{
    const Csv *csv = sheet->csv;
    g_autofree const char **texts = g_new(const char *, csv->rows);
    for (int row = 0; row < csv->rows; row++)
        texts[row] = sheet->names[row].photo ? csv_cell(csv, row, column) : "";
    if (field->kind == FIELD_SHARE && !field->in_percent &&
        shares_are_percentages(texts, csv->rows)) {
        field->in_percent = true;
        progress_note(sheet->progress, "%s: reading '%s' as percentages", sheet->path,
                      field->title);
    }
    for (int row = 0; row < csv->rows; row++)
        if (!value_parse(field, texts[row], &values[row], error))
            return fail_in_row(sheet, row, error);
    return true;
}

// Emptying a cell is the natural way to take a value back, so its doing nothing must not be silent.
static void note_empty_cells(const Sheet *sheet, int column, const Field *field)
{
    int kept = 0;
    for (int row = 0; field->kind == FIELD_SHARE && row < sheet->csv->rows; row++)
        kept += sheet->fruit[row] && !*csv_cell(sheet->csv, row, column) &&
                !isnan(sheet->fruit[row]->given[field->share]);
    if (kept)
        progress_note(
            sheet->progress,
            "%s: fruit that keep their given %s, though their cell is empty: %d. Write " WITHDRAWAL
            " there to take it back.",
            sheet->path, SHARE_NAMES[field->share], kept);
}

static bool take_column(const Sheet *sheet, int column, Error *error)
{
    const Csv *csv = sheet->csv;
    Field field = field_titled(csv->titles[column]);
    if (field.kind == FIELD_RESERVED) {
        progress_note(sheet->progress, "%s: the column '%s' is passed over: it is not a tag",
                      sheet->path, field.title);
        // cit-export writes the split, and its own table must read back under --strict.
        sheet->changes->skipped_columns += g_ascii_strcasecmp(field.title, "split") != 0;
        return true;
    }
    g_autofree Value *values = g_new(Value, csv->rows);
    if (!parse_column(sheet, column, &field, values, error))
        return false;
    int earlier = 0;
    const int clash = find_contradiction(sheet, &field, values, &earlier);
    if (clash >= 0 && field.kind == FIELD_TAG && sheet->fruit[clash]) {
        progress_note(sheet->progress,
                      "%s: the column '%s' is passed over: it differs from fruit to fruit, and "
                      "tags belong to photos",
                      sheet->path, field.title);
        sheet->changes->skipped_columns++;
        return true;
    }
    if (clash >= 0)
        return fail(error, "%s: rows %d and %d give different values of %s for one %s; keep one%s",
                    sheet->path, csv_row_number(csv, earlier), csv_row_number(csv, clash),
                    field.title,
                    field.kind == FIELD_SHARE && sheet->fruit[clash] ? "fruit" : "photo",
                    field.kind == FIELD_SHARE && !sheet->fruit[clash]
                        ? ", or name each fruit by xmin, ymin, xmax and ymax"
                        : "");
    note_empty_cells(sheet, column, &field);
    // What is said of one fruit comes second, and so outranks what is said of its whole photo.
    for (int of_fruit = 0; of_fruit < 2; of_fruit++)
        for (int row = 0; row < csv->rows; row++)
            if ((sheet->fruit[row] != NULL) == of_fruit && !value_says_nothing(&field, values[row]))
                value_give(sheet->db, &field, values[row], sheet->names[row].photo,
                           sheet->fruit[row], sheet->path, sheet->changes);
    return true;
}

static bool holds_values(const Sheet *sheet, int column)
{
    for (int corner = 0; corner < CORNERS; corner++)
        if (column == sheet->corner_columns[corner])
            return false;
    const bool names_class = column == sheet->class_column && sheet->corner_columns[0] >= 0;
    return column != sheet->photo_column && !names_class && *sheet->csv->titles[column];
}

static bool check_titles(const Sheet *sheet, Error *error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int column = 0; column < sheet->csv->columns; column++) {
        const Field field = field_titled(sheet->csv->titles[column]);
        if (!holds_values(sheet, column))
            continue;
        if (!field_check(&field, error)) {
            error_prefix(error, sheet->path);
            return false;
        }
        const char *name = field.kind == FIELD_SHARE ? SHARE_NAMES[field.share] : field.title;
        if (!g_hash_table_add(seen, g_ascii_strdown(name, -1)))
            return fail(error, "%s: two columns give %s; keep one", sheet->path, name);
    }
    return g_hash_table_size(seen) ||
           fail(error, "%s: no column of values; add occlusion, overlap, subset or a tag's name",
                sheet->path);
}

bool given_read_table(Db *db, Dataset *dataset, const char *path, TagChanges *changes,
                      Progress *progress, Error *error)
{
    g_autoptr(Csv) csv = csv_read(path, PHOTO_COLUMN, error);
    if (!csv)
        return false;
    g_autofree PhotoName *names = g_new0(PhotoName, csv->rows);
    g_autofree Fruit **fruit = g_new0(Fruit *, csv->rows);
    Sheet sheet = {.db = db,
                   .dataset = dataset,
                   .path = path,
                   .csv = csv,
                   .names = names,
                   .fruit = fruit,
                   .changes = changes,
                   .progress = progress};
    if (!find_columns(&sheet, error) || !check_titles(&sheet, error) || !match_rows(&sheet, error))
        return false;
    for (int column = 0; column < csv->columns; column++)
        if (holds_values(&sheet, column) && !take_column(&sheet, column, error))
            return false;
    return true;
}

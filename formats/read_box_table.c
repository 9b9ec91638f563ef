// A CSV table with a row for each box, of one photo or of many.
#include "formats/box_columns.h"
#include "formats/label_values.h"
#include "formats/shapes.h"

#include <math.h>

typedef struct {
    const Csv *csv;
    BoxColumns columns;
    bool decimal_comma; // some coordinate shows that a comma is one
    bool fractions;     // no coordinate is as large as a pixel position
    GArray *attributes; // of int: the columns of flags and fractions
} Table;

// A first row such as "a.jpg,10,20,50,60,ripe", whose numbers could be corners or sizes.
static bool is_without_header(const char *text)
{
    g_autofree char *row = g_strndup(text, strcspn(text, "\n"));
    return g_regex_match_simple("\\.(jpe?g|png|tiff?|bmp|webp|heic)\\b", row, G_REGEX_CASELESS,
                                0) &&
           g_regex_match_simple("([,;\t] *[-0-9.]+){4}", row, 0, 0);
}

BoxTableKind box_table_kind(GBytes *start)
{
    g_autofree char *text = csv_start_as_text(start);
    g_autoptr(Csv) csv = csv_parse_header(text, BOX_TITLES);
    if (!csv)
        return is_without_header(text) ? BOX_TABLE_PLAIN : BOX_TABLE_NONE;
    const BoxColumns columns = box_columns(csv, false);
    if (columns.form == BOX_UNKNOWN)
        return box_columns_hinted(csv) ? BOX_TABLE_PLAIN : BOX_TABLE_NONE;
    return columns.has_fractions ? BOX_TABLE_WITH_FRACTIONS : BOX_TABLE_PLAIN;
}

static double number_at(const Table *table, int row, int column)
{
    const char *cell = csv_cell(table->csv, row, column);
    if (!table->decimal_comma && g_str_is_ascii(cell))
        return label_number(cell);
    g_autofree char *plain = g_utf8_normalize(cell, -1, G_NORMALIZE_NFKC); // of full-width digits
    // Beside decimal commas a point separates thousands, as a comma would elsewhere.
    for (char *letter = plain; *letter && table->decimal_comma; letter++)
        if (*letter == ',' || *letter == '.')
            *letter = *letter == ',' ? '.' : ',';
    return label_number(plain);
}

static void look_at_numbers(Table *table)
{
    table->fractions =
        table->columns.form != BOX_CENTRE_RADIUS && table->columns.form != BOX_CENTRE_DIAMETER;
    for (int row = 0; row < table->csv->rows; row++)
        for (int i = 0; i < table->columns.box_count; i++) {
            const char *cell = csv_cell(table->csv, row, table->columns.box[i]);
            table->decimal_comma |= strchr(cell, ',') && !isnan(label_number(cell));
            table->fractions &= !(number_at(table, row, table->columns.box[i]) >= 1.5);
        }
}

// The coordinates that the row fills, from the first on: a polygon may have fewer than the next.
static int coordinates_in(const Table *table, int row)
{
    int count = table->columns.box_count;
    while (count && !*csv_cell(table->csv, row, table->columns.box[count - 1]))
        count--;
    const bool shorter = table->columns.form == BOX_POINTS && count >= 4 && count % 2 == 0;
    return count == 0 || shorter ? count : table->columns.box_count;
}

static bool fail_in_cell(const Table *table, int row, int column, const char *rest, Error *error)
{
    return fail(error, "%.30s is '%.30s', %s", table->csv->titles[column],
                csv_cell(table->csv, row, column), rest);
}

static Box box_of(BoxForm form, const double *at, int count)
{
    switch (form) {
    case BOX_CORNERS:
        return (Box){at[0], at[1], at[2], at[3]};
    case BOX_CORNER_SIZE:
        return (Box){at[0], at[1], at[0] + at[2], at[1] + at[3]};
    case BOX_CENTRE_SIZE:
        return box_around_centre(at[0], at[1], at[2] / 2, at[3] / 2);
    case BOX_CENTRE_RADIUS:
        return box_around_centre(at[0], at[1], at[2], at[2]);
    case BOX_CENTRE_DIAMETER:
        return box_around_centre(at[0], at[1], at[2] / 2, at[2] / 2);
    default:
        return box_around_points(at, (size_t)count / 2);
    }
}

static bool turn_box(const Table *table, int row, Box *box, Error *error)
{
    const BoxColumns *columns = &table->columns;
    if (columns->form == BOX_POINTS && columns->box_count > 4)
        return true; // the corners are turned already
    if (fabs(number_at(table, row, columns->angle)) > 0)
        return fail_in_cell(
            table, row, columns->angle,
            "in an unknown unit; give degrees under the title rotation, or a circle's under radius",
            error);
    const double degrees = number_at(table, row, columns->degrees);
    if (!*csv_cell(table->csv, row, columns->degrees) || degrees == 0)
        return true;
    if (isnan(degrees) || table->fractions)
        return fail_in_cell(table, row, columns->degrees,
                            "but it must be degrees, and the box in pixels; correct it", error);
    *box = box_around_turned_box(*box, degrees);
    return true;
}

static bool read_box(const Table *table, int row, Box *box, Error *error)
{
    double at[MAX_BOX_COLUMNS] = {0};
    const int count = coordinates_in(table, row);
    for (int i = 0; i < count; i++) {
        at[i] = number_at(table, row, table->columns.box[i]);
        if (isnan(at[i]))
            return fail_in_cell(table, row, table->columns.box[i], "not a plain number; correct it",
                                error);
    }
    *box = box_of(table->columns.form, at, count);
    return turn_box(table, row, box, error);
}

// `width` and `height` beside the corners are the photo's, unless they repeat the box's own.
static void take_photo_size(const Table *table, int row, Box box, Labels *labels)
{
    const double width = number_at(table, row, table->columns.photo_width);
    const double height = number_at(table, row, table->columns.photo_height);
    const double slack = table->fractions ? 1e-3 : 1.5;
    const bool of_box = fabs(width - fabs(box_width(box))) <= slack &&
                        fabs(height - fabs(box_height(box))) <= slack;
    if (width > 0 && height > 0 && !of_box) {
        labels->width = width;
        labels->height = height;
    }
}

static bool add_row(const Table *table, int row, Labels *labels, Error *error)
{
    const BoxColumns *columns = &table->columns;
    const char *class_name = csv_cell(table->csv, row, columns->class_name);
    if (!coordinates_in(table, row)) // a photo without fruit
        return !*class_name || fail(error,
                                    "a '%.30s' has no box; fill it in, or clear the class "
                                    "if the photo has no fruit",
                                    class_name);
    LabelBox box = label_box_blank();
    box.class_name = label_class_name(columns->class_name < 0 ? "fruit" : class_name, error);
    if (!box.class_name || !read_box(table, row, &box.box, error))
        return false;
    take_photo_size(table, row, box.box, labels);
    for (guint i = 0; i < table->attributes->len; i++) {
        const int column = g_array_index(table->attributes, int, i);
        label_box_set(&box, table->csv->titles[column], csv_cell(table->csv, row, column), labels);
    }
    if (columns->class_name < 0)
        labels_remark(labels, "no column is titled class, so every box has the class 'fruit'");
    if (columns->bare_x_y)
        labels_remark(labels, "x and y were taken for a box's top left corner; settle it by "
                              "titling them left and top, or cx and cy for its centre");
    return labels_add(labels, &box, error);
}

// A row of units has none.
static bool has_number(const Table *table, int row)
{
    for (int i = 0; i < table->columns.box_count; i++)
        if (strpbrk(csv_cell(table->csv, row, table->columns.box[i]), G_CSET_DIGITS))
            return true;
    return false;
}

static bool check_table(const Table *table, const char *own_photo, Error *error)
{
    const BoxColumns *columns = &table->columns;
    if (columns->form == BOX_UNKNOWN)
        return fail(error, "its boxes are in columns that cit does not know; title them filename, "
                           "class, xmin, ymin, xmax and ymax");
    if (columns->photo < 0 && !own_photo)
        return fail(error, "no column names the photo, and no photo has this file's name; title "
                           "the photos' column filename");
    if (columns->bare_x_y && table->fractions && table->csv->rows)
        return fail(error, "x and y could be a box's centre or its top left corner; title them cx "
                           "and cy, or left and top");
    for (int row = 0; row < table->csv->rows; row++) {
        const int number = csv_row_number(table->csv, row);
        double score = 1;
        if (csv_number(csv_cell(table->csv, row, columns->score), &score, &(bool){0}) && score != 1)
            return fail(error,
                        "row %d has a detector's confidence, so these are not a person's labels; "
                        "move the file away, or check the boxes and drop that column",
                        number);
        // Such a box belongs to some photo, which would be learnt without it.
        if (columns->photo >= 0 && !*csv_cell(table->csv, row, columns->photo) &&
            has_number(table, row))
            return fail(error, "row %d names no photo; fill in %.30s on every row", number,
                        table->csv->titles[columns->photo]);
    }
    return true;
}

static ListedImage *image_named(const Table *table, GHashTable *by_name, GPtrArray *images,
                                const char *name)
{
    ListedImage *image = g_hash_table_lookup(by_name, name);
    if (!image) {
        image = listed_image_new();
        listed_image_name(image, name, 0, 0);
        image->labels->fractions = table->fractions;
        g_ptr_array_add(images, image);
        g_hash_table_insert(by_name, (char *)name, image);
    }
    return image;
}

static GPtrArray *list_images(const Table *table, const char *own_photo)
{
    GPtrArray *images = g_ptr_array_new_with_free_func(listed_image_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const int photo_column = table->columns.photo;
    own_photo = own_photo ? own_photo : "";
    if (photo_column < 0)
        image_named(table, by_name, images, own_photo);
    for (int row = 0; row < table->csv->rows; row++) {
        const char *name = photo_column < 0 ? own_photo : csv_cell(table->csv, row, photo_column);
        ListedImage *image = *name ? image_named(table, by_name, images, name) : NULL;
        Error cause;
        if (image && image->labels && !add_row(table, row, image->labels, &cause)) {
            g_autofree char *where = g_strdup_printf("row %d", csv_row_number(table->csv, row));
            error_prefix(&cause, where);
            listed_image_distrust(image, &cause);
        }
    }
    return images;
}

GPtrArray *read_box_table(GBytes *file, const char *own_photo, Error *error)
{
    g_autoptr(Csv) csv = csv_parse_table(file, BOX_TITLES, error);
    if (!csv)
        return NULL;
    g_autoptr(GArray) attributes = g_array_new(FALSE, FALSE, sizeof(int));
    for (int column = 0; column < csv->columns; column++)
        if (label_box_knows(csv->titles[column]))
            g_array_append_val(attributes, column);
    Table table = {csv, box_columns(csv, own_photo != NULL), .attributes = attributes};
    look_at_numbers(&table);
    return check_table(&table, own_photo, error) ? list_images(&table, own_photo) : NULL;
}

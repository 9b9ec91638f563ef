#include "formats/table.h"

#include "formats/text.h"

#include <csv.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { COLUMN_GAP = 2, NARROWEST_CUT = 12 };

typedef struct {
    char *text; // valid UTF-8; NULL is missing
    bool after_gap;
} Cell;

struct Table {
    GArray *alignments;
    GArray *cells; // row by row, the titles first
    bool gap_pending;
    int width_limit, spare_columns;
};

Table *table_new(void)
{
    Table *table = g_new(Table, 1);
    *table = (Table){.alignments = g_array_new(FALSE, FALSE, sizeof(Alignment)),
                     .cells = g_array_new(FALSE, FALSE, sizeof(Cell)),
                     .width_limit = G_MAXINT};
    return table;
}

void table_free(Table *table)
{
    for (guint i = 0; i < table->cells->len; i++)
        g_free(g_array_index(table->cells, Cell, i).text);
    g_array_unref(table->cells);
    g_array_unref(table->alignments);
    g_free(table);
}

void table_column(Table *table, const char *title, Alignment alignment)
{
    g_array_append_val(table->alignments, alignment);
    table_text(table, title);
}

void table_columns(Table *table, const char *titles, Alignment alignment)
{
    g_auto(GStrv) each = g_strsplit(titles, ",", -1);
    for (int i = 0; each[i]; i++)
        table_column(table, each[i], alignment);
}

void table_text(Table *table, const char *text)
{
    const Cell cell = {text ? g_utf8_make_valid(text, -1) : NULL, table->gap_pending};
    g_array_append_val(table->cells, cell);
    table->gap_pending = false;
}

void table_format(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_text(table, text);
}

void table_number(Table *table, double value, int decimals)
{
    if (isnan(value))
        table_text(table, NULL);
    else
        table_format(table, "%.*f", decimals, value);
}

void table_gap(Table *table)
{
    table->gap_pending = true;
}

void table_limit_width(Table *table, int width)
{
    table->width_limit = width;
}

void table_spare_columns(Table *table, int count)
{
    table->spare_columns = count;
}

static const char *shown_text(const Cell *cell)
{
    return cell->text ? cell->text : "-";
}

// What is left for the first column beside the others of the first `shown`.
static int first_column_room(const Table *table, const int *widths, guint shown, int gap)
{
    int room = table->width_limit;
    for (guint column = 1; column < shown; column++)
        room -= gap + widths[column];
    return room;
}

// Also sets how many of the columns are `shown`, and the `gap` between them.
static int *column_widths(const Table *table, guint *shown, int *gap)
{
    const guint columns = *shown = table->alignments->len;
    int *widths = g_new0(int, columns);
    for (guint i = 0; i < table->cells->len; i++) {
        const int width = text_width(shown_text(&g_array_index(table->cells, Cell, i)));
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    if (widths[0] > first_column_room(table, widths, columns, 1))
        *shown -= table->spare_columns;
    const bool tight = widths[0] > first_column_room(table, widths, *shown, COLUMN_GAP);
    *gap = tight && table->spare_columns ? 1 : COLUMN_GAP;
    widths[0] = MIN(widths[0], MAX(first_column_room(table, widths, *shown, *gap), NARROWEST_CUT));
    return widths;
}

void table_print(const Table *table, FILE *to)
{
    const guint columns = table->alignments->len;
    guint shown = 0;
    int gap = 0;
    g_autofree int *widths = column_widths(table, &shown, &gap);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        const guint column = i % columns;
        if (column >= shown)
            continue;
        const int padding = widths[column] - text_append_fitted(g_string_truncate(text, 0),
                                                                shown_text(cell), widths[column]);
        const bool right = g_array_index(table->alignments, Alignment, column) == ALIGN_RIGHT;
        g_string_append_printf(line, "%s%*s%s%*s", cell->after_gap ? "\n" : "", right ? padding : 0,
                               "", text->str, (right ? 0 : padding) + gap, "");
        if (column == shown - 1) {
            fprintf(to, "%s\n", g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
    for (guint column = shown; column < columns; column++)
        fprintf(to, "%s%s%s", column == shown ? "(No room for " : ", ",
                shown_text(&g_array_index(table->cells, Cell, column)),
                column == columns - 1 ? ", which --csv has.)\n" : "");
}

static bool is_left(const Table *table, guint cell)
{
    return g_array_index(table->alignments, Alignment, cell % table->alignments->len) == ALIGN_LEFT;
}

static void print_csv_field(const char *text, bool is_text, FILE *to)
{
    const bool formula = is_text && *text && strchr("=+-@\t\r", *text);
    g_autofree char *field = g_strconcat(formula ? "'" : "", text, NULL);
    if (strpbrk(field, ",;\t\"\r\n"))
        csv_fwrite(to, field, strlen(field));
    else
        fputs(field, to);
}

void table_print_csv(const Table *table, FILE *to)
{
    const guint columns = table->alignments->len;
    g_assert(columns > 0);
    for (guint i = 0; i < table->cells->len; i++) {
        const char *text = g_array_index(table->cells, Cell, i).text;
        if (text)
            print_csv_field(text, i < columns || is_left(table, i), to);
        fputc((i + 1) % columns ? ',' : '\n', to);
    }
}

void table_write_latex(const Table *table, GString *to)
{
    const guint columns = table->alignments->len;
    g_assert(columns > 0);
    g_string_append(to, "\\begin{tabular}{");
    for (guint i = 0; i < columns; i++)
        g_string_append_c(to, is_left(table, i) ? 'l' : 'r');
    g_string_append(to, "}\n\\toprule\n");
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        if (cell->after_gap || i == columns)
            g_string_append(to, "\\midrule\n");
        if (cell->text)
            text_append_latex(to, cell->text, !is_left(table, i) && i >= columns);
        else
            g_string_append(to, "--");
        g_string_append(to, (i + 1) % columns ? " & " : " \\\\\n");
    }
    g_string_append(to, "\\bottomrule\n\\end{tabular}");
}

void table_write_html(const Table *table, GString *to)
{
    const guint columns = table->alignments->len;
    g_assert(columns > 0);
    g_string_append(to, "<table>\n");
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        const char *tag = i < columns ? "th" : "td";
        if (i % columns == 0)
            g_string_append(to, cell->after_gap ? "<tr class=\"gap\">" : "<tr>");
        g_string_append_printf(to, "<%s%s>", tag, is_left(table, i) ? " class=\"text\"" : "");
        text_append_markup(to, "%s", cell->text ? cell->text : "–");
        g_string_append_printf(to, "</%s>%s", tag, (i + 1) % columns ? "" : "</tr>\n");
    }
    g_string_append(to, "</table>\n");
}

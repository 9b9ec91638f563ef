#include "reports/table.h"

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
    int width_limit;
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

static int character_width(const char *character)
{
    const gunichar code = g_utf8_get_char(character);
    return g_unichar_iszerowidth(code) ? 0 : 1 + g_unichar_iswide(code);
}

static int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

static const char *shown_text(const Cell *cell)
{
    return cell->text ? cell->text : "-";
}

// Appends at most `room` columns of the text, and returns how many it took.
static int append_fitted(GString *line, const char *text, int room)
{
    const int width = text_width(text);
    const int cut_from = (room - 1) / 2, cut_to = width - room / 2;
    int at = 0, taken = 0;
    bool cut = false;
    for (; *text; at += character_width(text), text = g_utf8_next_char(text)) {
        const gunichar code = g_utf8_get_char(text);
        if (width <= room || at + character_width(text) <= cut_from || at >= cut_to) {
            g_string_append_unichar(line, g_unichar_iscntrl(code) ? '?' : code);
            taken += character_width(text);
        } else if (!cut) {
            g_string_append(line, "…");
            taken++;
            cut = true;
        }
    }
    return taken;
}

static int *column_widths(const Table *table)
{
    const guint columns = table->alignments->len;
    int *widths = g_new0(int, columns);
    for (guint i = 0; i < table->cells->len; i++) {
        const int width = text_width(shown_text(&g_array_index(table->cells, Cell, i)));
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    int room = table->width_limit;
    for (guint column = 1; column < columns; column++)
        room -= COLUMN_GAP + widths[column];
    widths[0] = MIN(widths[0], MAX(room, NARROWEST_CUT));
    return widths;
}

void table_print(const Table *table, FILE *to)
{
    const guint columns = table->alignments->len;
    g_autofree int *widths = column_widths(table);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        const guint column = i % columns;
        const int padding = widths[column] - append_fitted(g_string_truncate(text, 0),
                                                           shown_text(cell), widths[column]);
        const bool right = g_array_index(table->alignments, Alignment, column) == ALIGN_RIGHT;
        g_string_append_printf(line, "%s%*s%s%*s", cell->after_gap ? "\n" : "", right ? padding : 0,
                               "", text->str, (right ? 0 : padding) + COLUMN_GAP, "");
        if (column == columns - 1) {
            fprintf(to, "%s\n", g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
}

static void print_csv_field(const char *text, Alignment alignment, FILE *to)
{
    const bool formula = alignment == ALIGN_LEFT && *text && strchr("=+-@\t\r", *text);
    g_autofree char *field = g_strconcat(formula ? "'" : "", text, NULL);
    if (strpbrk(field, ",;\t\"\r\n"))
        csv_fwrite(to, field, strlen(field));
    else
        fputs(field, to);
}

void table_print_csv(const Table *table, FILE *to)
{
    const guint columns = table->alignments->len;
    for (guint i = 0; i < table->cells->len; i++) {
        const char *text = g_array_index(table->cells, Cell, i).text;
        if (text)
            print_csv_field(text, g_array_index(table->alignments, Alignment, i % columns), to);
        fputc((i + 1) % columns ? ',' : '\n', to);
    }
}

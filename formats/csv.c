#include "formats/csv.h"

#include "base/files.h"

#include <csv.h>
#include <math.h>

enum { HEADER_SEARCH_BYTES = 64 << 10, HEADER_SEARCH_ROWS = 10 };

typedef struct {
    int number;
    guint first, count; // in `cells`
} CsvRow;

typedef struct CsvStore {
    GStringChunk *strings;
    GPtrArray *cells;
    GArray *rows; // from the header on
    const char *const *known;
    char **keys; // of the titles
    int titles;  // in the header so far
    CsvRow next;
} Store;

// Drops a byte order mark, and ends every line with a line feed. Works in place.
static char *with_line_feeds(char *text)
{
    char *to = text;
    for (const char *from = text + (g_str_has_prefix(text, "\ufeff") ? 3 : 0); *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = *from == '\r' ? '\n' : *from;
    *to = '\0';
    return text;
}

static char *text_of(GBytes *file, Error *error)
{
    gsize size = 0, length = 0;
    const char *bytes = g_bytes_get_data(file, &size);
    const char *charset = size && (guchar)bytes[0] >= 0xfe ? "UTF-16" : "UTF-8";
    char *text = g_convert(size ? bytes : "", (gssize)size, "UTF-8", charset, NULL, &length, NULL);
    // iconv lets through NULs, and code points past the end of Unicode.
    if (!text || !g_utf8_validate_len(text, length, NULL)) {
        g_free(text);
        error_set(error, ERROR_FAILURE,
                  "not Unicode text; save it as \"CSV UTF-8\", or in Notepad as UTF-8");
        return NULL;
    }
    return with_line_feeds(text);
}

char *csv_start_as_text(GBytes *start)
{
    gsize size = 0;
    const char *rest = g_bytes_get_data(start, &size), *end = NULL;
    GString *text = g_string_new(NULL);
    while (size) {
        g_utf8_validate_len(rest, size, &end);
        g_string_append_len(text, rest, end - rest);
        const gsize passed = MIN((gsize)(end - rest) + 1, size);
        rest += passed;
        size -= passed;
    }
    return with_line_feeds(g_string_free(text, FALSE));
}

// Also of no-break spaces, which come with text pasted from a page. Works in place.
static char *trim(char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    char *end = text + strlen(text);
    while (end > text && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    *end = '\0';
    return text;
}

// Full-width letters and digits, as a Chinese keyboard types them, become plain ones.
static char *narrowed(const char *text)
{
    char *narrow = g_str_is_ascii(text) ? NULL : g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    return narrow ? narrow : g_strdup(text);
}

char *csv_key(const char *text)
{
    char *key = narrowed(text), *to = key;
    for (const char *from = key; *from; from++)
        if (g_ascii_isalnum(*from) || (guchar)*from >= 0x80)
            *to++ = g_ascii_tolower(*from);
    *to = '\0';
    return key;
}

static const char *cell_of(const Store *store, CsvRow row, int column)
{
    return column >= 0 && (guint)column < row.count ? store->cells->pdata[row.first + column] : "";
}

// How many titles the row has, if it could be the header; otherwise 0.
static int titles_in(const Store *store, CsvRow row)
{
    int filled = 0;
    bool known = false;
    for (guint column = 0; column < row.count; column++) {
        g_autofree char *key = csv_key(cell_of(store, row, (int)column));
        filled += *key != '\0';
        known |= g_strv_contains(store->known, key);
    }
    return known && filled > 1 ? filled : 0;
}

static bool holds_data(const Store *store, CsvRow row)
{
    const CsvRow header = g_array_index(store->rows, CsvRow, 0);
    bool filled = false, differs = false;
    for (int column = 0; column < (int)row.count; column++) {
        filled |= *cell_of(store, row, column) != '\0';
        differs |= !g_str_equal(cell_of(store, row, column), cell_of(store, header, column));
    }
    return filled && differs;
}

static void add_cell(void *bytes, size_t size, void *context)
{
    Store *store = context;
    // The search for the header may have cut a character in two.
    const char *end = bytes;
    g_utf8_validate_len(bytes, size, &end);
    char *text = g_string_chunk_insert_len(store->strings, size ? bytes : "", end - (char *)bytes);
    g_ptr_array_add(store->cells, trim(text));
    store->next.count++;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    Store *store = context;
    const CsvRow row = store->next;
    // A line such as "File, may.xlsx" above the table gives way to the fuller header below it.
    const int titles = store->rows->len < HEADER_SEARCH_ROWS ? titles_in(store, row) : 0;
    const bool is_header = titles > store->titles;
    if (is_header) {
        store->titles = titles;
        g_array_set_size(store->rows, 0);
    }
    if (is_header || (store->titles && holds_data(store, row)))
        g_array_append_val(store->rows, row);
    store->next = (CsvRow){.number = row.number + 1, .first = store->cells->len};
}

// False if a quote is never closed.
static bool parse(Store *store, const char *text, size_t size, char separator)
{
    struct csv_parser parser;
    g_ptr_array_set_size(store->cells, 0);
    g_array_set_size(store->rows, 0);
    store->titles = 0;
    store->next = (CsvRow){.number = 1};
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_parse(&parser, text, size, add_cell, end_row, store);
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const bool whole = csv_fini(&parser, add_cell, end_row, store) == 0;
    csv_free(&parser);
    return whole;
}

// The one that gives the widest header, or 0.
static char find_separator(Store *store, const char *text)
{
    char best = 0;
    guint widest = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        parse(store, text, strnlen(text, HEADER_SEARCH_BYTES), *separator);
        if (store->rows->len && g_array_index(store->rows, CsvRow, 0).count > widest) {
            widest = g_array_index(store->rows, CsvRow, 0).count;
            best = *separator;
        }
    }
    return best;
}

static void take_header(Csv *csv)
{
    const CsvRow header = g_array_index(csv->store->rows, CsvRow, 0);
    csv->titles = (const char **)csv->store->cells->pdata + header.first;
    csv->columns = (int)header.count;
    csv->store->keys = g_new0(char *, header.count + 1);
    for (int column = 0; column < csv->columns; column++)
        csv->store->keys[column] = csv_key(csv->titles[column]);
}

static bool read_rows(Csv *csv, const char *text, Error *error)
{
    Store *store = csv->store;
    const char separator = find_separator(store, text);
    if (!separator)
        return fail(error, "no header; start it with a row of column titles, one of them '%s'",
                    store->known[0]);
    if (!parse(store, text, strlen(text), separator))
        return fail(error, "row %d: a quotation mark is never closed", store->next.number);
    take_header(csv);
    csv->rows = (int)store->rows->len - 1;
    // Surplus cells mean that the others have slid, as when 0,5 is typed between commas.
    for (int row = 0; row < csv->rows; row++) {
        const CsvRow cells = g_array_index(store->rows, CsvRow, row + 1);
        for (int column = csv->columns; column < (int)cells.count; column++)
            if (*cell_of(store, cells, column))
                return fail(error,
                            "row %d has more cells than the header; put quotation marks "
                            "around any value that holds a '%c'",
                            cells.number, separator);
    }
    return true;
}

static Csv *csv_new(const char *const *known)
{
    Csv *csv = g_new0(Csv, 1);
    csv->store = g_new(Store, 1);
    *csv->store = (Store){.strings = g_string_chunk_new(1 << 16),
                          .cells = g_ptr_array_new(),
                          .rows = g_array_new(FALSE, FALSE, sizeof(CsvRow)),
                          .known = known};
    return csv;
}

Csv *csv_parse_table(GBytes *file, const char *const *known, Error *error)
{
    g_autofree char *text = text_of(file, error);
    g_autoptr(Csv) csv = csv_new(known);
    return text && read_rows(csv, text, error) ? g_steal_pointer(&csv) : NULL;
}

Csv *csv_read(const char *path, const char *const *known, Error *error)
{
    g_autoptr(GBytes) file = file_read(path, MAX_TABLE_BYTES, error);
    Csv *csv = file ? csv_parse_table(file, known, error) : NULL;
    if (file && !csv)
        error_prefix(error, path);
    return csv;
}

Csv *csv_parse_header(const char *text, const char *const *known)
{
    g_autoptr(Csv) csv = csv_new(known);
    const char separator = find_separator(csv->store, text);
    if (!separator)
        return NULL;
    parse(csv->store, text, strlen(text), separator);
    take_header(csv);
    return g_steal_pointer(&csv);
}

void csv_close(Csv *csv)
{
    g_string_chunk_free(csv->store->strings);
    g_ptr_array_unref(csv->store->cells);
    g_array_unref(csv->store->rows);
    g_strfreev(csv->store->keys);
    g_free(csv->store);
    g_free(csv);
}

const char *csv_cell(const Csv *csv, int row, int column)
{
    return cell_of(csv->store, g_array_index(csv->store->rows, CsvRow, row + 1), column);
}

int csv_row_number(const Csv *csv, int row)
{
    return g_array_index(csv->store->rows, CsvRow, row + 1).number;
}

int csv_column(const Csv *csv, const char *const *keys)
{
    for (; *keys; keys++)
        for (int column = 0; column < csv->columns; column++)
            if (g_str_equal(csv->store->keys[column], *keys))
                return column;
    return -1;
}

bool csv_number(const char *text, double *value, bool *percent)
{
    g_autofree char *copy = narrowed(text);
    char *end = NULL;
    *value = g_ascii_strtod(g_strdelimit(copy, ",", '.'), &end);
    const char *rest = g_strstrip(end);
    *percent = g_str_equal(rest, "%");
    return end != copy && isfinite(*value) && (*percent || !*rest);
}

GPtrArray *list_read(const char *path, Error *error)
{
    g_autoptr(GBytes) file = file_read(path, MAX_TABLE_BYTES, error);
    g_autofree char *text = file ? text_of(file, error) : NULL;
    if (file && !text)
        error_prefix(error, path);
    if (!text)
        return NULL;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        line = trim(line);
        if (line[strspn(line, ",;\t\" ")] && *line != '#')
            g_ptr_array_add(lines, g_strdup(line));
    }
    return lines;
}

char *list_first_cell(const char *line)
{
    line += strspn(line, ",;\t ");
    const bool quoted = *line == '"';
    return g_strstrip(g_strndup(line + quoted, strcspn(line + quoted, quoted ? "\"" : ",;\t")));
}

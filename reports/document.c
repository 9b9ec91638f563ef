#include "reports/document.h"

#include "base/output_folder.h"
#include "base/parallel.h"
#include "formats/text.h"

#include <string.h>

#define FIGURE_LIST ".cit-figures"

static void block_clear(void *element)
{
    Block *block = element;
    g_free(block->text);
    g_free(block->detail);
    g_clear_pointer(&block->table, table_free);
    g_clear_pointer(&block->figure, figure_free);
}

Document *document_new(const char *title, const char *scope)
{
    Document *document = g_new(Document, 1);
    *document = (Document){text_printable(title, G_MAXINT), text_printable(scope, G_MAXINT),
                           g_array_new(FALSE, FALSE, sizeof(Block))};
    g_array_set_clear_func(document->blocks, block_clear);
    return document;
}

void document_free(Document *document)
{
    g_free(document->title);
    g_free(document->scope);
    g_array_unref(document->blocks);
    g_free(document);
}

static Block *add(Document *document, BlockKind kind, const char *text)
{
    const Block block = {kind, .text = kind == BLOCK_MARKUP ? g_strdup(text)
                                                            : text_printable(text, G_MAXINT)};
    g_array_append_val(document->blocks, block);
    return &g_array_index(document->blocks, Block, document->blocks->len - 1);
}

G_GNUC_PRINTF(3, 0)
static void add_formatted(Document *document, BlockKind kind, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    add(document, kind, text);
}

void document_section(Document *document, const char *title)
{
    add(document, BLOCK_SECTION, title);
}

void document_text(Document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(document, BLOCK_TEXT, format, arguments);
    va_end(arguments);
}

void document_note(Document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(document, BLOCK_NOTE, format, arguments);
    va_end(arguments);
}

G_GNUC_PRINTF(2, 0)
static void detail_last(Document *document, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_array_index(document->blocks, Block, document->blocks->len - 1).detail =
        text_printable(text, G_MAXINT);
}

void document_advice(Document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    detail_last(document, format, arguments);
    va_end(arguments);
}

void document_legend(Document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    detail_last(document, format, arguments);
    va_end(arguments);
}

char *block_advised(const Block *block)
{
    return g_strjoin(" ", block->text, block->detail, NULL);
}

void document_headline(Document *document, const char *label, double fraction, const char *detail)
{
    Block *block = add(document, BLOCK_HEADLINE, label);
    block->fraction = fraction;
    block->detail = text_printable(detail, G_MAXINT);
}

Table *document_table(Document *document, const char *caption)
{
    Table *table = add(document, BLOCK_TABLE, caption)->table = table_new();
    table_limit_width(table, LINE_WIDTH);
    return table;
}

static bool has_figure(const Document *document, const char *name)
{
    for (guint i = 0; i < document->blocks->len; i++) {
        const Block *block = &g_array_index(document->blocks, Block, i);
        if (block->kind == BLOCK_FIGURE && g_str_equal(block->detail, name))
            return true;
    }
    return false;
}

void document_figure(Document *document, const char *name, const char *caption, Figure *figure)
{
    enum { LONGEST_NAME = 60 };
    g_autofree char *plain = g_ascii_strdown(name, (gssize)MIN(strlen(name), LONGEST_NAME));
    char *unique = g_strdup(g_strcanon(plain, G_CSET_a_2_z G_CSET_DIGITS, '-'));
    for (int number = 2; has_figure(document, unique); number++) {
        g_free(unique);
        unique = g_strdup_printf("%s-%d", plain, number);
    }
    Block *block = add(document, BLOCK_FIGURE, caption);
    block->detail = unique;
    block->figure = figure;
}

void document_markup(Document *document, const char *markup)
{
    add(document, BLOCK_MARKUP, markup);
}

static void print_wrapped(const char *text, FILE *to)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = 0;
    for (int i = 0; words[i]; i++) {
        const int width = text_width(words[i]);
        const bool wraps = column + 1 + width > LINE_WIDTH;
        fprintf(to, "%s%s", i == 0 ? "" : wraps ? "\n" : " ", words[i]);
        column = i == 0 || wraps ? width : column + 1 + width;
    }
    fputc('\n', to);
}

void document_print(const Document *document, FILE *to)
{
    BlockKind last = BLOCK_TEXT;
    for (guint i = 0; i < document->blocks->len; i++) {
        const Block *block = &g_array_index(document->blocks, Block, i);
        if (block->kind == BLOCK_SECTION || block->kind >= BLOCK_HEADLINE)
            continue;
        if (block->table || block->kind != last)
            fputc('\n', to);
        g_autofree char *text = block->table ? g_strdup(block->text) : block_advised(block);
        print_wrapped(text, to);
        if (block->table)
            table_print(block->table, to);
        last = block->kind;
    }
}

void document_print_paragraphs(const Document *document, bool latex, FILE *to)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < document->blocks->len; i++) {
        const Block *block = &g_array_index(document->blocks, Block, i);
        if (block->kind != BLOCK_TEXT)
            continue;
        g_string_append(text, text->len ? "\n\n" : "");
        if (latex)
            text_append_latex(text, block->text, false);
        else
            g_string_append(text, block->text);
    }
    fprintf(to, "%s\n", text->str);
}

// File number i is figure i / FIGURE_FORMATS.
typedef struct {
    OutputFolder *folder;
    GPtrArray *figures, *names;
} FigureFiles;

static bool write_figure(void *context, int index, Error *error)
{
    const FigureFiles *files = context;
    const char *name = files->names->pdata[index];
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!figure_write(files->figures->pdata[index / FIGURE_FORMATS], index % FIGURE_FORMATS, bytes))
        return fail(error, "%s: too large to draw; choose fewer rows", name);
    return output_folder_write(files->folder, name, bytes->str, bytes->len, error);
}

bool document_write_figures(const Document *document, const char *folder, Error *error)
{
    g_autoptr(GPtrArray) figures = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < document->blocks->len; i++) {
        const Block *block = &g_array_index(document->blocks, Block, i);
        if (!block->figure)
            continue;
        g_ptr_array_add(figures, block->figure);
        for (FigureFormat format = 0; format < FIGURE_FORMATS; format++)
            g_ptr_array_add(names,
                            g_strconcat(block->detail, ".", FIGURE_EXTENSIONS[format], NULL));
    }
    g_autoptr(OutputFolder) output = output_folder_open(folder, FIGURE_LIST, names, error);
    return output && parallel_run(write_figure, &(FigureFiles){output, figures, names},
                                  (int)names->len, "Drawing", NULL, error);
}

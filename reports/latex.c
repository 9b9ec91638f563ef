// A document's tables, for a paper.
#include "formats/text.h"
#include "reports/document.h"

#include <string.h>

static void append_slug(GString *label, const char *text)
{
    for (; *text && *text != '('; text++) {
        if (g_ascii_isalnum(*text))
            g_string_append_c(label, g_ascii_tolower(*text));
        else if (!strchr(":-", label->str[label->len - 1]))
            g_string_append_c(label, '-');
    }
    if (label->str[label->len - 1] == '-')
        g_string_truncate(label, label->len - 1);
}

// Adds it to the labels that are `taken`, which own it.
static const char *label_for(const Document *document, const Block *table, GHashTable *taken)
{
    GString *label = g_string_new("tab:");
    append_slug(label, document->title);
    append_slug(g_string_append_c(label, ':'), table->text);
    const size_t plain = label->len;
    for (int number = 2; g_hash_table_contains(taken, label->str); number++)
        g_string_append_printf(g_string_truncate(label, plain), "-%d", number);
    char *text = g_string_free(label, FALSE);
    g_hash_table_add(taken, text);
    return text;
}

static void write_table(const Document *document, guint at, GHashTable *labels, GString *to)
{
    const Block *blocks = (const Block *)document->blocks->data, *table = &blocks[at];
    g_autofree char *heading = g_strdup_printf("%s. %s.", table->text, document->scope);
    g_autofree char *caption = g_strjoin(" ", heading, table->detail, NULL);
    g_string_append(to, "\n\\begin{table}[htbp]\n\\centering\n\\caption{");
    text_append_latex(to, caption, false);
    g_string_append_printf(to, "}\n\\label{%s}\n", label_for(document, table, labels));
    g_string_append(to,
                    "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n");
    table_write_latex(table->table, to);
    g_string_append(to, "}\n\\par\\smallskip\\footnotesize\\raggedright\n");
    while (++at < document->blocks->len && blocks[at].kind == BLOCK_NOTE) {
        text_append_latex(to, blocks[at].text, false);
        g_string_append_c(to, '\n');
    }
    g_string_append(to, "\\end{table}\n");
}

void document_print_latex(const Document *document, FILE *to)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) latex = g_string_new("% Needs \\usepackage{booktabs,graphicx}.\n");
    for (guint i = 0; i < document->blocks->len; i++) {
        const Block *block = &g_array_index(document->blocks, Block, i);
        if (block->kind == BLOCK_TEXT)
            g_string_append_printf(latex, "%% %s\n", block->text);
        else if (block->kind == BLOCK_TABLE)
            write_table(document, i, labels, latex);
    }
    fputs(latex->str, to);
}

// Results, built once and then written for a terminal, as LaTeX, as a web page or as figure files.
// Text may be any bytes, and stays text in every form.
#pragma once

#include "base/error.h"
#include "formats/table.h"
#include "reports/figure.h"

enum { LINE_WIDTH = 100 }; // of the terminal

typedef enum {
    BLOCK_SECTION,
    BLOCK_TEXT,
    BLOCK_TABLE,
    BLOCK_NOTE,     // explains the table before it
    BLOCK_HEADLINE, // this and those below are left out of the terminal and LaTeX
    BLOCK_FIGURE,
    BLOCK_MARKUP,
} BlockKind;

typedef struct {
    BlockKind kind;
    char *text; // or a caption
    // Of a headline; a figure's file name, without its extension; the rest of a table's caption in
    // LaTeX; or the advice that follows a text or note, but not in LaTeX.
    char *detail;
    double fraction; // of a headline
    Table *table;
    Figure *figure;
} Block;

typedef struct {
    char *title;
    char *scope; // what was scored and by whose rules, which every table repeats
    GArray *blocks;
} Document;

Document *document_new(const char *title, const char *scope);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

void document_section(Document *document, const char *title);
void document_text(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
void document_note(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
// What the user can do about the last text or note. A paper has no use for it.
void document_advice(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
void document_headline(Document *document, const char *label, double fraction, const char *detail);
// An empty table for the caller to fill, which the document owns.
Table *document_table(Document *document, const char *caption);
// What the last table must add to its caption to stand alone in a paper.
void document_legend(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Takes the figure. Its file name is made from `name`.
void document_figure(Document *document, const char *name, const char *caption, Figure *figure);
// HTML, in which the caller has escaped users' text.
void document_markup(Document *document, const char *markup);

// A text or note with its advice. The caller frees it.
char *block_advised(const Block *block);

void document_print(const Document *document, FILE *to);
// Each table has a label, from the document's title and its own caption up to any bracket.
void document_print_latex(const Document *document, FILE *to);

// Only its texts, each as a paragraph on one line, for pasting.
void document_print_paragraphs(const Document *document, bool latex, FILE *to);

// Each figure in every format. Replaces the figures that cit wrote there, and nothing else.
bool document_write_figures(const Document *document, const char *folder, Error *error);

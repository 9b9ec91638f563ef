#include "reports/page.h"

#include "base/embed.h"
#include "base/files.h"
#include "formats/text.h"

#include <math.h>

// How every page starts, by which cit knows its own.
#define PAGE_START                                                                                 \
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"                      \
    "<meta name=\"generator\" content=\"cit\">\n"

EMBED(page_style, "reports/page.css")

bool page_check_path(const char *path, Error *error)
{
    return file_check_own(path, PAGE_START, "--html", "report.html", error);
}

// The class of the element that holds a run of such blocks, or NULL.
static const char *wrapper_of(BlockKind kind)
{
    return kind == BLOCK_HEADLINE ? "headlines"
           : kind == BLOCK_FIGURE ? "figures"
           : kind == BLOCK_NOTE   ? "notes"
                                  : NULL;
}

static void write_block(const Document *document, guint at, GString *page)
{
    const Block *block = &g_array_index(document->blocks, Block, at);
    switch (block->kind) {
    case BLOCK_SECTION:
        text_append_markup(page, "</section>\n<section id=\"part-%u\">\n<h2>%s</h2>\n", at,
                           block->text);
        break;
    case BLOCK_TEXT:
    case BLOCK_NOTE: {
        g_autofree char *text = block_advised(block);
        text_append_markup(page, "<p>%s</p>\n", text);
        break;
    }
    case BLOCK_HEADLINE:
        text_append_markup(page, "<div><span>%s</span>", block->text);
        if (isnan(block->fraction))
            g_string_append(page, "<strong>–</strong>");
        else
            g_string_append_printf(page, "<strong>%.1f</strong>", 100 * block->fraction);
        text_append_markup(page, "<small>%s</small></div>\n", block->detail);
        break;
    case BLOCK_TABLE:
        text_append_markup(
            page, "<figure class=\"table\"><figcaption>%s <small>%s</small></figcaption>\n",
            block->text, document->scope);
        table_write_html(block->table, page);
        g_string_append(page, "</figure>\n");
        break;
    case BLOCK_FIGURE:
        text_append_markup(page, "<figure><figcaption>%s</figcaption>\n", block->text);
        figure_write(block->figure, FIGURE_SVG, page);
        g_string_append(page, "</figure>\n");
        break;
    case BLOCK_MARKUP:
        g_string_append(page, block->text);
    }
}

static void write_top(const Document *document, GString *page)
{
    text_append_markup(page,
                       PAGE_START
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<title>%s</title>\n<style>\n",
                       document->title);
    g_autoptr(GBytes) style = page_style();
    g_string_append_len(page, g_bytes_get_data(style, NULL), (gssize)g_bytes_get_size(style));
    text_append_markup(page,
                       "</style>\n</head>\n<body>\n<header>\n<h1><small>Fruit detection "
                       "report</small> %s</h1>\n<nav>",
                       document->title);
    for (guint i = 0; i < document->blocks->len; i++) {
        const Block *block = &g_array_index(document->blocks, Block, i);
        if (block->kind == BLOCK_SECTION)
            text_append_markup(page, "<a href=\"#part-%u\">%s</a>\n", i, block->text);
    }
    g_string_append(page, "</nav>\n</header>\n<main>\n<section class=\"summary\">\n");
}

bool page_write(const Document *document, const char *path, Error *error)
{
    g_autoptr(GString) page = g_string_new(NULL);
    write_top(document, page);
    const Block *blocks = (const Block *)document->blocks->data;
    for (guint i = 0; i < document->blocks->len; i++) {
        const char *wrapper = wrapper_of(blocks[i].kind);
        if (wrapper && (i == 0 || blocks[i - 1].kind != blocks[i].kind))
            g_string_append_printf(page, "<div class=\"%s\">\n", wrapper);
        write_block(document, i, page);
        if (wrapper && (i + 1 == document->blocks->len || blocks[i + 1].kind != blocks[i].kind))
            g_string_append(page, "</div>\n");
    }
    g_string_append(page, "</section>\n</main>\n</body>\n</html>\n");
    g_autofree char *folder = g_path_get_dirname(path);
    return page_check_path(path, error) && folder_make(folder, error) &&
           file_write(path, page->str, page->len, error);
}

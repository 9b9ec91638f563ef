#include "annotate/review/page_files.h"

#include "base/embed.h"

#define SCRIPT "text/javascript; charset=utf-8"

#define PAGE_FILES(EACH)                                                                           \
    EACH(index, html, "text/html; charset=utf-8")                                                  \
    EACH(icon, svg, "image/svg+xml")                                                               \
    EACH(style, css, "text/css; charset=utf-8")                                                    \
    EACH(api, js, SCRIPT)                                                                          \
    EACH(boxes, js, SCRIPT)                                                                        \
    EACH(claims, js, SCRIPT)                                                                       \
    EACH(dom, js, SCRIPT)                                                                          \
    EACH(editor, js, SCRIPT)                                                                       \
    EACH(filters, js, SCRIPT)                                                                      \
    EACH(gallery, js, SCRIPT)                                                                      \
    EACH(geometry, js, SCRIPT)                                                                     \
    EACH(keys, js, SCRIPT)                                                                         \
    EACH(main, js, SCRIPT)                                                                         \
    EACH(merge, js, SCRIPT)                                                                        \
    EACH(mistakes, js, SCRIPT)                                                                     \
    EACH(offers, js, SCRIPT)                                                                       \
    EACH(paint, js, SCRIPT)                                                                        \
    EACH(panel, js, SCRIPT)                                                                        \
    EACH(pictures, js, SCRIPT)                                                                     \
    EACH(session, js, SCRIPT)                                                                      \
    EACH(stage, js, SCRIPT)                                                                        \
    EACH(sweep, js, SCRIPT)

#define EMBEDDED(stem, ending, type)                                                               \
    EMBED(stem##_##ending, "annotate/review/page/" #stem "." #ending)
#define ROW(stem, ending, type) {#stem "." #ending, type, stem##_##ending},

PAGE_FILES(EMBEDDED)

GBytes *review_page_file(const char *name, const char **type)
{
    static const struct {
        const char *name, *type;
        GBytes *(*bytes)(void);
    } files[] = {PAGE_FILES(ROW)};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (g_str_equal(name, files[i].name)) {
            *type = files[i].type;
            return files[i].bytes();
        }
    return NULL;
}

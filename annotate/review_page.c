#include "annotate/review_page.h"

#include "base/embed.h"

EMBED(index_html, "annotate/review/index.html")
EMBED(icon_svg, "annotate/review/icon.svg")
EMBED(style_css, "annotate/review/style.css")
EMBED(api_js, "annotate/review/api.js")
EMBED(boxes_js, "annotate/review/boxes.js")
EMBED(dom_js, "annotate/review/dom.js")
EMBED(editor_js, "annotate/review/editor.js")
EMBED(filters_js, "annotate/review/filters.js")
EMBED(gallery_js, "annotate/review/gallery.js")
EMBED(keys_js, "annotate/review/keys.js")
EMBED(main_js, "annotate/review/main.js")
EMBED(paint_js, "annotate/review/paint.js")
EMBED(panel_js, "annotate/review/panel.js")
EMBED(pictures_js, "annotate/review/pictures.js")
EMBED(session_js, "annotate/review/session.js")
EMBED(stage_js, "annotate/review/stage.js")

GBytes *review_page_file(const char *name, const char **type)
{
    static const char script[] = "text/javascript; charset=utf-8";
    static const struct {
        const char *name, *type;
        GBytes *(*bytes)(void);
    } files[] = {
        {"index.html", "text/html; charset=utf-8", index_html},
        {"icon.svg", "image/svg+xml", icon_svg},
        {"style.css", "text/css; charset=utf-8", style_css},
        {"api.js", script, api_js},
        {"boxes.js", script, boxes_js},
        {"dom.js", script, dom_js},
        {"editor.js", script, editor_js},
        {"filters.js", script, filters_js},
        {"gallery.js", script, gallery_js},
        {"keys.js", script, keys_js},
        {"main.js", script, main_js},
        {"paint.js", script, paint_js},
        {"panel.js", script, panel_js},
        {"pictures.js", script, pictures_js},
        {"session.js", script, session_js},
        {"stage.js", script, stage_js},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (g_str_equal(name, files[i].name)) {
            *type = files[i].type;
            return files[i].bytes();
        }
    return NULL;
}

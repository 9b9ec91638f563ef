#include "ingest/label_format.h"

#include "formats/csv.h"

const char *const LABEL_FORMAT_NAMES[] = {"voc", "yolo", "coco", "labelme", "cvat", "csv"};

// Some writers of VOC have the same root, but <object>s in it.
static bool is_cvat(const char *text)
{
    return strstr(text, "<annotations") && !strstr(text, "<object") &&
           g_regex_match_simple("<(version>|meta>|image\\s|track\\s)", text, 0, 0);
}

// With its keys sorted, the embedded photo comes before the shapes, and fills the text.
static bool is_labelme(const char *text)
{
    return g_regex_match_simple(
        "\\A\\s*{.*?\"(shapes\"\\s*:\\s*\\[|imageData\"\\s*:\\s*\"[^\"]*\\z)", text, G_REGEX_DOTALL,
        0);
}

LabelFormat label_format_of(FileKind kind, GBytes *start)
{
    if (kind == FILE_YOLO || kind == FILE_CSV)
        return kind == FILE_YOLO ? LABELS_YOLO : LABELS_CSV;
    g_autoptr(GBytes) part =
        start ? g_bytes_new_from_bytes(start, 0, MIN(g_bytes_get_size(start), LABEL_START_BYTES))
              : g_bytes_new(NULL, 0);
    g_autofree char *text = csv_start_as_text(part);
    if (kind == FILE_XML)
        return is_cvat(text) ? LABELS_CVAT : LABELS_VOC;
    return is_labelme(text) ? LABELS_LABELME : LABELS_COCO;
}

#include "formats/label_values.h"

#include "base/paths.h"
#include "formats/class_name.h"

#include <math.h>
#include <string.h>

enum { MAX_REMARKS = 20 };

const char *const LABEL_FRACTION_NAMES[] = {"occlusion", "overlap", "behind"};
const char *const CORNER_NAMES[] = {"xmin", "ymin", "xmax", "ymax"};

Labels *labels_new(void)
{
    Labels *labels = g_new0(Labels, 1);
    labels->boxes = g_array_new(FALSE, FALSE, sizeof(LabelBox));
    labels->remarks = g_ptr_array_new_with_free_func(g_free);
    return labels;
}

Labels *labels_copy(const Labels *labels)
{
    Labels *copy = g_memdup2(labels, sizeof *labels);
    copy->boxes = g_array_new(FALSE, FALSE, sizeof(LabelBox));
    g_array_append_vals(copy->boxes, labels->boxes->data, labels->boxes->len);
    copy->folder = g_strdup(labels->folder);
    copy->file_name = g_strdup(labels->file_name);
    copy->remarks = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < labels->remarks->len; i++)
        g_ptr_array_add(copy->remarks, g_strdup(labels->remarks->pdata[i]));
    return copy;
}

void labels_free(Labels *labels)
{
    if (!labels)
        return;
    g_array_unref(labels->boxes);
    g_ptr_array_unref(labels->remarks);
    g_free(labels->folder);
    g_free(labels->file_name);
    g_free(labels);
}

void labels_remark(Labels *labels, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *remark = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (labels->remarks->len < MAX_REMARKS &&
        !g_ptr_array_find_with_equal_func(labels->remarks, remark, g_str_equal, NULL))
        g_ptr_array_add(labels->remarks, g_steal_pointer(&remark));
}

// Some converters give every box a score of 1.
bool labels_are_detections(const Labels *labels)
{
    bool any_unsure = labels->all_detected;
    for (guint i = 0; i < labels->boxes->len; i++) {
        const double score = g_array_index(labels->boxes, LabelBox, i).score;
        if (!(score > 0 && score <= 1))
            return false;
        any_unsure |= score < 1;
    }
    return any_unsure;
}

bool labels_add(Labels *labels, const LabelBox *box, Error *error)
{
    if (labels->boxes->len == MAX_BOXES)
        return fail(error, "over the limit of %d boxes on one photo; cut the photo into tiles",
                    MAX_BOXES);
    const int place = (int)labels->boxes->len;
    g_array_append_vals(labels->boxes, box, 1);
    g_array_index(labels->boxes, LabelBox, place).place = place;
    return true;
}

double label_number(const char *text)
{
    char number[64];
    if (g_strlcpy(number, text + strspn(text, " \t\r\n"), sizeof number) >= sizeof number &&
        !g_ascii_isspace(number[sizeof number - 2]))
        return NAN;
    g_strchomp(number);
    if (number[strspn(number, "0123456789+-.,eE")])
        return NAN;
    char *comma = strchr(number, ',');
    if (comma) {
        const bool thousands = strlen(comma + 1) == 3 && number[number[0] == '-'] != '0';
        if (thousands)
            return NAN;
        *comma = '.';
    }
    char *end = NULL;
    const double value = g_ascii_strtod(number, &end);
    return end != number && !*end && isfinite(value) ? value : NAN;
}

// 1 for yes, 0 for no and -1 for anything else.
static int flag_in(const char *text)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "0.0", "1.0"};
    char word[8];
    g_strlcpy(word, text + strspn(text, " \t\r\n"), sizeof word);
    g_strchomp(word);
    for (int i = 0; i < (int)G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return i % 2;
    return -1;
}

LabelBox label_box_blank(void)
{
    return (LabelBox){.box = {NAN, NAN, NAN, NAN}, .occluded = -1, .fractions = {NAN, NAN, NAN}};
}

static double fraction_in(const char *text)
{
    g_autofree char *number = g_strstrip(g_strdup(text));
    const bool percent = g_str_has_suffix(number, "%");
    number[strlen(number) - percent] = '\0';
    const double fraction = label_number(number) / (percent ? 100 : 1);
    return fraction >= 0 && fraction <= 1 ? fraction : NAN;
}

static bool makes_difficult(const char *attribute)
{
    return g_ascii_strcasecmp(attribute, "difficult") == 0 || g_str_equal(attribute, "iscrowd") ||
           g_str_equal(attribute, "ignore");
}

bool label_box_knows(const char *attribute)
{
    for (int i = 0; i < LABEL_FRACTIONS; i++)
        if (g_ascii_strcasecmp(attribute, LABEL_FRACTION_NAMES[i]) == 0)
            return true;
    return makes_difficult(attribute) || g_ascii_strcasecmp(attribute, "occluded") == 0;
}

int label_group(double number)
{
    return fabs(number) < G_MAXINT ? (int)number : 0;
}

void label_box_set(LabelBox *box, const char *attribute, const char *value, Labels *labels)
{
    if (!value[strspn(value, " \t\r\n")])
        return;
    if (g_ascii_strcasecmp(attribute, "score") == 0 ||
        g_ascii_strcasecmp(attribute, "confidence") == 0)
        box->score = label_number(value);
    const bool occluded = g_ascii_strcasecmp(attribute, "occluded") == 0;
    if (occluded || makes_difficult(attribute)) {
        const int flag = flag_in(value);
        if (flag < 0)
            labels_remark(labels, "%s '%.20s' was ignored; write 0 or 1", attribute, value);
        else if (occluded)
            box->occluded = flag;
        else
            box->difficult |= flag;
    }
    for (int i = 0; i < LABEL_FRACTIONS; i++)
        if (g_ascii_strcasecmp(attribute, LABEL_FRACTION_NAMES[i]) == 0) {
            box->fractions[i] = fraction_in(value);
            if (isnan(box->fractions[i]))
                labels_remark(labels, "%s '%.20s' was ignored; write a fraction, as 0.7 or 70%%",
                              attribute, value);
        }
}

const char *label_class_name(const char *text, Error *error)
{
    // Nearly every box has the class of one just before it, and tidying is slow.
    static _Thread_local const char *recent[4];
    for (size_t i = 0; i < G_N_ELEMENTS(recent); i++)
        if (recent[i] && g_str_equal(recent[i], text))
            return recent[i];
    g_autofree char *tidy = class_name_tidy(text);
    if (!*tidy || strlen(tidy) > MAX_CLASS_NAME_BYTES) {
        error_set(error, ERROR_FAILURE, "a class name is %s; name the class and save again",
                  *tidy ? "too long" : "empty");
        return NULL;
    }
    memmove(recent + 1, recent, sizeof recent - sizeof *recent);
    return recent[0] = g_intern_string(tidy);
}

ListedImage *listed_image_new(void)
{
    return g_memdup2(&(ListedImage){.labels = labels_new()}, sizeof(ListedImage));
}

void listed_image_free(void *image)
{
    ListedImage *listed = image;
    g_free(listed->path);
    labels_free(listed->labels);
    g_free(listed->fault);
    g_free(listed);
}

void listed_image_name(ListedImage *image, const char *path, double width, double height)
{
    image->path = g_strdelimit(g_strdup(path), "\\", '/');
    if (!image->labels)
        return;
    image->labels->width = fmax(width, 0);
    image->labels->height = fmax(height, 0);
    image->labels->file_name = g_strdup(path_name(image->path));
}

void listed_image_distrust(ListedImage *image, const Error *cause)
{
    g_clear_pointer(&image->labels, labels_free);
    image->fault = g_strdup(cause->message);
}

void listed_images_settle_detections(const GPtrArray *images)
{
    bool any_boxes = false;
    for (guint i = 0; i < images->len; i++) {
        const Labels *labels = ((const ListedImage *)images->pdata[i])->labels;
        if (!labels || !labels->boxes->len)
            continue;
        if (!labels_are_detections(labels))
            return;
        any_boxes = true;
    }
    for (guint i = 0; any_boxes && i < images->len; i++) {
        Labels *labels = ((const ListedImage *)images->pdata[i])->labels;
        if (labels)
            labels->all_detected = !labels->boxes->len;
    }
}

const char *label_text(GBytes *file, size_t *size)
{
    const char *text = g_bytes_get_data(file, size);
    const size_t mark = *size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    *size -= mark;
    return text ? text + mark : "";
}

char *label_string(GBytes *file, Error *error)
{
    size_t size = 0;
    const char *text = label_text(file, &size);
    if (g_utf8_validate_len(text, size, NULL))
        return g_strndup(text, size);
    error_set(error, ERROR_FAILURE, "not UTF-8 text; save it as UTF-8");
    return NULL;
}

char *label_next_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    *end = '\0';
    return g_strstrip(line);
}

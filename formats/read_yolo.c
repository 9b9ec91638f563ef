// YOLO's text labels: a line for each box, outline, turned box or pose.
#include "formats/label_values.h"

#include "base/words.h"
#include "formats/shapes.h"

#include <math.h>
#include <string.h>

enum { BOX_FIELDS = 5 }; // the class, the centre and the size

static bool split_numbers(char *line, GArray *numbers, Error *error)
{
    // A comma separates fields unless spaces do: then it is a decimal comma.
    const bool commas = !strpbrk(line, " \t;") || strstr(line, ", ");
    const char *separators = commas ? ", \t" : " \t;";
    char *rest = NULL;
    g_array_set_size(numbers, 0);
    for (char *field = strtok_r(line, separators, &rest); field;
         field = strtok_r(NULL, separators, &rest)) {
        const double number = label_number(field);
        if (isnan(number))
            return fail(error, "'%.30s' is not a number; a line is CLASS X Y WIDTH HEIGHT", field);
        g_array_append_val(numbers, number);
    }
    return true;
}

static const char *class_of(double number, const GPtrArray *names, Error *error)
{
    if (number < 0 || number >= MAX_CLASS_NUMBERS || number != floor(number)) {
        error_set(error, ERROR_FAILURE, "%g is not a class number; a line starts with one", number);
        return NULL;
    }
    if (!names) {
        char digits[16];
        g_snprintf(digits, sizeof digits, "%d", (int)number);
        return label_class_name(digits, error);
    }
    const char *name = number < names->len ? names->pdata[(int)number] : NULL;
    if (!name)
        error_set(error, ERROR_FAILURE,
                  "class %g is not in the list of class names, which counts from 0; add it there",
                  number);
    return name;
}

static Box box_in(const double *field)
{
    return box_around_centre(field[1], field[2], field[3] / 2, field[4] / 2);
}

// Whether every third number after the box is a keypoint's visibility: 0, 1 or 2.
static bool has_visibilities(const double *field, guint count)
{
    for (guint i = BOX_FIELDS + 2; i < count; i += 3)
        if (field[i] != 0 && field[i] != 1 && field[i] != 2)
            return false;
    return (count - BOX_FIELDS) % 3 == 0;
}

// A pose has as many numbers as some outline. But its keypoints lie at its box, and its size, taken
// for a corner, would be a spike far from all the others.
static bool fits_a_pose(const double *field, guint count, guint step)
{
    double extent = 0;
    for (guint i = BOX_FIELDS; i + step <= count; i += step) {
        if (step == 3 && field[i + 2] == 2)
            return true; // no coordinate is 2
        if (field[i] == 0 && field[i + 1] == 0)
            continue; // not labelled
        const double across = fabs(field[i] - field[1]), down = fabs(field[i + 1] - field[2]);
        if (across > field[3] || down > field[4])
            return false;
        extent = fmax(extent, hypot(across, down));
    }
    return hypot(field[3] - field[1], field[4] - field[2]) > 3 * extent;
}

// A keypoint's third number is a visibility or, from a detector, a confidence.
static bool is_plainly_a_pose(const double *field, guint count)
{
    if (count % 2 == 0)
        return has_visibilities(field, count);
    return fits_a_pose(field, count, 2) ||
           ((count - BOX_FIELDS) % 3 == 0 && fits_a_pose(field, count, 3));
}

int yolo_keypoint_numbers_shown(const char *text)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree char *lines = g_strdup(text);
    guint length = 0;
    bool shown = false;
    for (char *rest = lines, *line; (line = label_next_line(&rest));) {
        if (!split_numbers(line, numbers, &(Error){0}) || numbers->len < BOX_FIELDS + 2)
            continue;
        if (length && numbers->len != length)
            return 0;
        length = numbers->len;
        shown |= is_plainly_a_pose((const double *)numbers->data, length);
    }
    if (!length)
        return -1;
    return shown ? (int)length - BOX_FIELDS : 0;
}

static bool add_box(Labels *labels, const GArray *numbers, const GPtrArray *names,
                    int keypoint_numbers, Error *error)
{
    const double *field = (const double *)numbers->data;
    LabelBox box = label_box_blank();
    if (numbers->len == BOX_FIELDS || (int)numbers->len == BOX_FIELDS + keypoint_numbers)
        box.box = box_in(field);
    else if (keypoint_numbers && numbers->len > BOX_FIELDS + 1)
        return fail(error, "%s, but a line of this pose set has %d; correct it, or kpt_shape",
                    counted(numbers->len, "number"), BOX_FIELDS + keypoint_numbers);
    else if (numbers->len >= 7 && numbers->len % 2)
        box.box = box_around_points(field + 1, numbers->len / 2); // an outline, or a turned box
    else if (numbers->len == 6)
        return fail(error, "a sixth number is a detector's confidence, so these are not a "
                           "person's labels; check the boxes and drop that column");
    else
        return fail(error, "%s; a line is CLASS X Y WIDTH HEIGHT", counted(numbers->len, "number"));
    box.class_name = class_of(field[0], names, error);
    box.class_number = box.class_name ? class_of(field[0], NULL, error) : NULL;
    return box.class_name && labels_add(labels, &box, error);
}

// Notes and captions share the extension. No line of theirs starts with a number and goes on so.
static bool is_prose(const char *text)
{
    return text[strspn(text, " \t\r\n")] &&
           !g_regex_match_simple("^\\S+([ \t,;]+[-+.0-9][-+.,0-9eE]*){2}|^\\s*[0-9][0-9. \t]*$",
                                 text, G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0);
}

Labels *read_yolo(GBytes *file, const GPtrArray *names, int keypoint_numbers, Error *error)
{
    g_autofree char *text = label_string(file, error);
    if (!text)
        return NULL;
    g_autofree char *lines = g_strdup(text);
    g_autoptr(Labels) labels = labels_new();
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    labels->fractions = true;
    char *rest = lines;
    int line_number = 1;
    bool settled = keypoint_numbers > 0;
    for (char *line; (line = label_next_line(&rest)); line_number++) {
        if (*line == '#')
            continue;
        const bool numeric = split_numbers(line, numbers, error);
        if (!settled && numbers->len > BOX_FIELDS) {
            const int shown = yolo_keypoint_numbers_shown(text);
            keypoint_numbers = MAX(shown, 0);
            settled = true;
        }
        if (numeric && (!numbers->len || add_box(labels, numbers, names, keypoint_numbers, error)))
            continue;
        labels->foreign = labels->boxes->len == 0 && is_prose(text);
        if (labels->foreign)
            break;
        g_autofree char *where = g_strdup_printf("line %d", line_number);
        error_prefix(error, where);
        return NULL;
    }
    if (!names && labels->boxes->len)
        labels_remark(labels, "its classes have only numbers; put a classes.txt beside it, or "
                              "use `cit-ingest --rename-class 0=NAME`");
    return g_steal_pointer(&labels);
}

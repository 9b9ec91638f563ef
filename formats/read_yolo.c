// YOLO's text labels, a line for each box, and the lists that name their class numbers.
#include "formats/label_values.h"

#include "base/words.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

enum { MAX_CLASSES = 100000, MAX_YAML_DEPTH = 32 };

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
    if (number < 0 || number >= MAX_CLASSES || number != floor(number)) {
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

static Box box_around(const double *points, guint count)
{
    Box box = {points[0], points[1], points[0], points[1]};
    for (const double *point = points; point < points + 2 * count; point += 2)
        box = (Box){fmin(box.xmin, point[0]), fmin(box.ymin, point[1]), fmax(box.xmax, point[0]),
                    fmax(box.ymax, point[1])};
    return box;
}

static bool add_box(Labels *labels, const GArray *numbers, const GPtrArray *names, Error *error)
{
    const double *field = (const double *)numbers->data;
    LabelBox box = label_box_blank();
    if (numbers->len == 5)
        box.box = (Box){field[1] - field[3] / 2, field[2] - field[4] / 2, field[1] + field[3] / 2,
                        field[2] + field[4] / 2};
    else if (numbers->len >= 7 && numbers->len % 2)
        box.box = box_around(field + 1, numbers->len / 2); // an outline, or a turned box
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

Labels *read_yolo(GBytes *file, const GPtrArray *names, Error *error)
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
    for (char *line; (line = label_next_line(&rest)); line_number++) {
        if (*line == '#' || (split_numbers(line, numbers, error) &&
                             (!numbers->len || add_box(labels, numbers, names, error))))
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

static bool set_name(GPtrArray *names, double number, const char *text, Error *error)
{
    if (!(number >= 0 && number < MAX_CLASSES))
        return fail(error, "class numbers must be from 0 to %d", MAX_CLASSES - 1);
    if (number >= names->len)
        g_ptr_array_set_size(names, (int)number + 1);
    names->pdata[(int)number] = (char *)label_class_name(text, error);
    return names->pdata[(int)number] != NULL;
}

static const char *scalar(yaml_document_t *document, int index)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

// `names` is a list, or a map from numbers.
static bool take_yaml_names(yaml_document_t *document, const yaml_node_t *node, GPtrArray *names,
                            Error *error)
{
    bool ok = true;
    if (node->type == YAML_SEQUENCE_NODE)
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             ok && item < node->data.sequence.items.top; item++)
            ok = set_name(names, names->len, scalar(document, *item), error);
    if (node->type == YAML_MAPPING_NODE)
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             ok && pair < node->data.mapping.pairs.top; pair++)
            ok = set_name(names, label_number(scalar(document, pair->key)),
                          scalar(document, pair->value), error);
    return ok;
}

// libyaml's time grows with the square of the depth, so that is looked at first.
static bool is_too_deep(const char *text)
{
    yaml_parser_t parser;
    yaml_event_t event;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    int depth = 0;
    while (depth <= MAX_YAML_DEPTH && yaml_parser_parse(&parser, &event) &&
           event.type != YAML_NO_EVENT) {
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return depth > MAX_YAML_DEPTH;
}

static bool read_yaml_names(const char *text, GPtrArray *names, Error *error)
{
    if (is_too_deep(text))
        return fail(error, "nested deeper than the limit of %d; correct it", MAX_YAML_DEPTH);
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    bool ok = yaml_parser_load(&parser, &document);
    if (ok) {
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        if (root && root->type == YAML_MAPPING_NODE)
            for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
                 pair < root->data.mapping.pairs.top; pair++)
                if (g_str_equal(scalar(&document, pair->key), "names"))
                    ok = take_yaml_names(&document, yaml_document_get_node(&document, pair->value),
                                         names, error);
        yaml_document_delete(&document);
    } else {
        error_set(error, ERROR_FAILURE, "line %zu: damaged YAML (%s); correct it",
                  parser.problem_mark.line + 1, parser.problem);
    }
    yaml_parser_delete(&parser);
    return ok;
}

GPtrArray *read_class_names(GBytes *file, bool yaml, Error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree char *text = label_string(file, error);
    if (!text || (yaml && strstr(text, "names") && !read_yaml_names(text, names, error)))
        return NULL;
    char *rest = text;
    for (char *line; !yaml && (line = label_next_line(&rest));)
        if (*line && !set_name(names, names->len, line, error))
            return NULL;
    return g_steal_pointer(&names);
}

// What stands beside YOLO's labels: a list of class names, or Ultralytics' YAML file.
#include "formats/label_values.h"

#include <string.h>
#include <yaml.h>

enum { MAX_YAML_DEPTH = 32, MAX_KEYPOINT_NUMBERS = 10000 };

static bool set_name(GPtrArray *names, double number, const char *text, Error *error)
{
    if (!(number >= 0 && number < MAX_CLASS_NUMBERS))
        return fail(error, "class numbers must be from 0 to %d", MAX_CLASS_NUMBERS - 1);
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

// The node is a list, or a map from numbers.
static bool take_yaml_values(yaml_document_t *document, const yaml_node_t *node, GPtrArray *names,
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

static bool read_yaml_values(const char *text, const char *key, GPtrArray *names, Error *error)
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
                if (g_str_equal(scalar(&document, pair->key), key))
                    ok = take_yaml_values(&document, yaml_document_get_node(&document, pair->value),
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
    if (!text || (yaml && strstr(text, "names") && !read_yaml_values(text, "names", names, error)))
        return NULL;
    char *rest = text;
    int number = 0; // LabelImg gives a blank line one too
    for (char *line; !yaml && (line = label_next_line(&rest)); number++)
        if (*line && !set_name(names, number, line, error))
            return NULL;
    return g_steal_pointer(&names);
}

int read_keypoint_numbers(GBytes *yaml)
{
    Error ignored; // reading the names reports a damaged file
    g_autoptr(GPtrArray) shape = g_ptr_array_new();
    g_autofree char *text = label_string(yaml, &ignored);
    if (!text || !strstr(text, "kpt_shape") ||
        !read_yaml_values(text, "kpt_shape", shape, &ignored) || shape->len != 2 ||
        !shape->pdata[0])
        return 0;
    const double numbers = label_number(shape->pdata[0]) * label_number(shape->pdata[1]);
    return numbers > 0 && numbers <= MAX_KEYPOINT_NUMBERS ? (int)numbers : 0;
}

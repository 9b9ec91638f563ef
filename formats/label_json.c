#include "formats/label_json.h"

#include "formats/label_values.h"

#include <math.h>

const char *json_label_text(const json_t *value, char buffer[static JSON_LABEL_TEXT_BYTES])
{
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_integer(value))
        g_snprintf(buffer, JSON_LABEL_TEXT_BYTES, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        g_ascii_formatd(buffer, JSON_LABEL_TEXT_BYTES, "%.15g", json_real_value(value));
    else
        return json_is_boolean(value) ? (json_is_true(value) ? "1" : "0") : "";
    return buffer;
}

double json_label_number(const json_t *value)
{
    if (json_is_string(value))
        return label_number(json_string_value(value));
    return json_is_number(value) ? json_number_value(value) : NAN;
}

void json_take_attributes(json_t *object, LabelBox *box, Labels *labels)
{
    char buffer[JSON_LABEL_TEXT_BYTES];
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!g_str_has_suffix(json_object_iter_key(at), "id"))
            label_box_set(box, json_object_iter_key(at),
                          json_label_text(json_object_iter_value(at), buffer), labels);
}

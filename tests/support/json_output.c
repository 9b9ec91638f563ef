#include "tests/support/json_output.h"

#include <math.h>

json_t *parsed(Outcome outcome)
{
    json_error_t error;
    json_t *value = json_loads(outcome.out, JSON_DISABLE_EOF_CHECK, &error);
    cr_assert(value, "%s in:\n%s", error.text, outcome.out);
    return value;
}

double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    cr_assert(json_is_number(value) || json_is_null(value), "no number at \"%s\"", key);
    return json_is_null(value) ? NAN : json_number_value(value);
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    cr_assert(text, "no text at \"%s\"", key);
    return text;
}

#include "cli/json.h"

void json_print_line(json_t *value)
{
    // At 15 digits a rounded number prints as it reads, without binary noise.
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    puts(text);
    free(text);
    json_decref(value);
}

#include "formats/json_values.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

void json_append_text(GString *out, const char *text)
{
    g_autoptr(json_t) value = json_text(text);
    g_autofree char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    g_string_append(out, quoted);
}

json_t *json_rounded(double value, int decimals)
{
    const double scale = pow(10, decimals), rounded = round(value * scale) / scale;
    if (!isfinite(rounded))
        return json_null();
    const bool whole = rounded == trunc(rounded) && fabs(rounded) < 0x1p53;
    return whole ? json_integer((json_int_t)rounded) : json_real(rounded);
}

void json_add_box(json_t *object, Box box, int decimals)
{
    json_object_set_new(object, "xmin", json_rounded(box.xmin, decimals));
    json_object_set_new(object, "ymin", json_rounded(box.ymin, decimals));
    json_object_set_new(object, "xmax", json_rounded(box.xmax, decimals));
    json_object_set_new(object, "ymax", json_rounded(box.ymax, decimals));
}

json_t *json_counts(const char *const *names, const int *counts, int count)
{
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, names[i], json_integer(counts[i]));
    return object;
}

char *json_line(json_t *value)
{
    // At 15 digits a rounded number prints as it reads, without binary noise.
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
    return text;
}

#include "formats/class_name.h"

#include <glib.h>

char *class_name_tidy(const char *name)
{
    enum { ZERO_WIDTH_SPACE = 0x200b, BYTE_ORDER_MARK = 0xfeff };
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autoptr(GString) tidy = g_string_new(NULL);
    bool gap = false;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar letter = g_utf8_get_char(at);
        if (g_unichar_isspace(letter) || g_unichar_iscntrl(letter)) {
            gap = tidy->len > 0;
        } else if (letter != ZERO_WIDTH_SPACE && letter != BYTE_ORDER_MARK) {
            if (gap)
                g_string_append_c(tidy, ' ');
            g_string_append_unichar(tidy, letter);
            gap = false;
        }
    }
    return g_utf8_normalize(tidy->str, -1, G_NORMALIZE_NFC);
}

char *class_name_key(const char *name)
{
    g_autofree char *tidy = class_name_tidy(name);
    return g_utf8_casefold(tidy, -1);
}

bool class_name_is_ignore(const char *tidy_name)
{
    return g_ascii_strcasecmp(tidy_name, IGNORE_CLASS) == 0;
}

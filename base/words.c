#include "base/words.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

const char *counted_into(char text[static COUNTED_BYTES], int64_t count, const char *noun)
{
    const bool hisses = g_str_has_suffix(noun, "x") || g_str_has_suffix(noun, "s");
    const char *ending = hisses ? "es" : "s";
    g_snprintf(text, COUNTED_BYTES, "%" G_GINT64_FORMAT " %s%s", count, noun,
               count == 1 ? "" : ending);
    return text;
}

char *shell_word(const char *word)
{
    if (!word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./")])
        return g_strdup(word);
    bool legible = g_utf8_validate(word, -1, NULL);
    for (const char *c = word; *c; c++)
        legible &= !g_ascii_iscntrl(*c);
    if (legible)
        return g_shell_quote(word);
    GString *quoted = g_string_new("$'");
    for (const char *c = word; *c; c++)
        if (g_ascii_isprint(*c) && !strchr("'\\!", *c))
            g_string_append_c(quoted, *c);
        else
            g_string_append_printf(quoted, "\\%03o", (unsigned char)*c);
    return g_string_free(g_string_append_c(quoted, '\''), FALSE);
}

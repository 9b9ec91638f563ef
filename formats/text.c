#include "formats/text.h"

#include <string.h>

static int character_width(const char *character)
{
    const gunichar code = g_utf8_get_char(character);
    return g_unichar_iszerowidth(code) ? 0 : 1 + g_unichar_iswide(code);
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

int text_append_fitted(GString *line, const char *text, int room)
{
    const int width = text_width(text);
    const int cut_from = (room - 1) / 2, cut_to = width - room / 2;
    int at = 0, taken = 0;
    bool cut = false;
    for (; *text; at += character_width(text), text = g_utf8_next_char(text)) {
        const gunichar code = g_utf8_get_char(text);
        if (width <= room || at + character_width(text) <= cut_from || at >= cut_to) {
            g_string_append_unichar(line, g_unichar_iscntrl(code) ? '?' : code);
            taken += character_width(text);
        } else if (!cut) {
            g_string_append(line, "…");
            taken++;
            cut = true;
        }
    }
    return taken;
}

void text_append_latex(GString *to, const char *text, bool numeric)
{
    static const char *const named[128] = {
        ['\\'] = "\\textbackslash{}",
        ['~'] = "\\textasciitilde{}",
        ['^'] = "\\textasciicircum{}",
        ['<'] = "\\textless{}",
        ['>'] = "\\textgreater{}",
        ['|'] = "\\textbar{}",
        ['"'] = "\\texttt{\"}",
        ['`'] = "\\textasciigrave{}",
        // At a row's start, the line break before would take these as its own arguments.
        ['['] = "{[}",
        ['*'] = "{*}"};
    for (const char *at = text; *at; at++) {
        const unsigned char byte = *at;
        if (byte < G_N_ELEMENTS(named) && named[byte])
            g_string_append(to, named[byte]);
        else if (strchr("#$%&_{}", byte))
            g_string_append_printf(to, "\\%c", byte);
        else if (byte == '-' && numeric)
            g_string_append(to, at > text && g_ascii_isdigit(at[-1]) ? "--" : "$-$");
        else if (byte == '-' && at[1] == '-')
            g_string_append(to, "-{}");
        else
            g_string_append_c(to, g_ascii_iscntrl(byte) ? '?' : *at);
    }
}

void text_append_markup(GString *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(to, markup);
}

char *text_printable(const char *text, int room)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *fitted = g_string_new(NULL);
    text_append_fitted(fitted, valid, room);
    return g_string_free(fitted, FALSE);
}

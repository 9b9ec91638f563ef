#include "cli/size_option.h"

#include "cli/command.h"

void option_size(const struct argp_state *state, const char *option, const char *text, int low,
                 int high, int *width, int *height)
{
    g_auto(GStrv) sides = g_regex_split_simple("\\s*[x×*]\\s*", text, G_REGEX_CASELESS, 0);
    const guint count = g_strv_length(sides);
    if (count < 1 || count > 2) {
        argp_error(state, "%s takes WIDTHxHEIGHT, such as 1280x720, not '%s'", option, text);
        return;
    }
    *width = (int)option_integer(state, option, sides[0], low, high);
    *height = (int)option_integer(state, option, sides[count - 1], low, high);
}

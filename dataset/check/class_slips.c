// People tell classes apart by a digit, a capital, a sign, an ideograph or a short word: `stage1`,
// `typeA`, `grade a`, `A+`, `stage ii`, `bud` and `bug`. So a slip lies among the small letters of
// a longer word. It is also rare, since a name that is used often was meant.
#include "dataset/check/class_slips.h"

#include "formats/read_labels.h"

enum { SHORTEST_WORD = 4, RARER_BY = 3 };

typedef struct {
    gunichar letters[MAX_CLASS_NAME_BYTES + 1];
    int length;
} Name;

static bool is_letter(gunichar letter)
{
    return g_unichar_isalpha(letter) && !g_unichar_iswide(letter);
}

static bool is_separator(gunichar letter)
{
    return letter == ' ' || letter == '-' || letter == '_';
}

// With `joined`, without the separators that stand before a letter.
static void name_read(Name *name, const char *text, bool joined)
{
    name->length = 0;
    for (; *text && name->length < MAX_CLASS_NAME_BYTES; text = g_utf8_next_char(text)) {
        const gunichar letter = g_utf8_get_char(text);
        if (!joined || !is_separator(letter) || !is_letter(g_utf8_get_char(text + 1)))
            name->letters[name->length++] = letter;
    }
    name->letters[name->length] = 0;
}

static bool same_letter(gunichar a, gunichar b)
{
    return g_unichar_tolower(a) == g_unichar_tolower(b);
}

static bool is_small(gunichar letter)
{
    return is_letter(letter) && !g_unichar_isupper(letter);
}

static bool in_long_word(const Name *name, int at)
{
    if (!is_small(name->letters[at]))
        return false;
    int start = at, end = at;
    while (start > 0 && is_small(name->letters[start]) && is_letter(name->letters[start - 1]))
        start--;
    while (is_small(name->letters[end]))
        end++;
    return end - start >= SHORTEST_WORD;
}

// Where two names differ: from `start`, for so many letters of each.
typedef struct {
    int start, in_longer, in_shorter;
} Gap;

static Gap gap_between(const Name *longer, const Name *shorter)
{
    Gap gap = {0, longer->length, shorter->length};
    const gunichar *a = longer->letters, *b = shorter->letters;
    for (; gap.in_shorter && same_letter(a[gap.start], b[gap.start]); gap.start++)
        gap.in_longer--, gap.in_shorter--;
    while (gap.in_shorter &&
           same_letter(a[gap.start + gap.in_longer - 1], b[gap.start + gap.in_shorter - 1]))
        gap.in_longer--, gap.in_shorter--;
    return gap;
}

// One letter more, less or other, or two exchanged.
static bool is_typing_slip(const Name *longer, const Name *shorter, Gap gap)
{
    const gunichar *a = longer->letters + gap.start, *b = shorter->letters + gap.start;
    if (!in_long_word(longer, gap.start))
        return false;
    if (gap.in_longer == 2 && gap.in_shorter == 2)
        return a[0] == b[1] && a[1] == b[0];
    if (gap.in_longer != 1)
        return false;
    // Another last letter is a code, as in `gradea` and `gradeb`.
    return gap.in_shorter == 0 || (is_small(b[0]) && is_small(a[1]));
}

bool class_is_slip_for(const char *rare, int rare_boxes, const char *common, int common_boxes)
{
    Name names[2];
    for (int joined = 1; joined >= 0; joined--) {
        name_read(&names[0], rare, joined);
        name_read(&names[1], common, joined);
        const bool second = names[1].length > names[0].length;
        const Name *longer = &names[second], *shorter = &names[!second];
        const Gap gap = gap_between(longer, shorter);
        if (gap.in_longer == 0)
            return true;
        if (joined || !is_typing_slip(longer, shorter, gap))
            continue;
        const bool plural = gap.start == shorter->length && longer->letters[gap.start] == 's';
        return plural || (int64_t)rare_boxes * RARER_BY <= common_boxes;
    }
    return false;
}

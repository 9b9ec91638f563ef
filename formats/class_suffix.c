#include "formats/class_suffix.h"

#include "formats/label_values.h"

#include <math.h>
#include <string.h>

// The groups: the class, a word for each of the LABEL_FRACTIONS, the number and a per cent sign.
enum { CLASS_GROUP = 1, WORD_GROUP, NUMBER_GROUP = WORD_GROUP + LABEL_FRACTIONS, PERCENT_GROUP };
enum { HIGHEST_GRADE = 4 };

static const GRegex *suffix_pattern(void)
{
    static GRegex *pattern;
    static gsize compiled;
    if (g_once_init_enter(&compiled)) {
        pattern = g_regex_new("^(.*[^-_ ])[-_ ]+(?:(occ|occl|occlusion|occluded)|(ovl|overlap)|"
                              "(behind))[-_ =:]*([0-9]+(?:[.,][0-9]+)?) ?(%?)$",
                              G_REGEX_CASELESS, 0, NULL);
        g_once_init_leave(&compiled, 1);
    }
    return pattern;
}

// NaN if it is out of range, or could as well be a grade.
static double fraction_in(const GMatchInfo *match)
{
    g_autofree char *digits = g_match_info_fetch(match, NUMBER_GROUP);
    g_autofree char *sign = g_match_info_fetch(match, PERCENT_GROUP);
    const double number = label_number(digits);
    const bool percent = *sign || number > HIGHEST_GRADE;
    if (!percent && number != 0 && !strpbrk(digits, ".,"))
        return NAN;
    const double fraction = percent ? number / 100 : number;
    return fraction <= 1 ? fraction : NAN;
}

// `labels` receives any remark, and may be NULL.
static bool take_last_suffix(LabelBox *box, Labels *labels)
{
    const char last = box->class_name[strlen(box->class_name) - 1];
    g_autoptr(GMatchInfo) match = NULL;
    if ((!g_ascii_isdigit(last) && last != '%') ||
        !g_regex_match(suffix_pattern(), box->class_name, 0, &match))
        return false;
    const double fraction = fraction_in(match);
    if (isnan(fraction)) {
        if (labels)
            labels_remark(
                labels,
                "'%.40s' is taken as a class of its own; for a fraction, write a percentage, as "
                "in _occ70 or _occ2%%",
                box->class_name);
        return false;
    }
    for (int kind = 0; kind < LABEL_FRACTIONS; kind++) {
        g_autofree char *word = g_match_info_fetch(match, WORD_GROUP + kind);
        if (*word && isnan(box->fractions[kind]))
            box->fractions[kind] = fraction;
    }
    g_autofree char *name = g_match_info_fetch(match, CLASS_GROUP);
    box->class_name = g_intern_string(name);
    return true;
}

void labels_take_suffixes(Labels *labels)
{
    for (guint i = 0; i < labels->boxes->len; i++)
        while (take_last_suffix(&g_array_index(labels->boxes, LabelBox, i), labels))
            continue;
}

const char *class_without_suffixes(const char *name)
{
    LabelBox box = {.class_name = name};
    while (*name && take_last_suffix(&box, NULL))
        continue;
    return box.class_name;
}

#include "occlusion/given.h"

#include "db/tags.h"
#include "formats/class_name.h"
#include "formats/csv.h"

// By FractionKind.
static const char *const fraction_titles[][6] = {
    {"occlusion", "behindleaves", "leafocclusion", "occlusionshare", "occlusionrate"},
    {"overlap", "fruitoverlap", "overlapshare", "overlaprate"},
    {"behind", "behindfruit"},
};

// Tags are tidied as class names are, so that two which look the same are one.
static const char *tidy_interned(const char *text)
{
    g_autofree char *tidy = class_name_tidy(text);
    return g_intern_string(tidy);
}

// Without a unit in brackets. Other brackets, as in "(0-3)" or "(yes/no)", change the meaning and
// stay. The caller frees it.
static char *title_key(const char *title, bool *in_percent)
{
    g_autoptr(GRegex) unit = g_regex_new(
        "[[(（]\\s*(?:0(?:[.,]0)?\\s*(?:[-–~]|to|\\.\\.+)\\s*(?:1(?:[.,]0)?|(100)\\s*%?)"
        "|share|fraction|ratio|proportion)\\s*[])）]",
        G_REGEX_CASELESS, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(title, -1);
    g_auto(GStrv) parts = g_regex_split(unit, valid, 0);
    const guint count = g_strv_length(parts);
    *in_percent = strchr(title, '%') || (count == 3 && g_str_equal(parts[1], "100"));
    if (count == 3)
        parts[1][0] = '\0';
    g_autofree char *bare = g_strjoinv("", parts);
    return csv_key(bare);
}

Field field_titled(const char *title)
{
    static const char *const reserved[] = {"split", "fold", "state", "class", NULL};
    static const char *const units[] = {"percentage", "percent", "pct"};
    Field field = {.kind = FIELD_TAG, .title = tidy_interned(title)};
    g_autofree char *key = title_key(title, &field.in_percent);
    if (g_str_has_prefix(key, "occ") || g_str_has_prefix(key, "overlap") ||
        g_str_has_prefix(key, "behind"))
        field.kind = FIELD_DOUBTFUL;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_has_suffix(key, units[i])) {
            key[strlen(key) - strlen(units[i])] = '\0';
            field.in_percent = true;
        }
    }
    for (int fraction = 0; fraction < FRACTION_KINDS; fraction++) {
        if (g_strv_contains(fraction_titles[fraction], key)) {
            field.kind = FIELD_FRACTION;
            field.fraction = fraction;
        }
    }
    if (g_str_equal(key, "subset"))
        field.kind = FIELD_SUBSET;
    if (g_strv_contains(reserved, key))
        field.kind = FIELD_RESERVED;
    return field;
}

bool field_check(const Field *field, Error *error)
{
    return field->kind != FIELD_DOUBTFUL ||
           fail(error,
                "'%s' looks like a fraction, but those are titled occlusion (or behind_leaves), "
                "overlap and behind (or behind_fruit); use one of these, or for a tag a name that "
                "does not start with occ, overlap or behind",
                field->title);
}

static bool parse_fraction(const Field *field, const char *text, double *fraction, Error *error)
{
    static const char *const blanks[] = {"", "na", "nan", "null", "unknown", NULL};
    bool percent = false;
    if (!csv_number(text, fraction, &percent)) {
        g_autofree char *key = csv_key(text);
        *fraction = NAN;
        return g_strv_contains(blanks, key) || g_str_equal(key, "–") || g_str_equal(key, "—") ||
               fail(error, "%s is '%s', which is not a fraction; write one such as 0.35 or 35%%",
                    field->title, text);
    }
    *fraction /= percent || field->in_percent ? 100 : 1;
    if (*fraction < 0 || *fraction > 1)
        return fail(error, "%s is '%s', but a fraction goes from 0 to 1, or from 0%% to 100%%",
                    field->title, text);
    return true;
}

static bool parse_subset(const char *text, Subset *subset, Error *error)
{
    g_autofree char *key = csv_key(text);
    if (!*key || g_str_equal(key, "na"))
        return true;
    for (*subset = 0; *subset < SUBSET_COUNT; ++*subset) {
        g_autofree char *known = csv_key(SUBSET_NAMES[*subset]);
        if (g_str_equal(key, known))
            return true;
    }
    g_autofree char *all = g_strjoinv(", ", (char **)SUBSET_NAMES);
    return fail(error, "'%s' is not a subset; they are %s", text, all);
}

bool value_parse(const Field *field, const char *text, Value *value, Error *error)
{
    *value = NO_VALUE;
    if (field->kind != FIELD_FRACTION && field->kind != FIELD_SUBSET) {
        const char *tidy = tidy_interned(text);
        value->text = *tidy ? tidy : NULL;
        return true;
    }
    value->withdraws = g_ascii_strcasecmp(text, WITHDRAWAL) == 0;
    if (value->withdraws)
        return true;
    return field->kind == FIELD_FRACTION ? parse_fraction(field, text, &value->fraction, error)
                                         : parse_subset(text, &value->subset, error);
}

bool values_agree(const Field *field, Value a, Value b)
{
    if (field->kind == FIELD_FRACTION)
        return fabs(a.fraction - b.fraction) < 1e-9 || (isnan(a.fraction) && isnan(b.fraction));
    return field->kind == FIELD_SUBSET ? a.subset == b.subset : g_strcmp0(a.text, b.text) == 0;
}

bool value_says_nothing(const Field *field, Value value)
{
    return !value.withdraws && values_agree(field, value, NO_VALUE);
}

bool fractions_are_percentages(const char *const *texts, int count)
{
    bool large = false;
    for (int i = 0; i < count; i++) {
        double value = 0;
        bool marked = false;
        if (!csv_number(texts[i], &value, &marked) || marked)
            continue;
        if (value > 0 && value < 1)
            return false;
        large |= value > 10;
    }
    return large;
}

void value_give(Db *db, const Field *field, Value value, const Photo *photo, const Fruit *fruit,
                const char *source, TagChanges *changes)
{
    if (field->kind == FIELD_SUBSET)
        changes->subsets += db_give_subset(db, photo, value.subset, source);
    else if (field->kind != FIELD_FRACTION)
        changes->tags +=
            db_give_tag(db, photo, (Tag){.key = field->title, .value = value.text}, source);
    else if (fruit)
        changes->fractions += db_give_fraction(db, fruit, field->fraction, value.fraction, source);
    else
        for (int i = 0; i < photo->fruit_count; i++)
            changes->fractions +=
                db_give_fraction(db, &photo->fruit[i], field->fraction, value.fraction, source);
}

static bool read_sides(const char *key, const char *text, TagAssignment *assignment, Error *error)
{
    Field *field = &assignment->field;
    *field = field_titled(key);
    if (!*field->title || strchr(field->title, '='))
        return fail(error, "'%s' cannot name a tag; choose a word such as weather", field->title);
    if (field->kind == FIELD_RESERVED)
        return fail(error,
                    "a photo's %s is not a tag, and cannot be set; give the tag another name%s",
                    field->title,
                    g_ascii_strcasecmp(field->title, "class")
                        ? ""
                        : ", or use `cit-ingest --rename-class OLD=NEW`");
    field->in_percent |= fractions_are_percentages(&text, 1);
    return field_check(field, error) && value_parse(field, text, &assignment->value, error);
}

bool assignment_parse(const char *key, const char *text, TagAssignment *assignment, Error *error)
{
    if (read_sides(key, tidy_interned(text), assignment, error))
        return true;
    error->kind = ERROR_USAGE;
    return false;
}

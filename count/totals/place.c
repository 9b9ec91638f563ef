#include "count/totals/place.h"

#include "base/paths.h"

#include <string.h>

const char *const LEVEL_NAMES[] = {"block", "row", "tree", NULL};

#define GAPS "-_ .#"
// Between a word and a name that starts with a letter, so that "trees" is not the tree "s".
#define GAP "(?:[" GAPS "]+|(?=\\d)|(?<=(?-i:[a-z]))(?=(?-i:[A-Z])))"
#define NUMBER "[a-z]{0,2}\\d+(?:[a-z](?![a-z\\d]))?|[a-z](?![a-z\\d])"

typedef enum { WORDS, BARE_NUMBER, EXTENSION, PART, RULES } Rule;

static const GRegex *rule(Rule which)
{
    static const char *const texts[RULES] = {
        // In each branch the first group tells the level, and the second is the name.
        [WORDS] = "(?|(?<![a-z])(b)lock" GAP "([^\\W_]+?)(?=(?:row|tree)\\d|[\\W_]|$)"
                  "|(?<![a-z])(?=(.))(?:row|tree)" GAP "(" NUMBER ")"
                  "|(?:(?<![^\\W_])|\\G)([brt])(\\d{1,4})(?=[brt]\\d|[\\W_]|$))",
        [BARE_NUMBER] = "^(\\d{1,3})(?:$|[" GAPS "]+\\pL)",
        [EXTENSION] = "(?<=[^/])\\.\\d?[a-z][a-z\\d]{1,3}$",
        [PART] = "(?<![a-z])[" GAPS "]*part[" GAPS "]*\\d+",
    };
    static GRegex *compiled[RULES];
    if (g_once_init_enter(&compiled[which]))
        g_once_init_leave(&compiled[which], g_regex_new(texts[which], G_REGEX_CASELESS, 0, NULL));
    return compiled[which];
}

void place_clear(Place *place)
{
    for (Level level = 0; level < LEVELS; level++)
        g_free(place->names[level]);
    g_free(place->folder);
    g_free(place->view);
    *place = (Place){0};
}

char *place_tidy_path(const char *path)
{
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    GString *tidy = g_string_new(NULL);
    char *rest = valid;
    for (const char *step; (step = strsep(&rest, "/"));)
        if (*step && !g_str_equal(step, "."))
            g_string_append_printf(tidy, "%s%s", tidy->len || *path == '/' ? "/" : "", step);
    return g_string_free(tidy->len ? tidy : g_string_append_c(tidy, '.'), FALSE);
}

static char *without(Rule unwanted, const char *text)
{
    char *rest = g_regex_replace_literal(rule(unwanted), text, -1, 0, "", 0, NULL);
    return rest ? rest : g_strdup(text);
}

char *place_bare_path(const char *path)
{
    g_autofree char *tidy = place_tidy_path(path);
    return without(EXTENSION, tidy);
}

// The folders before the step in which `at` lies.
static char *folder_before(const char *path, size_t at)
{
    const char *slash = memrchr(path, '/', at);
    return g_strndup(path, slash ? (gsize)(slash - path) : 0);
}

// Fills in what the names leave open. `starts` are the offsets of those that there are.
static void finish(Place *place, const char *path, size_t starts[LEVELS])
{
    char **names = place->names;
    if (!names[LEVEL_ROW] && !names[LEVEL_TREE]) {
        place->tree_is_stem = true;
        names[LEVEL_TREE] = g_strdup(path_name(path));
        starts[LEVEL_TREE] = strlen(path);
    }
    const size_t own = starts[names[LEVEL_TREE] ? LEVEL_TREE : LEVEL_ROW];
    place->folder = folder_before(path, own);
    place->view = without(PART, path);
    place->block_is_folder = !names[LEVEL_BLOCK];
    if (place->block_is_folder) {
        const size_t first = names[LEVEL_ROW] ? MIN(starts[LEVEL_ROW], own) : own;
        names[LEVEL_BLOCK] = folder_before(path, first);
        if (!*names[LEVEL_BLOCK])
            g_clear_pointer(&names[LEVEL_BLOCK], g_free);
    }
}

static void set_name(Place *place, Level level, const char *start, const char *end)
{
    while (end > start + 1 && strchr(GAPS, end[-1]))
        end--;
    g_free(place->names[level]);
    place->names[level] = g_strndup(start, (gsize)(end - start));
}

// Reads the step of the path that starts at `offset`, and returns whether it names anything.
static bool read_step(Place *place, const char *step, size_t offset, bool is_last,
                      size_t starts[LEVELS])
{
    g_autoptr(GMatchInfo) match = NULL;
    const char *open_block = NULL; // a block's name may have several words
    bool named = false;
    for (g_regex_match(rule(WORDS), step, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int word = 0, start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &word, NULL);
        g_match_info_fetch_pos(match, 2, &start, &end);
        const char initial = g_ascii_tolower(step[word]);
        const Level level = initial == 'b' ? LEVEL_BLOCK : initial == 'r' ? LEVEL_ROW : LEVEL_TREE;
        if (open_block)
            set_name(place, LEVEL_BLOCK, open_block, step + word);
        open_block = level == LEVEL_BLOCK && start > word + 1 ? step + start : NULL;
        // No row lies in a tree: a folder such as T1 above it means something else.
        for (Level below = level + 1; below < LEVELS; below++)
            if (starts[below] < offset)
                g_clear_pointer(&place->names[below], g_free);
        set_name(place, level, step + start, step + end);
        starts[level] = offset;
        named = true;
    }
    if (open_block && !is_last)
        set_name(place, LEVEL_BLOCK, open_block, step + strlen(step));
    return named;
}

Place place_from_words(const char *path)
{
    g_autofree char *bare = place_bare_path(path), *steps = g_strdup(bare);
    Place place = {0};
    size_t starts[LEVELS] = {0};
    char *rest = steps;
    for (const char *step; (step = strsep(&rest, "/"));) {
        const size_t offset = (size_t)(step - steps);
        g_autoptr(GMatchInfo) number = NULL;
        if (!read_step(&place, step, offset, !rest, starts) && !rest && !place.names[LEVEL_TREE] &&
            g_regex_match(rule(BARE_NUMBER), step, 0, &number)) {
            place.names[LEVEL_TREE] = g_match_info_fetch(number, 1);
            starts[LEVEL_TREE] = offset;
        }
    }
    finish(&place, bare, starts);
    return place;
}

void place_rename(Place *place, const char *const names[LEVELS])
{
    if (names[LEVEL_ROW] || names[LEVEL_TREE]) {
        for (Level level = LEVEL_ROW; level < LEVELS; level++)
            if (names[level] || level == LEVEL_TREE)
                g_clear_pointer(&place->names[level], g_free);
        if (place->block_is_folder)
            g_clear_pointer(&place->names[LEVEL_BLOCK], g_free);
        place->tree_is_stem = false;
        *place->folder = '\0';
    }
    if (names[LEVEL_BLOCK]) {
        g_free(place->names[LEVEL_BLOCK]);
        place->block_is_folder = false;
    }
    for (Level level = 0; level < LEVELS; level++)
        if (names[level])
            place->names[level] = g_utf8_make_valid(names[level], -1);
}

GRegex *place_pattern_new(const char *pattern, Error *error)
{
    g_autofree char *bare = place_bare_path(pattern);
    g_autoptr(GString) text = g_string_new("(?<![^/])");
    bool used[LEVELS] = {false};
    const char *at = bare;
    while (*at) {
        const size_t plain = strcspn(at, "*{}");
        g_autofree char *escaped = g_regex_escape_string(at, (int)plain);
        g_string_append(text, escaped);
        at += plain;
        if (*at == '*') {
            g_string_append(text, "[^/]*");
            at += strspn(at, "*");
        } else if (*at) {
            g_autofree char *word = g_ascii_strdown(at + 1, (gssize)strcspn(at + 1, "}"));
            Level level = 0;
            while (level < LEVELS && !g_str_equal(word, LEVEL_NAMES[level]))
                level++;
            if (*at != '{' || level == LEVELS || used[level] || !at[1 + strlen(word)])
                break;
            used[level] = true;
            g_string_append_printf(text, "(?<%s>[^/]+?)", word);
            at += strlen(word) + 2;
        }
    }
    const bool sound = !*at && (used[LEVEL_BLOCK] || used[LEVEL_ROW] || used[LEVEL_TREE]);
    GRegex *regex =
        sound ? g_regex_new(g_string_append(text, "\\z")->str, G_REGEX_CASELESS, 0, NULL) : NULL;
    if (!regex)
        error_set(error, ERROR_USAGE,
                  "--pattern takes the end of a path with {block}, {row} or {tree}, each at most "
                  "once, and * for any text, as in '{block}/{row}-{tree}_*'; not '%s'",
                  pattern);
    return regex;
}

bool place_from_pattern(const char *path, const GRegex *pattern, Place *place)
{
    g_autofree char *bare = place_bare_path(path);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, bare, 0, &match))
        return false;
    *place = (Place){0};
    int start = 0;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    for (Level level = 0; level < LEVELS; level++)
        place->names[level] = g_match_info_fetch_named(match, LEVEL_NAMES[level]);
    // What the pattern covers is the user's word, so only the folders above it can differ.
    finish(place, bare, (size_t[LEVELS]){start, start, start});
    return true;
}

// Runs of letters, and numbers without their leading zeros, each after a hyphen.
static GString *tokens_of(const char *text)
{
    enum { OTHER, LETTER, DIGIT } last = OTHER;
    GString *tokens = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        const bool letter = g_unichar_isalnum(character) || g_unichar_ismark(character);
        const unsigned kind = g_ascii_isdigit(*at) ? DIGIT : letter ? LETTER : OTHER;
        if (kind == DIGIT && last != DIGIT)
            while (*at == '0' && g_ascii_isdigit(at[1]))
                at++;
        if (kind != OTHER && kind != last)
            g_string_append_c(tokens, '-');
        if (kind != OTHER)
            g_string_append_unichar(tokens, g_utf8_get_char(at));
        last = kind;
    }
    return tokens;
}

char *place_key(const char *name, Level level)
{
    g_autofree char *plain = g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);
    g_autofree char *folded = path_folded(plain ? plain : "");
    // A spreadsheet may show a whole number with decimals.
    char *point = folded + strspn(folded, "0123456789");
    if (point > folded && (*point == '.' || *point == ',') && !point[1 + strspn(point + 1, "0")])
        *point = '\0';
    g_autoptr(GString) tokens = tokens_of(folded);
    if (!tokens->len)
        return g_strdup(name);
    const char *key = tokens->str + 1, *word = LEVEL_NAMES[level];
    if (g_str_has_prefix(key, word) && key[strlen(word)])
        key += strlen(word) + (key[strlen(word)] == '-');
    if (key[0] == word[0] && key[1] == '-' && g_ascii_isdigit(key[2]))
        key += 2;
    return g_strdup(key);
}

char *place_words(char *const names[LEVELS])
{
    GString *words = g_string_new(NULL);
    for (Level level = 0; level < LEVELS; level++)
        if (names[level])
            g_string_append_printf(words, "%s%s %s", words->len ? ", " : "", LEVEL_NAMES[level],
                                   names[level]);
    return g_string_free(words->len ? words : g_string_append(words, "the block"), FALSE);
}

// Each rule gives every photo a leader among those it ties together, and a union-find forest
// merges what all the rules say.
#include "split/groups.h"

#include "base/paths.h"

#include <stdlib.h>

enum { BURST_GAP_MS = 2000, BURST_LENGTH_MS = 30000, TILE_GROUP_PERCENT = 5 };

typedef struct {
    const Photo *photos;
    int count, labelled;
    int *parent;
    int *leader, *members; // of the rule at hand, by photo; `members` counts labelled ones
    GStringChunk *strings;
    const char **stems; // of the photo that Roboflow copied, if it did
    const char **keys;
    Grouping *grouping;
} Linker;

static int root_of(int *parent, int photo)
{
    while (parent[photo] != photo)
        photo = parent[photo] = parent[parent[photo]];
    return photo;
}

static void count_members(const Linker *linker, const int *leader)
{
    memset(linker->members, 0, linker->count * sizeof(int));
    for (int i = 0; i < linker->count; i++)
        linker->members[leader[i]] += linker->photos[i].state == STATE_LABELLED;
}

static void link_to_leaders(const Linker *linker, const int *leader, LinkKind kind)
{
    int linked = 0;
    count_members(linker, leader);
    for (int i = 0; i < linker->count; i++) {
        linked += linker->members[i] > 1 ? linker->members[i] : 0;
        const int root = root_of(linker->parent, i);
        linker->parent[root] = root_of(linker->parent, leader[i]);
    }
    linker->grouping->linked[kind] = MAX(linker->grouping->linked[kind], linked);
}

// The first photo with a key leads all that have it. A NULL key stands alone.
static void lead_by_keys(const Linker *linker)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < linker->count; i++) {
        const char *key = linker->keys[i];
        const int *first = key ? g_hash_table_lookup(firsts, key) : NULL;
        linker->leader[i] = first ? *first : i;
        if (key && !first)
            g_hash_table_insert(firsts, (char *)key, &linker->leader[i]);
    }
}

static int by_time(const void *a, const void *b)
{
    const int64_t p = (*(const Photo *const *)a)->taken_ms,
                  q = (*(const Photo *const *)b)->taken_ms;
    return (p > q) - (p < q);
}

// A camera whose clock was never set stamps every photo alike, which says nothing of bursts.
static int64_t stopped_clock(const GPtrArray *by_time)
{
    enum { LONGEST_INSTANT = 40 }; // frames
    const Photo **photos = (const Photo **)by_time->pdata;
    const guint half = MAX(by_time->len / 2, LONGEST_INSTANT);
    for (guint i = 0; i + half < by_time->len; i++)
        if (photos[i]->taken_ms == photos[i + half]->taken_ms)
            return photos[i]->taken_ms;
    return 0;
}

static void link_bursts(const Linker *linker)
{
    g_autoptr(GPtrArray) timed = g_ptr_array_new();
    for (int i = 0; i < linker->count; i++) {
        linker->leader[i] = i;
        if (linker->photos[i].taken_ms)
            g_ptr_array_add(timed, (Photo *)&linker->photos[i]);
    }
    g_ptr_array_sort(timed, by_time);
    const int64_t stopped = stopped_clock(timed);
    const Photo *first = NULL, *previous = NULL;
    for (guint i = 0; i < timed->len; previous = timed->pdata[i++]) {
        const Photo *photo = timed->pdata[i];
        if (!first || photo->taken_ms == stopped ||
            photo->taken_ms - previous->taken_ms >= BURST_GAP_MS ||
            photo->taken_ms - first->taken_ms >= BURST_LENGTH_MS)
            first = photo;
        linker->leader[photo - linker->photos] = (int)(first - linker->photos);
    }
    link_to_leaders(linker, linker->leader, LINK_BURSTS);
}

// Roboflow names its copies of SOURCE.jpg SOURCE_jpg.rf.HASH.jpg. Sets the stems on the way.
static void link_roboflow_copies(const Linker *linker)
{
    g_autoptr(GRegex) suffix =
        g_regex_new("(?:(?:[_-](?:jpe?g|png|heic))?[.-]rf[.-][0-9a-f]{8,})+$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < linker->count; i++) {
        g_autofree char *stem = path_stem(linker->photos[i].path);
        g_autofree char *source =
            strstr(stem, ".rf.") ? g_regex_replace_literal(suffix, stem, -1, 0, "", 0, NULL) : NULL;
        linker->stems[i] = g_string_chunk_insert(linker->strings, source ? source : stem);
        if (source && !g_str_equal(source, stem))
            g_hash_table_add(sources, (char *)linker->stems[i]);
    }
    for (int i = 0; i < linker->count; i++)
        linker->keys[i] = g_hash_table_lookup(sources, linker->stems[i]);
    lead_by_keys(linker);
    link_to_leaders(linker, linker->leader, LINK_ROBOFLOW);
}

static const char *without_tile_number(const Linker *linker, const char *stem)
{
    const char *mark = strrchr(stem, '_');
    if (!mark || !mark[1] || mark[1 + strspn(mark + 1, "0123456789")])
        return NULL;
    return g_string_chunk_insert_len(linker->strings, stem, mark - stem);
}

// IMG_0001 looks like a tile of IMG. A stem with that many numbers is a camera's counter: it links
// nothing, and does not stop the real tiles beside it from being grouped.
static void link_tiles(const Linker *linker)
{
    for (int i = 0; i < linker->count; i++)
        linker->keys[i] = without_tile_number(linker, linker->stems[i]);
    lead_by_keys(linker);
    count_members(linker, linker->leader);
    const int largest = linker->labelled * TILE_GROUP_PERCENT / 100;
    int groups = 0, families = 0, in_families = 0;
    for (int i = 0; i < linker->count; i++) {
        const int size = linker->members[i];
        groups += size > 0 && size <= largest;
        families += size > 1;
        in_families += size > 1 ? size : 0;
        if (linker->members[linker->leader[i]] > largest)
            linker->leader[i] = i;
    }
    if (groups >= FEWEST_TILE_GROUPS)
        link_to_leaders(linker, linker->leader, LINK_TILES);
    // One or two such stems are just the cameras' names.
    if (families > 2)
        linker->grouping->doubtful_tiles = in_families - linker->grouping->linked[LINK_TILES];
}

static void link_folders(const Linker *linker)
{
    for (int i = 0; i < linker->count; i++) {
        const char *path = linker->photos[i].path;
        linker->keys[i] = g_string_chunk_insert_len(linker->strings, path, path_name(path) - path);
    }
    lead_by_keys(linker);
    link_to_leaders(linker, linker->leader, LINK_FOLDERS);
}

// The text of the pattern's groups, or of the whole match if it has none. NULL if it does not
// match.
static const char *matched_text(const Linker *linker, const GRegex *pattern, const char *path)
{
    g_autofree char *bytes = path_stem(path);
    g_autofree char *stem = g_utf8_make_valid(bytes, -1);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, stem, 0, &match))
        return NULL;
    g_auto(GStrv) texts = g_match_info_fetch_all(match);
    g_autofree char *key = g_strjoinv("/", texts[1] ? texts + 1 : texts);
    return *key ? g_string_chunk_insert(linker->strings, key) : NULL;
}

static bool link_pattern(const Linker *linker, const char *text, Error *error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) pattern = g_regex_new(text, 0, 0, &cause);
    if (!pattern)
        return fail_usage(error, "--group-by: %s", cause->message);
    int unmatched = 0;
    for (int i = 0; i < linker->count; i++) {
        linker->keys[i] = matched_text(linker, pattern, linker->photos[i].path);
        unmatched += !linker->keys[i] && linker->photos[i].state == STATE_LABELLED;
    }
    if (unmatched && unmatched == linker->labelled)
        return fail_usage(error,
                          "--group-by '%s' matches no photo's stem, such as that of %s; give "
                          "folder, none, or a regular expression such as '^[^_]+'",
                          text, linker->photos[0].path);
    linker->grouping->unmatched = MAX(linker->grouping->unmatched, unmatched);
    lead_by_keys(linker);
    link_to_leaders(linker, linker->leader, LINK_PATTERNS);
    return true;
}

static int by_content(const void *a, const void *b)
{
    const uint64_t p = (*(const Photo *const *)a)->hash, q = (*(const Photo *const *)b)->hash;
    return (p > q) - (p < q);
}

static void number_groups(const Linker *linker)
{
    Grouping *grouping = linker->grouping;
    int *number_of_root = linker->leader, next = 0;
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(linker->count);
    for (int i = 0; i < linker->count; i++) {
        g_ptr_array_add(sorted, (Photo *)&linker->photos[i]);
        number_of_root[i] = -1;
    }
    g_ptr_array_sort(sorted, by_content);
    for (int i = 0; i < linker->count; i++) {
        const int photo = (int)((const Photo *)sorted->pdata[i] - linker->photos);
        int *number = &number_of_root[root_of(linker->parent, photo)];
        grouping->group[photo] = *number = *number < 0 ? next++ : *number;
    }
    count_members(linker, grouping->group);
    for (int group = 0; group < next; group++) {
        grouping->count += linker->members[group] > 0;
        grouping->largest = MAX(grouping->largest, linker->members[group]);
    }
}

bool grouping_find(const Photo *photos, int count, const int *exact, const int *near,
                   const char *rules, Grouping *grouping, Error *error)
{
    *grouping = (Grouping){.group = g_new(int, count)};
    g_autofree int *parent = g_new(int, count);
    g_autofree int *leader = g_new(int, count);
    g_autofree int *members = g_new(int, count);
    g_autofree const char **stems = g_new(const char *, count);
    g_autofree const char **keys = g_new(const char *, count);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    Linker linker = {photos, count, 0, parent, leader, members, strings, stems, keys, grouping};
    for (int i = 0; i < count; i++) {
        parent[i] = i;
        linker.labelled += photos[i].state == STATE_LABELLED;
    }
    g_auto(GStrv) added = g_strsplit(rules, "\n", 0);
    link_to_leaders(&linker, exact, LINK_COPIES);
    if (!g_strv_contains((const char *const *)added, "none")) {
        link_to_leaders(&linker, near, LINK_NEAR_COPIES);
        link_bursts(&linker);
        link_roboflow_copies(&linker);
        link_tiles(&linker);
    }
    for (char **rule = added; *rule; rule++) {
        if (g_str_equal(*rule, "folder"))
            link_folders(&linker);
        else if (!g_str_equal(*rule, "none") && !link_pattern(&linker, *rule, error))
            return false;
    }
    number_groups(&linker);
    return true;
}

void grouping_clear(Grouping *grouping)
{
    g_clear_pointer(&grouping->group, g_free);
}

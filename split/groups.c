// Each rule gives every photo a leader among those it ties together, and a union-find forest
// merges what all the rules say.
#include "split/groups.h"

#include "base/paths.h"
#include "ingest/video_source.h"
#include "split/families.h"
#include "split/forest.h"
#include "split/overlaps.h"

#include <stdlib.h>

typedef struct {
    const Split *split;
    const Photo *photos;
    const bool *is_labelled; // by photo
    int count, labelled;
    int *parent;
    int *leader, *members; // of the rule at hand, by photo; `members` counts labelled ones
    GStringChunk *strings;
    const char **keys;
    Grouping *grouping;
} Linker;

static void count_members(const Linker *linker, const int *leader)
{
    memset(linker->members, 0, linker->count * sizeof(int));
    for (int i = 0; i < linker->count; i++)
        linker->members[leader[i]] += linker->is_labelled[i] && !is_at_cut(linker->split, i);
}

static void link_to_leaders(const Linker *linker, const int *leader, LinkKind kind)
{
    int linked = 0;
    count_members(linker, leader);
    for (int i = 0; i < linker->count; i++) {
        linked += linker->members[i] > 1 ? linker->members[i] : 0;
        forest_join(linker->parent, i, leader[i]);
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

// Each step takes in the one before.
static bool link_by_default(const Linker *linker, const int *near, Progress *progress, Error *error)
{
    link_to_leaders(linker, near, LINK_NEAR_COPIES);
    int *overlap = linker->grouping->overlap = overlaps_find(linker->split, near, progress, error);
    if (!overlap)
        return false;
    linker->grouping->near = g_memdup2(near, linker->count * sizeof *near);
    link_to_leaders(linker, overlap, LINK_OVERLAPS);
    g_autofree int *families = families_join(linker->split, linker->is_labelled, overlap);
    link_to_leaders(linker, families, LINK_FAMILIES);
    return true;
}

// A saved frame belongs to the folder of its video.
static void link_folders(const Linker *linker)
{
    for (int i = 0; i < linker->count; i++) {
        g_autofree char *video = video_source_of(linker->photos[i].file);
        const char *path = video ? video : linker->photos[i].path;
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
        unmatched += !linker->keys[i] && linker->is_labelled[i];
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
        int *number = &number_of_root[forest_root(linker->parent, photo)];
        grouping->group[photo] = *number = *number < 0 ? next++ : *number;
    }
    count_members(linker, grouping->group);
    for (int group = 0; group < next; group++) {
        grouping->count += linker->members[group] > 0;
        grouping->largest = MAX(grouping->largest, linker->members[group]);
    }
}

bool grouping_find(const GroupingRequest *request, Grouping *grouping, Progress *progress,
                   Error *error)
{
    const Photo *photos = request->split->dataset->photos;
    const int count = request->split->dataset->photo_count;
    g_autofree bool *is_labelled = g_new(bool, count);
    *grouping = (Grouping){.group = g_new(int, count)};
    g_autofree int *parent = g_new(int, count);
    g_autofree int *leader = g_new(int, count);
    g_autofree int *members = g_new(int, count);
    g_autofree const char **keys = g_new(const char *, count);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    Linker linker = {.split = request->split,
                     .photos = photos,
                     .is_labelled = is_labelled,
                     .count = count,
                     .parent = parent,
                     .leader = leader,
                     .members = members,
                     .strings = strings,
                     .keys = keys,
                     .grouping = grouping};
    for (int i = 0; i < count; i++) {
        parent[i] = i;
        is_labelled[i] = photos[i].state == STATE_LABELLED ||
                         (request->soon_labelled && request->soon_labelled[i]);
        linker.labelled += is_labelled[i];
    }
    g_auto(GStrv) added = g_strsplit(request->rules, "\n", 0);
    link_to_leaders(&linker, request->duplicates->exact, LINK_COPIES);
    if (!g_strv_contains((const char *const *)added, "none") &&
        !link_by_default(&linker, request->duplicates->near, progress, error))
        return false;
    for (char **rule = added; *rule; rule++) {
        if (g_str_equal(*rule, "folder"))
            link_folders(&linker);
        else if (!g_str_equal(*rule, "none") && !link_pattern(&linker, *rule, error))
            return false;
    }
    number_groups(&linker);
    return true;
}

bool grouping_for_leaks(const Split *split, Duplicates *duplicates, Grouping *grouping,
                        Progress *progress, Error *error)
{
    const char *rules = split->settings.group_by;
    *duplicates = duplicates_stored_or_found(split);
    const GroupingRequest request = {split, duplicates,
                                     .rules = g_str_equal(rules, "none") ? "" : rules};
    return grouping_find(&request, grouping, progress, error);
}

void grouping_clear(Grouping *grouping)
{
    g_clear_pointer(&grouping->group, g_free);
    g_clear_pointer(&grouping->overlap, g_free);
    g_clear_pointer(&grouping->near, g_free);
}

#include "split/families.h"

#include "base/digest.h"
#include "base/paths.h"
#include "split/forest.h"
#include "split/neighbours.h"

// A large family may be a camera's counter or a day's folder. So the weaker the evidence, the
// smaller the fraction of the labelled photos that a family may hold, in per cent.
enum {
    FRACTION_IF_JOINED = 20, // two thirds of the family itself overlap
    FRACTION_IF_MOST_LINKED =
        15, // half of the branches of the families named like it overlap another
    FRACTION_IF_SOME_LINKED = 5, // a tenth of those do
    LEAST_LINKED = 6,
    MOST_PHOTOS = 64, // in a family that is taken on the evidence of others
};

// A photo in one of its families. The keys are digests.
typedef struct {
    uint64_t family, last_word; // the latter is the same for all words with a digit
    uint64_t branch;            // the word that follows the family's
    int words_left, overlap, photo;
} Member;

typedef struct {
    const Member *members;
    int size, labelled;
    int largest_overlap;  // the most members that pixels join
    int branches, linked; // the latter overlap another branch
    bool has_cut;
    bool has_several_times; // of capture, so it is not all from one photo
    uint64_t scheme;        // shared by families that are named alike
} Family;

static const char *end_of_word(const char *at, const char *end)
{
    while (at < end && is_word_byte(*at))
        at++;
    return at;
}

static const char *start_of_word(const char *at, const char *end)
{
    while (at < end && !is_word_byte(*at))
        at++;
    return at;
}

static uint64_t shape_of_word(const char *word, const char *end)
{
    const bool has_digit = word + strcspn(word, "0123456789") < end;
    return has_digit ? 0 : digest_bytes(0, word, (size_t)(end - word));
}

// `text` is the photo's path, or the end of it.
static void add_members(GArray *members, const char *text, Member member, const char *path)
{
    const char *end = end_of_words(path);
    const guint first = members->len;
    for (const char *word = start_of_word(text, end); word < end;) {
        const char *after = end_of_word(word, end), *next = start_of_word(after, end);
        member.family = digest_bytes(text == path, text, (size_t)(after - text));
        member.last_word = shape_of_word(word, after);
        member.branch = next < end ? digest_bytes(0, next, (size_t)(end_of_word(next, end) - next))
                                   : digest_text(1, path);
        g_array_append_val(members, member);
        word = next;
    }
    for (guint i = first; i < members->len; i++)
        g_array_index(members, Member, i).words_left = (int)(members->len - 1 - i);
}

static int by_family_and_overlap(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    return a->overlap - b->overlap;
}

static void count_branches(Family *family)
{
    const Member *members = family->members;
    for (int i = 0; i < family->size; i++) {
        bool is_first = true, linked = false;
        for (int j = 0; j < i; j++)
            is_first &= members[j].branch != members[i].branch;
        for (int j = i; is_first && j < family->size; j++)
            for (int k = 0; members[j].branch == members[i].branch && k < family->size; k++)
                linked |= members[k].overlap == members[j].overlap &&
                          members[k].branch != members[j].branch;
        family->branches += is_first;
        family->linked += linked;
    }
}

// The family of the first of `count` sorted members.
static Family family_at(const Split *split, const bool *is_labelled, const Member *members,
                        int count)
{
    Family family = {.members = members};
    int words_left = 0;
    int64_t taken_ms = 0;
    for (int i = 0, run = 0; i < count && members[i].family == members->family; i++) {
        const Photo *photo = &split->dataset->photos[members[i].photo];
        run = i && members[i].overlap == members[i - 1].overlap ? run + 1 : 1;
        family.size++;
        family.labelled += is_labelled[members[i].photo];
        family.largest_overlap = MAX(family.largest_overlap, run);
        family.has_cut |= is_at_cut(split, members[i].photo);
        taken_ms = taken_ms ? taken_ms : photo->taken_ms;
        family.has_several_times |= photo->taken_ms && photo->taken_ms != taken_ms;
        words_left = MAX(words_left, members[i].words_left);
    }
    family.scheme = digest_number(members->last_word, (uint64_t)words_left);
    if (family.size <= MOST_PHOTOS)
        count_branches(&family);
    return family;
}

static void join_family(const Family *family, int *parent)
{
    for (int i = 1; i < family->size; i++)
        forest_join(parent, family->members[0].photo, family->members[i].photo);
}

static int by_scheme(const void *a, const void *b)
{
    const uint64_t p = ((const Family *)a)->scheme, q = ((const Family *)b)->scheme;
    return (p > q) - (p < q);
}

static void join_by_scheme(GArray *small, int labelled, int *parent)
{
    g_array_sort(small, by_scheme);
    const Family *families = (const Family *)small->data;
    for (guint first = 0, end = 0; first < small->len; first = end) {
        int branches = 0, linked = 0;
        for (; end < small->len && families[end].scheme == families[first].scheme; end++) {
            branches += families[end].branches;
            linked += families[end].linked;
        }
        const int fraction =
            2 * linked >= branches ? FRACTION_IF_MOST_LINKED : FRACTION_IF_SOME_LINKED;
        for (guint i = first; i < end && linked >= LEAST_LINKED && 10 * linked >= branches; i++)
            if (100 * families[i].labelled <= fraction * labelled)
                join_family(&families[i], parent);
    }
}

int *families_join(const Split *split, const bool *is_labelled, const int *overlap)
{
    const Dataset *dataset = split->dataset;
    int *parent = g_new(int, dataset->photo_count + 1), labelled = 0;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    for (int i = 0; i < dataset->photo_count; i++) {
        const char *path = dataset->photos[i].path;
        const Member member = {.overlap = overlap[i], .photo = i};
        parent[i] = overlap[i];
        labelled += is_labelled[i];
        add_members(members, path, member, path);
        if (path_name(path) != path)
            add_members(members, path_name(path), member, path);
    }
    g_array_sort(members, by_family_and_overlap);
    g_autoptr(GArray) small = g_array_new(FALSE, FALSE, sizeof(Family));
    for (guint at = 0; at < members->len;) {
        const Family family = family_at(split, is_labelled, &g_array_index(members, Member, at),
                                        (int)(members->len - at));
        at += family.size;
        if (family.has_cut || 100 * family.labelled > FRACTION_IF_JOINED * labelled)
            continue;
        if (3 * family.largest_overlap >= 2 * family.size)
            join_family(&family, parent);
        if (family.branches > 1 && !family.has_several_times)
            g_array_append_val(small, family);
    }
    join_by_scheme(small, labelled, parent);
    for (int i = 0; i < dataset->photo_count; i++)
        parent[i] = forest_root(parent, i);
    return parent;
}

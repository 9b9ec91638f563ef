// Near-duplicates are found without comparing all pairs. Candidates are photos whose sketches agree
// in one of several fixed sets of bits, neighbours in path order, as a burst's frames are, and
// photos with the same boxes. Their signatures must be alike, and then their thumbnails, where the
// fruit are.
#include "ingest/duplicates.h"

#include "base/random.h"
#include "db/thumbnails.h"
#include "ingest/likeness.h"

#include <stdlib.h>

// A group takes in only photos this like its first, so a walk along a row is not chained into one.
#define GROUP_LIKENESS 0.4
// Most candidates are unrelated, and fail this cheaper test.
#define WORTH_ALIGNING 0.3
// A mirrored or turned copy is made by a program, so it must match closely, and with no aligning.
#define POSED_LIKENESS 0.75
// Photos whose signatures and boxes both agree are tried before all others.
#define SAME_LAYOUT 2.0

enum {
    BIT_SETS = 32,
    SET_BITS = 16,
    KEYS = 1 << SET_BITS,
    MAX_DIFFERING_BITS = 16,
    MAX_CANDIDATES = 32, // for one photo in one bit set: a fixed camera makes thousands alike
    MEMBERS_CHECKED = 16,
    MAX_REFUSALS = 2, // for one photo: on a fixed background, all links but the closest are false
    POSED_BIT_SETS = 4,
    POSED_DIFFERING_BITS = 8,
};

typedef struct {
    int a, b;
    double likeness;
    int pose; // of `b`; if it is not 0, one is the other mirrored or turned
} Link;

// Over the distinct contents that are not blank. They are ordered by hash, so that no result
// depends on file names but for the extra candidates.
typedef struct {
    int count;
    int *photos; // the lowest index of a photo with each content
    Descriptor *descriptors;
    uint64_t *sketches;
    GArray *links;
} Search;

static int by_hash(const void *left, const void *right, void *photos)
{
    const int a = *(const int *)left, b = *(const int *)right;
    const uint64_t a_hash = ((Photo *)photos)[a].hash, b_hash = ((Photo *)photos)[b].hash;
    return a_hash != b_hash ? (a_hash < b_hash ? -1 : 1) : a - b;
}

// Fills `exact`, and gives the first photo of each content.
static int find_copies(const Dataset *dataset, int *exact, int *firsts)
{
    int count = 0, distinct = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        exact[i] = i;
        if (dataset->photos[i].hash)
            firsts[count++] = i;
    }
    qsort_r(firsts, (size_t)count, sizeof *firsts, by_hash, (Photo *)dataset->photos);
    for (int i = 0; i < count; i++)
        if (distinct &&
            dataset->photos[firsts[i]].hash == dataset->photos[firsts[distinct - 1]].hash)
            exact[firsts[i]] = firsts[distinct - 1];
        else
            firsts[distinct++] = firsts[i];
    return distinct;
}

int *duplicates_find_exact(const Dataset *dataset)
{
    int *exact = g_new(int, dataset->photo_count + 1);
    g_autofree int *firsts = g_new(int, dataset->photo_count + 1);
    find_copies(dataset, exact, firsts);
    return exact;
}

static void add_link(Search *search, Link link)
{
#pragma omp critical(duplicate_links)
    g_array_append_val(search->links, link);
}

static void try_link(Search *search, int a, int b)
{
    const Descriptor *first = &search->descriptors[MIN(a, b)],
                     *second = &search->descriptors[MAX(a, b)];
    const double value = first->blank || second->blank ? 0 : likeness_aligned(first, second);
    if (value >= NEAR_LIKENESS)
        add_link(search, (Link){MIN(a, b), MAX(a, b), value, 0});
}

typedef struct {
    int bits[SET_BITS];
    uint64_t mask;
} BitSet;

static BitSet bit_set(int index)
{
    int order[63]; // bit 0 is the mean brightness, whose sign says nothing
    Random random = random_stream(0, (uint64_t)index);
    random_permutation(&random, order, 63);
    BitSet set = {0};
    for (int i = 0; i < SET_BITS; i++) {
        set.bits[i] = order[i] + 1;
        set.mask |= (uint64_t)1 << set.bits[i];
    }
    return set;
}

static unsigned key_in(const BitSet *set, uint64_t sketch)
{
    unsigned key = 0;
    for (int i = 0; i < SET_BITS; i++)
        key = key << 1 | (sketch >> set->bits[i] & 1);
    return key;
}

typedef struct {
    uint64_t sketch;
    int content;
} Entry;

// The contents sorted by their key in one bit set. Those that are compared lie side by side, which
// keeps a large dataset's work in the cache.
typedef struct {
    Entry *entries;
    int *starts; // by key, and one more
} Buckets;

static void buckets_clear(Buckets *buckets)
{
    g_free(buckets->entries);
    g_free(buckets->starts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buckets, buckets_clear)

static Buckets buckets_of(const uint64_t *sketches, int count, const BitSet *set)
{
    const Buckets buckets = {g_new(Entry, count + 1), g_new0(int, KEYS + 1)};
    g_autofree unsigned *keys = g_new(unsigned, count + 1);
    for (int i = 0; i < count; i++) {
        keys[i] = key_in(set, sketches[i]);
        buckets.starts[keys[i]]++;
    }
    for (int key = 0; key < KEYS; key++)
        buckets.starts[key + 1] += buckets.starts[key];
    for (int i = count; i-- > 0;)
        buckets.entries[--buckets.starts[keys[i]]] = (Entry){sketches[i], i};
    return buckets;
}

static void link_in_pose(Search *search, const Buckets *buckets, int key, Entry posed, int pose)
{
    const int end = buckets->starts[key + 1];
    for (int i = end; i-- > MAX(buckets->starts[key], end - MAX_CANDIDATES);) {
        const int a = posed.content, b = buckets->entries[i].content;
        if (__builtin_popcountll(posed.sketch ^ buckets->entries[i].sketch) <=
                POSED_DIFFERING_BITS &&
            !search->descriptors[a].blank &&
            likeness_in_pose(&search->descriptors[b], &search->descriptors[a], pose) >=
                POSED_LIKENESS) {
            add_link(search, (Link){b, a, 0, pose});
            return;
        }
    }
}

// Such copies are how people enlarge a training set.
static void link_posed(Search *search, const BitSet *set, const Buckets *buckets)
{
    const int count = search->count;
    g_autofree uint64_t *transposed = g_new(uint64_t, count + 1);
    g_autofree uint64_t *sketches = g_new(uint64_t, count + 1);
    for (int i = 0; i < count; i++)
        transposed[i] = sketch_in_pose(search->sketches[i], POSE_TRANSPOSED);
    for (int pose = 1; pose < POSE_COUNT; pose++) {
        const uint64_t *unmirrored = pose & POSE_TRANSPOSED ? transposed : search->sketches;
        for (int i = 0; i < count; i++)
            sketches[i] = sketch_in_pose(unmirrored[i], pose & ~POSE_TRANSPOSED);
        g_auto(Buckets) posed = buckets_of(sketches, count, set);
        for (int key = 0; key < KEYS; key++)
            for (int i = posed.starts[key]; i < posed.starts[key + 1]; i++)
                link_in_pose(search, buckets, key, posed.entries[i], pose);
    }
}

// Whether the pair is close, and no earlier bit set has found it.
static bool is_candidate(uint64_t differing, const BitSet *sets, int index)
{
    if (__builtin_popcountll(differing) > MAX_DIFFERING_BITS)
        return false;
    for (int other = 0; other < index; other++)
        if (!(differing & sets[other].mask))
            return false;
    return true;
}

static void prefetch_steps(const Descriptor *descriptor)
{
    enum { CACHE_LINE = 64 };
    for (size_t at = 0; at < sizeof descriptor->steps; at += CACHE_LINE)
        __builtin_prefetch((const char *)descriptor->steps + at);
}

// Waiting for memory would take longer than comparing, so the descriptors are fetched some pairs
// ahead.
static void try_candidates(Search *search, const Link *pairs, int count)
{
    enum { AHEAD = 4 };
    for (int i = 0; i < count; i++) {
        prefetch_steps(&search->descriptors[pairs[MIN(i + AHEAD, count - 1)].a]);
        prefetch_steps(&search->descriptors[pairs[MIN(i + AHEAD, count - 1)].b]);
        if (likeness_reaches(&search->descriptors[pairs[i].a], &search->descriptors[pairs[i].b],
                             WORTH_ALIGNING))
            try_link(search, pairs[i].a, pairs[i].b);
    }
}

static void link_by_bit_set(Search *search, const BitSet *sets, int index)
{
    g_auto(Buckets) buckets = buckets_of(search->sketches, search->count, &sets[index]);
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Link));
    for (int key = 0; key < KEYS; key++)
        for (int i = buckets.starts[key] + 1; i < buckets.starts[key + 1]; i++)
            for (int j = MAX(buckets.starts[key], i - MAX_CANDIDATES); j < i; j++) {
                const Entry a = buckets.entries[i], b = buckets.entries[j];
                if (is_candidate(a.sketch ^ b.sketch, sets, index))
                    g_array_append_vals(pairs, &(Link){.a = a.content, .b = b.content}, 1);
            }
    try_candidates(search, (const Link *)pairs->data, (int)pairs->len);
    if (index < POSED_BIT_SETS)
        link_posed(search, &sets[index], &buckets);
}

static int by_photo(const void *a, const void *b, void *photos)
{
    return ((int *)photos)[*(const int *)a] - ((int *)photos)[*(const int *)b];
}

// Where a labelled content's boxes lie on average, in fractions of the photo.
typedef struct {
    int content, fruit;
    double x, y;
} Layout;

static int by_fruit_and_place(const void *left, const void *right)
{
    const Layout *a = left, *b = right;
    if (a->fruit != b->fruit)
        return a->fruit - b->fruit;
    return (a->x > b->x) - (a->x < b->x);
}

static Layout layout_of(const Photo *photo, int content)
{
    Layout layout = {.content = content, .fruit = photo->fruit_count};
    for (int i = 0; i < photo->fruit_count; i++) {
        const Box box = photo->fruit[i].box;
        layout.x += (box.xmin + box.xmax) / 2 / photo->width / photo->fruit_count;
        layout.y += (box.ymin + box.ymax) / 2 / photo->height / photo->fruit_count;
    }
    return layout;
}

static bool signatures_agree(const Signature *a, const Signature *b)
{
    enum { MOST_GREY_LEVELS = 4 };
    const uint8_t *first = (const uint8_t *)a->grey, *second = (const uint8_t *)b->grey;
    for (size_t i = 0; i < sizeof a->grey; i++)
        if (abs(first[i] - second[i]) > MOST_GREY_LEVELS)
            return false;
    return true;
}

// Small fruit before a plain or fixed background hardly show in a signature, so their boxes have
// to single a copy out.
static void link_by_layout(Search *search, const Dataset *dataset)
{
    const double rounding = 0.004;
    g_autoptr(GArray) layouts = g_array_new(FALSE, FALSE, sizeof(Layout));
    for (int i = 0; i < search->count; i++) {
        const Layout layout = layout_of(&dataset->photos[search->photos[i]], i);
        if (layout.fruit)
            g_array_append_val(layouts, layout);
    }
    g_array_sort(layouts, by_fruit_and_place);
    const Layout *all = (const Layout *)layouts->data;
    for (int i = 1; i < (int)layouts->len; i++)
        for (int j = i - 1; j >= MAX(0, i - MAX_CANDIDATES); j--) {
            if (all[j].fruit != all[i].fruit || all[i].x - all[j].x > rounding)
                break;
            const int a = all[j].content, b = all[i].content;
            if (fabs(all[i].y - all[j].y) <= rounding &&
                signatures_agree(search->descriptors[a].signature,
                                 search->descriptors[b].signature))
                add_link(search, (Link){MIN(a, b), MAX(a, b), SAME_LAYOUT, 0});
        }
}

static void find_links(Search *search, const Dataset *dataset)
{
    BitSet sets[BIT_SETS];
    for (int i = 0; i < BIT_SETS; i++)
        sets[i] = bit_set(i);
    g_autofree int *by_path = g_new(int, search->count + 1);
    for (int i = 0; i < search->count; i++)
        by_path[i] = i;
    qsort_r(by_path, (size_t)search->count, sizeof *by_path, by_photo, search->photos);
#pragma omp parallel if (search->count > 1000)
    {
#pragma omp for
        for (int i = 0; i < search->count; i++) {
            descriptor_of(&dataset->photos[search->photos[i]].signature, &search->descriptors[i]);
            search->sketches[i] = search->descriptors[i].sketch;
        }
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < BIT_SETS; i++)
            link_by_bit_set(search, sets, i);
#pragma omp for schedule(dynamic, 256)
        for (int i = 1; i < search->count; i++)
            try_link(search, by_path[i - 1], by_path[i]);
    }
    link_by_layout(search, dataset);
}

static int by_falling_likeness(const void *left, const void *right)
{
    const Link *a = left, *b = right;
    if (a->likeness != b->likeness)
        return a->likeness > b->likeness ? -1 : 1;
    if (a->a != b->a)
        return a->a - b->a;
    return a->b != b->b ? a->b - b->b : a->pose - b->pose;
}

// A content's place in its group, whose members form a ring.
typedef struct {
    int first, next, size;
    int refusals; // links of this content that the thumbnails did not confirm
} Member;

static bool may_join(const Search *search, const Member *members, int group, int joiner)
{
    for (int i = 0, at = joiner; i < MIN(members[joiner].size, MEMBERS_CHECKED);
         i++, at = members[at].next)
        if (likeness_aligned(&search->descriptors[group], &search->descriptors[at]) <
            GROUP_LIKENESS)
            return false;
    return true;
}

// A photo that went missing before cit kept thumbnails has only its signature to go by.
static bool confirm(const Search *search, const Dataset *dataset, const Link *link, Member *members)
{
    if (MIN(members[link->a].refusals, members[link->b].refusals) >= MAX_REFUSALS)
        return false;
    g_autoptr(PhotoView) a = view_load(dataset, &dataset->photos[search->photos[link->a]]);
    g_autoptr(PhotoView) b = view_load(dataset, &dataset->photos[search->photos[link->b]]);
    if (!a || !b || views_are_alike(a, b, link->pose))
        return true;
    members[link->a].refusals++;
    members[link->b].refusals++;
    return false;
}

// The closest pairs join first, so a copy is never parted from its original.
static void join_groups(const Search *search, const Dataset *dataset, Member *members)
{
    g_array_sort(search->links, by_falling_likeness);
    for (guint i = 0; i < search->links->len; i++) {
        const Link *link = &g_array_index(search->links, Link, i);
        const int a = members[link->a].first, b = members[link->b].first;
        const int group = members[a].size >= members[b].size ? a : b, joiner = a + b - group;
        const bool may_chain = !link->pose && link->likeness != SAME_LAYOUT;
        if (a == b || (may_chain && !may_join(search, members, group, joiner)))
            continue;
        if (!confirm(search, dataset, link, members))
            continue;
        for (int at = joiner; members[at].first != group; at = members[at].next)
            members[at].first = group;
        const int after_first = members[group].next;
        members[group].next = members[joiner].next;
        members[joiner].next = after_first;
        members[group].size += members[joiner].size;
    }
}

Duplicates duplicates_find(const Dataset *dataset)
{
    const int photo_count = dataset->photo_count;
    Duplicates found = {g_new(int, photo_count + 1), g_new(int, photo_count + 1)};
    g_autofree int *photos = g_new(int, photo_count + 1);
    const int count = find_copies(dataset, found.exact, photos);

    g_autofree Descriptor *descriptors = g_new(Descriptor, count + 1);
    g_autofree uint64_t *sketches = g_new(uint64_t, count + 1);
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    Search search = {count, photos, descriptors, sketches, links};
    find_links(&search, dataset);
    g_autofree Member *members = g_new0(Member, count + 1);
    for (int i = 0; i < count; i++)
        members[i] = (Member){i, i, 1, 0};
    join_groups(&search, dataset, members);

    for (int i = 0; i < photo_count; i++)
        found.near[i] = i;
    for (int i = 0; i < count; i++) {
        int *lowest = &found.near[photos[members[i].first]];
        *lowest = MIN(*lowest, photos[i]);
    }
    for (int i = 0; i < count; i++)
        found.near[photos[i]] = found.near[photos[members[i].first]];
    for (int i = 0; i < photo_count; i++)
        found.near[i] = found.near[found.exact[i]];
    return found;
}

static bool is_unmoved(const Photo *first, const Photo *second)
{
    Descriptor a, b;
    descriptor_of(&first->signature, &a);
    descriptor_of(&second->signature, &b);
    bool same = a.blank || b.blank || signatures_agree(a.signature, b.signature);
    for (int pose = 0; pose < POSE_COUNT && !same; pose++)
        same = likeness_in_pose(&a, &b, pose) >= POSED_LIKENESS;
    return same;
}

int *duplicates_unmoved(const Dataset *dataset, const int *near)
{
    int *original = g_new(int, dataset->photo_count + 1);
    g_autofree int *next = g_new(int, dataset->photo_count + 1); // of a group's originals
    for (int i = 0; i < dataset->photo_count; i++) {
        int at = near[i];
        next[i] = i;
        while (at != i && !is_unmoved(&dataset->photos[at], &dataset->photos[i])) {
            if (next[at] == at)
                next[at] = i;
            at = next[at];
        }
        original[i] = at;
    }
    return original;
}

void duplicates_clear(Duplicates *duplicates)
{
    g_clear_pointer(&duplicates->exact, g_free);
    g_clear_pointer(&duplicates->near, g_free);
}

#include "split/overlaps.h"

#include "base/digest.h"
#include "db/splits.h"
#include "db/thumbnails.h"
#include "split/forest.h"
#include "split/neighbours.h"
#include "split/videos.h"

enum {
    METHOD_VERSION = 2, // raise it if overlaps or near-copies change, to make stored ones stale
    NEAR_PLACES = 3,    // in the row of neighbours
    FAR_PLACES = 24,
    MOST_VIEWS = 1024,          // in memory at once
    MOST_FRAMES_COMPARED = 512, // of one video, each with each
};

typedef struct {
    int a, b;
} Pair;

typedef struct {
    const Dataset *dataset;
    Progress *progress;
    int *parent;
    GHashTable *proposed; // every pair so far
    GArray *waiting;      // of Pair
    PhotoView **views;    // by photo
    GArray *loaded;       // the photos that have one
    guint prepared;       // of those
} Search;

static void search_clear(Search *search)
{
    g_hash_table_unref(search->proposed);
    g_array_unref(search->waiting);
    g_array_unref(search->loaded);
    g_free(search->views);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static bool are_joined(const Search *search, int a, int b)
{
    bool joined;
#pragma omp critical(overlap_forest)
    joined = forest_root(search->parent, a) == forest_root(search->parent, b);
    return joined;
}

// Which pairs are skipped as joined already depends on the threads' timing; the trees do not.
static void compare_waiting(Search *search)
{
    const int *loaded = (const int *)search->loaded->data;
    const Pair *pairs = (const Pair *)search->waiting->data;
#pragma omp parallel if (search->waiting->len > 256)
    {
#pragma omp for schedule(dynamic, 16)
        for (guint i = search->prepared; i < search->loaded->len; i++)
            view_prepare(search->views[loaded[i]]);
#pragma omp for schedule(dynamic, 64)
        for (guint i = 0; i < search->waiting->len; i++) {
            const Pair pair = pairs[i];
            if (are_joined(search, pair.a, pair.b) ||
                !views_overlap(search->views[pair.a], search->views[pair.b], &(Motion){0}))
                continue;
#pragma omp critical(overlap_forest)
            forest_join(search->parent, pair.a, pair.b);
        }
    }
    search->prepared = search->loaded->len;
    g_array_set_size(search->waiting, 0);
}

static void drop_views(Search *search)
{
    for (guint i = 0; i < search->loaded->len; i++)
        g_clear_pointer(&search->views[g_array_index(search->loaded, int, i)], view_free);
    g_array_set_size(search->loaded, search->prepared = 0);
}

static bool load_view(Search *search, int photo)
{
    if (!search->views[photo]) {
        search->views[photo] = view_load(search->dataset, &search->dataset->photos[photo]);
        if (search->views[photo])
            g_array_append_val(search->loaded, photo);
    }
    return search->views[photo];
}

static void propose(Search *search, int a, int b)
{
    // By content, so that the verdict does not depend on the names.
    const bool in_order = search->dataset->photos[a].hash < search->dataset->photos[b].hash;
    const Pair pair = {in_order ? a : b, in_order ? b : a};
    const size_t key = (size_t)pair.a * (size_t)search->dataset->photo_count + (size_t)pair.b;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (are_joined(search, a, b) || !g_hash_table_add(search->proposed, GSIZE_TO_POINTER(key)))
        return;
    if (search->loaded->len >= MOST_VIEWS) {
        compare_waiting(search);
        drop_views(search);
    }
    if (load_view(search, a) && load_view(search, b))
        g_array_append_val(search->waiting, pair);
}

static void compare_near(Search *search, const int *row, int length)
{
    for (int i = 1; i < length && !progress_is_cancelled(search->progress); i++) {
        for (int j = i - 1; j >= MAX(0, i - NEAR_PLACES); j--)
            propose(search, row[j], row[i]);
        if (i % MOST_VIEWS == 0)
            progress_advance(search->progress, "Grouping", (double)i / length, NULL);
    }
    compare_waiting(search);
}

// A run of joined neighbours may be a row of tiles, and the next row then lies further on. A few
// photos of each run look for it.
static void compare_far(Search *search, const int *row, int length)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0, in_run = 0; i + 1 < length; i++) {
        in_run = are_joined(search, row[i], row[i + 1]) ? in_run + 1 : 0;
        if (__builtin_popcount((unsigned)in_run) == 1)
            g_array_append_val(places, i);
    }
    for (guint n = 0; n < places->len; n++) {
        const int i = g_array_index(places, int, n);
        for (int j = i + NEAR_PLACES + 1; j < MIN(length, i + FAR_PLACES + 1); j++)
            propose(search, row[i], row[j]);
    }
    compare_waiting(search);
}

// A camera may come back to a tree, so the stretches of a video that was cut are compared all over.
static void compare_stretches(Search *search, const Split *split, const GArray *saved)
{
    const SavedFrame *frames = (const SavedFrame *)saved->data;
    for (guint first = 0, end = 0; first < saved->len; first = end) {
        while (end < saved->len && frames[end].video == frames[first].video)
            end++;
        const guint step = (end - first) / MOST_FRAMES_COMPARED + 1;
        for (guint i = first; i < end; i += step)
            for (guint j = first; j < i; j += step)
                if (!is_at_cut(split, frames[i].photo) && !is_at_cut(split, frames[j].photo))
                    propose(search, frames[j].photo, frames[i].photo);
    }
    compare_waiting(search);
}

// Of all that the result depends on.
static uint64_t stamp_of(const Split *split)
{
    const Dataset *dataset = split->dataset;
    uint64_t stamp = METHOD_VERSION;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        const uint64_t facts[] = {photo->hash, (uint64_t)photo->revision,
                                  placement_of(split, photo)->left_out == LEFT_CUT,
                                  photo->state == STATE_MISSING};
        stamp = digest_bytes(digest_text(stamp, photo->path), facts, sizeof facts);
    }
    return stamp;
}

int *overlaps_find(const Split *split, const int *near, Progress *progress, Error *error)
{
    const Dataset *dataset = split->dataset;
    const int count = dataset->photo_count;
    g_autofree int *parent = g_new(int, count + 1);
    if (db_load_overlaps(dataset->db, stamp_of(split), parent, count))
        return g_steal_pointer(&parent);
    for (int i = 0; i < count; i++)
        parent[i] = i;
    for (int i = 0; i < count; i++)
        forest_join(parent, i, near[i]);
    g_autoptr(GArray) frames = saved_frames(dataset);
    saved_frames_join(split, frames, parent);
    g_auto(Search) search = {.dataset = dataset,
                             .progress = progress,
                             .parent = parent,
                             .proposed = g_hash_table_new(NULL, NULL),
                             .waiting = g_array_new(FALSE, FALSE, sizeof(Pair)),
                             .views = g_new0(PhotoView *, count + 1),
                             .loaded = g_array_new(FALSE, FALSE, sizeof(int))};
    g_autoptr(GArray) row = neighbours_in_a_row(split);
    compare_near(&search, (const int *)row->data, (int)row->len);
    compare_far(&search, (const int *)row->data, (int)row->len);
    compare_stretches(&search, split, frames);
    drop_views(&search);
    if (!progress_go_on(progress, error))
        return NULL;
    if (row->len > MOST_VIEWS)
        progress_advance(progress, "Grouping", 1, NULL);
    for (int i = 0; i < count; i++)
        parent[i] = forest_root(parent, i);
    return thumbnails_ok(dataset, error) ? g_steal_pointer(&parent) : NULL;
}

void overlaps_store(const Split *split, const int *leaders, const int *near)
{
    const Dataset *dataset = split->dataset;
    db_set_overlaps(dataset->db, stamp_of(split), leaders, near, dataset->photo_count);
}

bool overlaps_are_stored(const Split *split)
{
    const Dataset *dataset = split->dataset;
    g_autofree int *leaders = g_new(int, dataset->photo_count + 1);
    return db_load_overlaps(dataset->db, stamp_of(split), leaders, dataset->photo_count);
}

Duplicates duplicates_stored_or_found(const Split *split)
{
    const Dataset *dataset = split->dataset;
    g_autofree int *near = g_new(int, dataset->photo_count + 1);
    if (!db_load_near_copies(dataset->db, stamp_of(split), near, dataset->photo_count))
        return duplicates_find(dataset);
    return (Duplicates){duplicates_find_exact(dataset), g_steal_pointer(&near)};
}

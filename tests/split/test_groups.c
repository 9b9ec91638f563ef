#include "split/groups.h"
#include "tests/support/sandbox.h"

enum { MOST = 400 };

// Criterion gives each test a process of its own.
static Photo *photos;
static int exact[MOST], near[MOST], count;
static Grouping grouping;
static Error error;

static int add(int64_t taken_ms, const char *format, ...) G_GNUC_PRINTF(2, 3);
static int add(int64_t taken_ms, const char *format, ...)
{
    photos = photos ? photos : g_new(Photo, MOST);
    va_list arguments;
    va_start(arguments, format);
    photos[count] =
        (Photo){.path = g_strdup_vprintf(format, arguments), .hash = count, .taken_ms = taken_ms};
    va_end(arguments);
    exact[count] = near[count] = count;
    return count++;
}

static int groups_by(const char *rules)
{
    grouping_clear(&grouping);
    return grouping_find(photos, count, exact, near, rules, &grouping, &error) ? grouping.count
                                                                               : -1;
}

static bool together(int a, int b)
{
    return grouping.group[a] == grouping.group[b];
}

static void add_tiles(int sources, int tiles)
{
    for (int i = 0; i < sources * tiles; i++)
        add(0, "tiles/tree%d_%d.jpg", i / tiles, i % tiles);
}

Test(groups, tiles_stay_together_from_20_groups_on)
{
    add_tiles(19, 4);
    cr_assert_eq(groups_by(""), 76);
    cr_assert_eq(grouping.doubtful_tiles, 76);
    for (int i = 0; i < 4; i++)
        add(0, "elsewhere%d/last_%d.png", i, i);
    cr_assert_eq(groups_by(""), 20);
    cr_assert(together(0, 3) && !together(3, 4) && together(76, 79));
    cr_assert_eq(groups_by("none"), 80);
}

Test(groups, a_cameras_counter_is_no_tile_and_does_not_hide_real_ones)
{
    for (int i = 0; i < 100; i++)
        add(0, "IMG_%04d.jpg", i);
    cr_assert_eq(groups_by(""), 100);
    cr_assert_eq(grouping.doubtful_tiles, 0);
    add_tiles(25, 4);
    cr_assert_eq(groups_by(""), 125);
}

Test(groups, a_burst_is_frames_under_2_seconds_apart_cut_every_30)
{
    for (int second = 0; second < 70; second++)
        add(1000000 + second * 1000, "walk%d.jpg", second);
    const int pause = add(1000000 + 69000 + 2000, "pause.jpg");
    const int quick = add(photos[pause].taken_ms + 1999, "quick.jpg");
    cr_assert_eq(groups_by(""), 4);
    cr_assert(together(0, 29) && !together(29, 30) && together(30, 59) && !together(59, 60));
    cr_assert(!together(69, pause) && together(pause, quick));
}

Test(groups, an_unlabelled_frame_still_joins_its_neighbours)
{
    add(1000, "a.jpg");
    add(2500, "b.jpg");
    photos[1].state = STATE_UNLABELLED;
    add(4000, "c.jpg");
    cr_assert_eq(groups_by(""), 1);
    cr_assert_eq(grouping.largest, 2);
}

Test(groups, a_stopped_clock_makes_no_burst)
{
    for (int i = 0; i < 60; i++)
        add(946684800000, "p%d.jpg", i);
    cr_assert_eq(groups_by(""), 60);
}

Test(groups, roboflows_copies_join_their_source)
{
    add(0, "train/IMG_7_jpg.rf.0123456789abcdef0123456789abcdef.jpg");
    add(0, "valid/IMG_7_JPG.rf.fedcba9876543210fedcba9876543210.jpg");
    add(0, "raw/IMG_7.jpg");
    add(0, "train/IMG_8_jpg.rf.00000000000000000000000000000000.jpg");
    add(0, "a/same.jpg");
    add(0, "b/same.jpg");
    cr_assert_eq(groups_by(""), 4);
    cr_assert(together(0, 1) && together(0, 2));
}

Test(groups, rules_add_to_the_default_and_none_leaves_exact_copies)
{
    add(0, "a/t1-x.jpg");
    add(0, "a/t2-x.jpg");
    add(0, "b/t2-y.jpg");
    near[add(0, "c/t3-y.jpg")] = 2;
    const int copy = add(0, "d/other.jpg");
    exact[copy] = near[copy] = 0;
    cr_assert_eq(groups_by(""), 3);
    cr_assert_eq(groups_by("none"), 4);
    cr_assert_eq(groups_by("folder"), 2);
    cr_assert_eq(groups_by("none\nfolder"), 3);
    cr_assert_eq(groups_by("^t[0-9]"), 2);
    cr_assert(together(1, 3) && grouping.unmatched == 1);
    cr_assert_eq(groups_by("^t.-(.)"), 2);
    cr_assert(together(0, 1) && !together(1, 2));
    cr_assert_eq(groups_by("tree"), -1);
    assert_contains(error.message, "matches no photo");
    cr_assert_eq(groups_by("("), -1);
}

// The tracker on rendered walks, with the true boxes in place of a detector's.
#include "count/track/sequence.h"
#include "image/walk.h"

#include <criterion/criterion.h>

enum { WIDTH = 640, HEIGHT = 360, RATE = 10, SECONDS = 6, FRAMES = RATE * SECONDS };

#define THRESHOLD 0.3

// A walk, and what is made of it.
typedef struct {
    Walk *walk;
    Image image;
    Census *census;
    Sequence *sequence;
    GHashTable *found; // from a fruit's number to that of its frames
    int by_place[3];   // the fruit that were found often enough to count
    int least_frames, breaks;
    bool with_far_row;
} Trial;

static void trial_clear(Trial *trial)
{
    walk_free(trial->walk);
    image_clear(&trial->image);
    sequence_free(trial->sequence);
    census_free(trial->census);
    g_hash_table_unref(trial->found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

// A `rate` of 0 is for photos.
static Trial trial_new(uint64_t seed, double rate)
{
    Census *census = census_new(true);
    return (Trial){walk_new(WIDTH, HEIGHT, SECONDS, seed),
                   {WIDTH, HEIGHT, g_malloc0(image_bytes(WIDTH, HEIGHT))},
                   census,
                   sequence_new((TrackerSettings){THRESHOLD, 2, rate}, census),
                   g_hash_table_new(NULL, NULL),
                   .least_frames = rate ? 3 : 1};
}

static void add_image(Trial *trial, GArray *boxes)
{
    g_autofree int *ids = g_new0(int, boxes->len);
    TrackedFrame frame = {WIDTH, HEIGHT, pyramid_of(&trial->image),
                          .found = {(Detection *)boxes->data, (int)boxes->len}};
    trial->breaks += !sequence_add(trial->sequence, &frame, ids);
    pyramid_clear(&frame.pyramid);
    g_array_unref(boxes);
}

static GArray *no_boxes(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Detection));
}

// Renders a frame, and boxes the fruit that are mostly in sight.
static GArray *look(Trial *trial, int frame)
{
    g_autoptr(GArray) all = walk_render(trial->walk, (double)frame / RATE, &trial->image);
    GArray *boxes = no_boxes();
    for (guint i = 0; i < all->len; i++) {
        const WalkFruit fruit = g_array_index(all, WalkFruit, i);
        if (fruit.visible < 0.6 || (fruit.place == WALK_ROW_BEHIND && !trial->with_far_row))
            continue;
        void *key = GINT_TO_POINTER(fruit.number);
        const int frames = GPOINTER_TO_INT(g_hash_table_lookup(trial->found, key)) + 1;
        g_hash_table_insert(trial->found, key, GINT_TO_POINTER(frames));
        trial->by_place[fruit.place] += frames == trial->least_frames;
        g_array_append_vals(boxes, (&(Detection){fruit.box, fruit.ripe, 0.9}), 1);
    }
    return boxes;
}

static void add_frames(Trial *trial, int from, int to, int step)
{
    for (int frame = from; frame < to; frame += step)
        add_image(trial, look(trial, frame));
}

static int count_with(Trial *trial, CountMethod method)
{
    g_autoptr(Tally) tally = tally_new("", "", (const char *[]){"unripe", "ripe", NULL});
    sequence_finish(trial->sequence);
    tally->method = method;
    census_close(trial->census, tally);
    return tally_fruit(tally);
}

static void assert_near(int counted, int truth, double tolerance)
{
    cr_assert_geq(truth, 30);
    cr_assert_leq(abs(counted - truth), tolerance * truth, "counted %d of %d", counted, truth);
}

static void assert_all_counted(Trial *trial, double tolerance)
{
    assert_near(count_with(trial, (CountMethod){0}),
                trial->by_place[WALK_NEAR_ROW] + trial->by_place[WALK_GROUND], tolerance);
}

Test(tracker, counts_once_through_shake_a_pause_and_a_step_back)
{
    g_auto(Trial) trial = trial_new(21, RATE);
    add_frames(&trial, 0, FRAMES, 1);
    cr_assert_eq(trial.breaks, 0);
    assert_all_counted(&trial, 0.04);
}

Test(tracker, finds_fruit_again_that_were_hidden_for_a_second)
{
    g_auto(Trial) trial = trial_new(22, RATE);
    for (int frame = 0; frame < FRAMES; frame++) {
        GArray *boxes = look(&trial, frame);
        add_image(&trial, frame >= 25 && frame < 35 ? g_array_set_size(boxes, 0) : boxes);
    }
    assert_all_counted(&trial, 0.06);
}

Test(tracker, bridges_frames_that_show_nothing)
{
    g_auto(Trial) trial = trial_new(21, RATE);
    add_frames(&trial, 0, 8, 1);
    memset(trial.image.pixels, 0, image_bytes(WIDTH, HEIGHT));
    for (int i = 0; i < 6; i++)
        add_image(&trial, no_boxes());
    add_frames(&trial, 14, 30, 1);
    cr_assert_eq(trial.breaks, 0);
    assert_all_counted(&trial, 0.05);
}

Test(tracker, reports_a_cut_and_counts_both_scenes)
{
    g_auto(Trial) trial = trial_new(21, RATE), other = trial_new(22, RATE);
    add_frames(&trial, 0, 12, 1);
    for (int frame = 0; frame < 20; frame++) {
        GArray *boxes = look(&other, frame);
        memcpy(trial.image.pixels, other.image.pixels, image_bytes(WIDTH, HEIGHT));
        add_image(&trial, boxes);
    }
    cr_assert_eq(trial.breaks, 1);
    for (int place = 0; place < 3; place++)
        trial.by_place[place] += other.by_place[place];
    assert_all_counted(&trial, 0.1);
}

Test(tracker, leaves_out_the_row_behind_and_the_ground)
{
    g_auto(Trial) trial = trial_new(23, RATE);
    trial.with_far_row = true;
    add_frames(&trial, 0, FRAMES, 1);
    const int near = trial.by_place[WALK_NEAR_ROW];
    cr_assert_gt(trial.by_place[WALK_ROW_BEHIND], 0.2 * near);
    cr_assert_gt(trial.by_place[WALK_GROUND], 0.05 * near);
    assert_near(count_with(&trial, (CountMethod){.near_row = true, .ground = 0.2}), near, 0.05);
}

Test(tracker, a_faint_box_counts_only_if_it_lasts)
{
    for (int lasts = 0; lasts < 2; lasts++) {
        g_auto(Trial) trial = trial_new(21, RATE);
        g_array_unref(look(&trial, 0));
        for (int frame = 0; frame < 20; frame++) {
            const Detection faint = {{300, 100, 320, 120}, 0, THRESHOLD + 0.05};
            add_image(&trial, g_array_append_vals(no_boxes(), &faint, lasts || frame % 4 == 0));
        }
        cr_assert_eq(count_with(&trial, (CountMethod){0}), lasts);
    }
}

Test(tracker, a_stray_photo_does_not_break_its_run)
{
    g_auto(Trial) trial = trial_new(21, 0), other = trial_new(22, 0);
    add_frames(&trial, 0, 20, 5);
    g_array_unref(walk_render(other.walk, 0, &trial.image));
    add_image(&trial, no_boxes());
    add_frames(&trial, 20, FRAMES, 5);
    cr_assert_eq(trial.breaks, 1);
    assert_all_counted(&trial, 0.1);
}

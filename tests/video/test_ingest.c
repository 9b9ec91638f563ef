// The frames that cit-ingest keeps, and how a split groups them.
#include "base/paths.h"
#include "ingest/video_names.h"
#include "tests/ingest/folder.h"
#include "tests/video/films.h"

TestSuite(video_ingest, .init = sandbox_enter, .fini = sandbox_leave);

typedef struct {
    VideoId video;
    int number;
    const char *part; // interned, or NULL
} Kept;

static GArray *kept_frames(void)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(Kept));
    g_auto(GStrv) lines = g_strsplit(shell_ok("cit-list --json").out, "\n", 0);
    for (char **line = lines; *line && **line; line++) {
        g_autoptr(json_t) photo = json_loads(*line, 0, NULL);
        Kept frame = {0};
        const char *part = json_string_value(json_object_get(photo, "split"));
        frame.part = part ? g_intern_string(part) : NULL;
        cr_assert(
            video_frame_parse(path_name(text_at(photo, "path")), &frame.video, &frame.number));
        g_array_append_val(frames, frame);
    }
    return frames;
}

static int place_of(const GArray *places, const GArray *frames, guint index)
{
    return g_array_index(places, int, g_array_index(frames, Kept, index).number);
}

static void label_frames(void)
{
    g_auto(GStrv) paths = g_strsplit(shell_ok("ls cit-frames/*/*.jpg").out, "\n", 0);
    for (char **path = paths; **path; path++) {
        memcpy(*path + strlen(*path) - 3, "xml", 4);
        write_voc_file(*path, "192 128", "ripe 20 10 60 50");
    }
}

Test(video_ingest, a_pause_and_a_step_back_add_no_frames)
{
    g_autoptr(GArray) places =
        film_shots("a.mp4", 0, (Shot[]){{40, 8, 0}, {30, 0, 0}, {30, -8, 0}, {70, 8, 0}, {0}});
    assert_contains(shell_ok("cit-ingest --strict a.mp4").err, "a.mp4: kept");
    g_autoptr(GArray) frames = kept_frames();
    cr_assert_geq(frames->len, 5);
    for (guint i = 1; i < frames->len; i++) {
        const int step = place_of(places, frames, i) - place_of(places, frames, i - 1);
        cr_assert(step > FILM_WIDTH / 3 && step < FILM_WIDTH, "%d at frame %u", step, i);
    }
}

Test(video_ingest, keeps_the_sharp_frames)
{
    g_array_unref(film_shots("a.mp4", 0, (Shot[]){{10, 10, 10}, {60, 10, 8}, {0}}));
    shell_ok("cit-ingest a.mp4");
    g_autoptr(GArray) frames = kept_frames();
    cr_assert_geq(frames->len, 5);
    for (guint i = 0; i < frames->len; i++) {
        const int number = g_array_index(frames, Kept, i).number;
        cr_assert(number >= 10 && number % 10 >= 8, "frame %d", number);
    }
}

Test(video_ingest, a_fixed_camera_gives_a_frame_for_each_change)
{
    film("a.mp4", 0, 45, 0);
    shell_ok(FFMPEG "-i a.mp4 -vf \"drawbox=80:50:30:30:orange:fill:enable='gte(t,2)'\" b.mp4");
    assert_contains(shell_ok("cit-ingest a.mp4").err, "kept 1 frame,");
    assert_contains(shell_ok("cit-ingest b.mp4").err, "kept 2 frames");
    shell_ok(FFMPEG "-f lavfi -i color=black:64x64:d=2 cap.mp4");
    assert_contains(shell_ok("cit-ingest cap.mp4").err, "dark or blank");
}

Test(video_ingest, a_video_is_read_once_wherever_it_goes)
{
    shell_ok("mkdir card");
    film("card/a.mp4", 0, 30, 10);
    shell_ok("cit-ingest card && rm $(ls cit-frames/*/*.jpg | head -1)");
    const char *before = shell_ok("cit-ingest >&2 && ls -R cit-frames").out;
    shell_ok("mv card/a.mp4 card/b.mov && cp card/b.mov c.mp4");
    assert_contains(shell_ok("PATH=$CIT_BIN cit-ingest --strict c.mp4").out, "Nothing has changed");
    shell_ok("rm c.mp4 && cit-ingest --strict");
    cr_assert_str_eq(shell_ok("ls -R cit-frames").out, before);
    // As after a kill.
    assert_contains(shell_ok("rm cit-frames/*/.cit-video && cit-ingest").out, "1 photo back again");
}

Test(video_ingest, other_commands_only_name_a_new_video)
{
    write_labelled("p/a", 1, "ripe 20 10 60 50");
    shell_ok("cit-ingest p");
    film("p/walk.mp4", 0, 20, 10);
    assert_contains(shell_ok("sleep 0.1; cit-tag >&2 && cit-check --json").out,
                    "`cit-ingest` saves");
    shell_ok("test ! -e cit-frames");
    assert_contains(shell_ok("PATH=$CIT_BIN cit-ingest").err, "FFmpeg");
    assert_contains(shell_ok("cit-ingest --strict").err, "walk.mp4: kept");
}

Test(video_ingest, damage_is_named_until_a_sound_copy_comes)
{
    film("small.mp4", 0, 60, 10);
    shell_ok(FFMPEG "-i small.mp4 -qp 0 -g 10 -preset ultrafast sound.mp4 && cp sound.mp4 a.mp4");
    spoil("a.mp4", 0.5, 30000);
    const Outcome first = shell("cit-ingest --strict a.mp4");
    cr_assert_eq(first.status, 1);
    assert_contains(first.err, "damaged");
    assert_contains(first.out, "photos new");
    assert_contains(shell("cit-check --json").out, "damaged");
    shell_ok("cp -r cit-frames before && cp sound.mp4 a.mp4 && cit-ingest --strict");
    shell_ok("cd before && for f in */*.jpg; do cmp $f ../cit-frames/$f || exit 1; done");
    cr_assert_str_eq(shell_ok("ls cit-frames | wc -l").out, "1\n");
}

Test(video_ingest, an_unreadable_video_makes_no_dataset)
{
    write_text("list.mp4", "ffconcat version 1.0\nfile a.mp4\n");
    const Outcome outcome = shell("cit-ingest list.mp4");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "no playlist");
    cr_assert_str_eq(shell_ok("ls").out, "list.mp4\n");
}

Test(video_ingest, a_split_keeps_each_video_whole)
{
    enum { VIDEOS = 5 };
    for (int i = 0; i < VIDEOS; i++) {
        g_autofree char *path = g_strdup_printf("%d/GOPR0001.MP4", i);
        shell_ok("mkdir %d", i);
        // The frames that are kept share no pixels.
        g_array_unref(film_shots(
            path, i, (Shot[]){{4, 0, 0}, {1, 600, 0}, {4, 0, 0}, {1, 600, 0}, {5, 0, 0}, {0}}));
    }
    shell_ok("cit-ingest .");
    label_frames();
    g_autoptr(json_t) split = parsed(shell_ok("cit-split --ratio 3:1:1 --json"));
    cr_assert_eq(number_at(split, "groups"), VIDEOS);
    cr_assert_geq(number_at(split, "placed"), 3 * VIDEOS);
}

Test(video_ingest, frames_are_grouped_by_the_folder_of_their_video)
{
    shell_ok("mkdir tree0 tree1 tree2 card");
    for (int i = 0; i < 6; i++) {
        g_autofree char *path = g_strdup_printf("card/%d.mp4", i);
        film(path, i, 3, 0);
    }
    shell_ok("cit-ingest . && for i in 0 1 2 3 4 5; do mv card/$i.mp4 tree$((i %% 3)); done");
    write_labelled("tree0/photo", 1, "ripe 20 10 60 50");
    label_frames();
    shell_ok("cit-ingest");
    g_autoptr(json_t) split = parsed(shell_ok("cit-split --ratio 1:1:1 --group-by folder --json"));
    cr_assert_eq(number_at(split, "groups"), 3);
    cr_assert_eq(number_at(split, "placed"), 7);
}

Test(video_ingest, saved_frames_are_not_counted_beside_their_video)
{
    film("a.mp4", 0, 5, 10);
    shell_ok("cit-ingest .");
    cr_assert_str_eq(shell_ok("cit-count . --size 192 --json | wc -l").out, "1\n");
    assert_contains(shell_ok("cit-detect cit-frames --size 192").out, "a-v");
}

static void assert_parts_share_nothing(const GArray *places)
{
    g_autoptr(GArray) frames = kept_frames();
    for (guint i = 0; i < frames->len; i++)
        for (guint j = 0; j < i; j++) {
            const char *a = g_array_index(frames, Kept, i).part;
            const char *b = g_array_index(frames, Kept, j).part;
            if (a && b && a != b)
                cr_assert_geq(abs(place_of(places, frames, i) - place_of(places, frames, j)),
                              FILM_WIDTH);
        }
}

Test(video_ingest, one_long_video_is_cut_unless_it_comes_back)
{
    g_autoptr(GArray) places = film_shots("a.mp4", 0, (Shot[]){{200, 18, 0}, {0}});
    shell_ok("cit-ingest a.mp4");
    label_frames();
    g_autoptr(json_t) split = parsed(shell_ok("cit-split --json"));
    cr_assert_eq(number_at(split, "groups"), 3);
    assert_parts_share_nothing(places);

    // A last frame that shows the first tree again, though not as its duplicate.
    g_autofree char *name = g_strchomp(g_strdup(shell_ok("ls cit-frames").out));
    shell_ok(FFMPEG "-i a.mp4 -vf 'select=eq(n\\,3),crop=128:128' -frames:v 1 -q:v 2 "
                    "cit-frames/%s/%s-000999.jpg",
             name, name);
    assert_contains(shell("cit-split --new").err, "would leave a part empty");
}

// cit-count and cit-synth --walk. The yardstick is what the starter finds, so that no test depends
// on its boxes.
#include "formats/csv.h"
#include "image/video.h"
#include "tests/support/json_output.h"

TestSuite(cit_count, .init = sandbox_enter, .fini = sandbox_leave);

#define WALK "cit-synth row --walk 2 --fps 10 --size 640x360 --seed 21"
#define SCENES "cit-synth scenes --count 3 --size 320 && rm scenes/*.xml"

static int number_from(Outcome outcome, const char *key)
{
    json_t *line = parsed(outcome);
    const int number = (int)number_at(line, key);
    json_decref(line);
    return number;
}

static int counted_in(const char *arguments)
{
    return number_from(shell_ok("cit-count %s --json", arguments), "fruit");
}

static int integer_from(const char *line)
{
    return (int)g_ascii_strtoll(shell_ok("%s", line).out, NULL, 10);
}

static int detected_in(const char *path)
{
    g_autofree char *line = g_strdup_printf("cit-detect %s --json | grep -o score | wc -l", path);
    return integer_from(line);
}

Test(cit_count, a_walk_is_numbered_and_drawn)
{
    const int known = number_from(shell_ok(WALK " --json"), "near_row");
    const int fruit = counted_in("row --near-row --ground 0.2 --draw drawn --tracks tracks");
    cr_assert(fruit > 0.6 * known && fruit < 1.4 * known, "counted %d of %d", fruit, known);
    cr_assert_eq(integer_from("wc -l <tracks"), 20);
    cr_assert_eq(number_from(shell_ok("tail -1 tracks"), "total"), fruit);
    cr_assert_lt(number_from(shell_ok("head -1 tracks"), "total"), fruit);
    cr_assert_eq(integer_from("grep -o '\"fruit\": [0-9]\\+' tracks | sort -u | wc -l"), fruit);
    VideoInfo drawn;
    Error error;
    cr_assert(video_probe("drawn/walk.mp4", &drawn, &error), "%s", error.message);
    cr_assert(drawn.drawn && drawn.height > 360);
    cr_assert_float_eq(drawn.seconds, 2, 0.11);
    assert_contains(shell("cit-count row --tracks tracks").err, "needs a new file");
    cr_assert_eq(integer_from("wc -l <tracks"), 20);
}

Test(cit_count, a_seed_gives_one_walk)
{
    shell_ok(WALK " && cp row/walk.csv first.csv && " WALK " && cmp first.csv row/walk.csv");
    Error error;
    g_autoptr(Csv) truth = csv_read("first.csv", (const char *[]){"frame", NULL}, &error);
    cr_assert_str_eq(csv_cell(truth, truth->rows - 1, 0), "19");
    cr_assert_eq(shell("cit-synth row --walk 2 --count 3").status, 2);
}

Test(cit_count, copies_of_a_photo_count_as_one)
{
    shell_ok(SCENES
             " && mkdir tree && for n in 1 2 10; do cp scenes/scene0001.jpg tree/$n.jpg; done");
    const int fruit = detected_in("tree/1.jpg");
    cr_assert_gt(fruit, 2);
    cr_assert_eq(counted_in("tree --strict --draw drawn --tracks tracks"), fruit);
    assert_contains(shell_ok("tail -1 tracks").out, "10.jpg");
    shell_ok("test -s drawn/10.jpg");
}

Test(cit_count, photos_that_do_not_overlap_are_added_and_named)
{
    shell_ok(SCENES);
    const Outcome outcome = shell("cit-count scenes --json --strict");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "no overlap was found between 2 photos (scene0002.jpg, scene0003");
    cr_assert_eq(number_from(outcome, "fruit"), detected_in("scenes"));
    cr_assert_eq(integer_from("cit-count scenes --each-photo --strict --json | wc -l"), 3);
}

Test(cit_count, regions_to_ignore_are_left_out)
{
    shell_ok(SCENES);
    cr_assert_gt(counted_in("scenes/scene0001.jpg"), 0);
    write_text("scenes/scene0001.xml",
               "<annotation><size><width>320</width><height>320</height></size><object>"
               "<name>ignore</name><bndbox><xmin>0</xmin><ymin>0</ymin><xmax>320</xmax>"
               "<ymax>320</ymax></bndbox></object></annotation>");
    cr_assert_eq(counted_in("scenes/scene0001.jpg"), 0);
}

Test(cit_count, a_shard_takes_whole_folders)
{
    shell_ok(SCENES " && mkdir -p trees/a trees/b && cp scenes/*1.jpg trees/a && "
                    "cp scenes/*.jpg trees/b");
    const Outcome second = shell_ok("cit-count trees --shard 2/2 --json");
    assert_contains(second.out, "trees/b");
    cr_assert_null(strstr(second.out, "trees/a"));
    cr_assert_eq(number_from(second, "frames"), 3);
    cr_assert_str_empty(shell_ok("cit-count trees --shard 3/3 --json").out);
}

Test(cit_count, saved_results_take_no_options_of_counting)
{
    shell_ok(SCENES
             " && cit-count scenes/scene0001.jpg --json >saved.json && cit-count saved.json");
    const Outcome outcome = shell("cit-count saved.json --near-row");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "name the videos or photos");
}

Test(cit_count, a_resumed_count_keeps_its_options)
{
    shell_ok(SCENES " && " WALK " && cit-count row --near-row --ground 0.2 --fps 2 --size 320 "
                    "--json >saved.json");
    const char *const changes[][2] = {
        {"--ground 0.2 --fps 2 --size 320", "different choices of --near-row"},
        {"--near-row --fps 2 --size 320", "different values of --ground"},
        {"--near-row --ground 0.2 --size 320", "different values of --fps"},
        {"--near-row --ground 0.2 --fps 2", "different values of --size"},
        {"--near-row --ground 0.2 --fps 2 --size 320 --conf 0.77", "different thresholds"}};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        const Outcome outcome = shell("cit-count saved.json row %s", changes[i][0]);
        cr_assert_eq(outcome.status, 1);
        assert_contains(outcome.err, changes[i][1]);
    }
    const Outcome resumed =
        shell_ok("cit-count saved.json row scenes --near-row --ground 0.2 --fps 2 --size 320");
    assert_contains(resumed.err, "Took 1 count from");
    assert_contains(resumed.out, "near row only");
    assert_contains(shell_ok("cit-count scenes --json >other.json && cit-count *.json --csv").err,
                    "cannot be compared");
}

// The threads set the size of a batch, and the size of detection changes after the first frame.
Test(cit_count, threads_change_nothing)
{
    shell_ok(WALK " && "
                  "OMP_NUM_THREADS=1 cit-count row --tracks one && "
                  "OMP_NUM_THREADS=3 cit-count row --tracks three && cmp one three");
}

Test(cit_count, photos_too_far_apart_are_doubted)
{
    shell_ok("cit-synth row --walk 2 --fps 1 --size 1280x720 --seed 2 && mkdir tree && "
             "ffmpeg -v error -nostdin -i row/walk.mp4 -q:v 2 tree/%%d.jpg");
    const Outcome outcome = shell("cit-count tree --strict");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "Take smaller steps");
}

Test(cit_count, unreadable_files_are_named)
{
    shell_ok(SCENES);
    write_text("walk.mp4", "no video");
    const Outcome alone = shell("cit-count walk.mp4");
    cr_assert_eq(alone.status, 1);
    assert_contains(alone.err, "Set aside walk.mp4");
    write_text("scenes/scene0002.jpg", "no photo");
    const Outcome outcome = shell("cit-count scenes/scene000[12].jpg --json --strict");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "could not be read in full");
    cr_assert_eq(number_from(outcome, "frames"), 1);
}

// cit-detect on videos, and in shards.
#include "base/files.h"
#include "image/encode.h"
#include "tests/ingest/folder.h"
#include "tests/video/films.h"

#define DETECT "cit-detect --device cpu "

enum { FRAMES = 25 };

static void film_one(void)
{
    sandbox_enter();
    film("a.mp4", 0, FRAMES, 8);
}

TestSuite(video_detect, .init = film_one, .fini = sandbox_leave);

static json_t *lines_of(Outcome outcome)
{
    json_t *lines = json_array();
    g_auto(GStrv) texts = g_strsplit(outcome.out, "\n", 0);
    for (char **text = texts; *text && **text; text++)
        cr_assert_eq(json_array_append_new(lines, json_loads(*text, 0, NULL)), 0, "%s", *text);
    return lines;
}

static void save_as_photos(const char *path)
{
    Error error;
    VideoInfo info;
    cr_assert(video_probe(path, &info, &error) && folder_make("frames", &error));
    g_autoptr(VideoReader) reader = video_open(path, &info, 1, &error);
    g_auto(VideoFrame) frame = {0};
    while (video_read(reader, &frame)) {
        g_auto(Image) image = {0};
        cr_assert(video_frame_image(&frame, 0, &image, &error));
        g_autoptr(GBytes) png = image_encode_png(&image, "", &error);
        g_autofree char *name = g_strdup_printf("frames/%03d.png", frame.number);
        cr_assert(
            file_write_lazily(name, g_bytes_get_data(png, NULL), g_bytes_get_size(png), &error));
    }
}

static size_t boxes_in(const json_t *line)
{
    return json_array_size(json_object_get(line, "boxes"));
}

Test(video_detect, each_frame_gets_the_boxes_of_its_photo)
{
    save_as_photos("a.mp4");
    g_autoptr(json_t) photos = lines_of(shell_ok(DETECT "frames --size 192 --json"));
    const Outcome outcome = shell_ok(DETECT "a.mp4 --size 192 --json --strict");
    g_autoptr(json_t) frames = lines_of(outcome);
    cr_assert_eq(json_array_size(frames), FRAMES);
    size_t fruit = 0;
    for (int i = 0; i < FRAMES; i++) {
        const json_t *frame = json_array_get(frames, i);
        cr_assert_eq(number_at(frame, "frame"), i);
        cr_assert_float_eq(number_at(frame, "time"), (double)i / FILM_RATE, 1e-6);
        cr_assert_eq(boxes_in(frame), boxes_in(json_array_get(photos, i)));
        fruit += boxes_in(frame);
    }
    cr_assert_gt(fruit, FRAMES);
    assert_contains(outcome.err, "cit-count");
}

Test(video_detect, frames_look_as_near_as_their_fruit_need)
{
    shell_ok(FFMPEG "-i a.mp4 -vf 'loop=-1:25,scale=96:64,tile=6x6:overlap=35'"
                    " -frames:v 4 -r 10 -qp 10 far.mp4");
    save_as_photos("far.mp4");
    g_autoptr(json_t) photos = lines_of(shell_ok(DETECT "frames --json"));
    g_autoptr(json_t) frames = lines_of(shell_ok(DETECT "far.mp4 --json"));
    const json_t *photo = json_array_get(photos, 3), *frame = json_array_get(frames, 3);
    cr_assert_gt(number_at(photo, "size"), 576);
    cr_assert_eq(number_at(frame, "size"), number_at(photo, "size"));
}

Test(video_detect, tables_never_sum_frames)
{
    shell_ok(FFMPEG "-i a.mp4 -frames:v 1 photo.jpg && mv a.mp4 =a,b.mp4");
    const char *table = shell_ok(DETECT ". --fps 2").out;
    assert_contains(table, "fruit per frame");
    cr_assert_null(strstr(table, "all "), "%s", table);
    const char *csv = shell_ok(DETECT ". --fps 1 --csv --conf 1").out;
    cr_assert_str_eq(csv, "photo,folder,fruit,frame,time\nphoto.jpg,./,0,,\n"
                          "\"'=a,b.mp4\",./,0,0,0.000\n\"'=a,b.mp4\",./,0,10,1.000\n"
                          "\"'=a,b.mp4\",./,0,20,2.000\n");
    const Outcome summed = shell_ok(DETECT ". --by class");
    assert_contains(summed.err, "cit-count");
    cr_assert_str_eq(summed.out, shell_ok(DETECT "photo.jpg --by class").out);
}

Test(video_detect, a_cut_or_damaged_video_gives_what_it_holds)
{
    shell_ok("cp a.mp4 spoilt.mp4 && head -c $(($(wc -c <a.mp4) * 3 / 4)) a.mp4 >cut.mp4");
    spoil("spoilt.mp4", 0.6, 1500);
    const Outcome cut = shell_ok(DETECT "cut.mp4 --json");
    g_autoptr(json_t) frames = lines_of(cut);
    cr_assert(json_array_size(frames) > 5 && json_array_size(frames) < FRAMES);
    assert_contains(cut.err, "cut.mp4: cut short");
    assert_contains(cut.err, "of 2.5 s");
    const Outcome spoilt = shell(DETECT "spoilt.mp4 --strict");
    cr_assert_eq(spoilt.status, 1);
    assert_contains(spoilt.err, "spoilt.mp4: damaged");
    assert_contains(spoilt.out, "spoilt.mp4");
    cr_assert_eq(shell("seq 99 >text.mp4 && " DETECT "text.mp4").status, 1);
}

Test(video_detect, draws_a_video_and_replaces_only_its_own)
{
    shell_ok(DETECT "a.mp4 --draw drawn && " DETECT ". --fps 5 --draw drawn");
    VideoInfo info;
    cr_assert(video_probe("drawn/a.mp4", &info, &(Error){0}));
    cr_assert(info.width == FILM_WIDTH && info.rate == 5 && fabs(info.seconds - 2.5) < 0.2);
    assert_contains(shell(DETECT "drawn/a.mp4").err, "cit drew this video");
    assert_contains(shell("cp a.mp4 drawn && " DETECT "a.mp4 --draw drawn").err, "did not write");
    shell_ok("cmp a.mp4 drawn/a.mp4");
}

Test(video_detect, a_saved_frame_loses_the_fruit_in_a_region_to_ignore)
{
    shell_ok(FFMPEG "-i a.mp4 -frames:v 1 photo.jpg");
    g_autoptr(json_t) before = parsed(shell_ok(DETECT "photo.jpg --json"));
    write_voc_file("photo.xml", "192 128", "ignore 0 0 192 128");
    g_autoptr(json_t) after = parsed(shell_ok(DETECT "photo.jpg --json"));
    cr_assert(boxes_in(before) > 0 && boxes_in(after) == 0);
}

Test(video_detect, only_a_video_needs_ffmpeg)
{
    shell_ok(FFMPEG "-i a.mp4 -frames:v 1 photo.jpg && cp a.mp4 photo.MOV");
    const Outcome photo = shell_ok("PATH=$CIT_BIN " DETECT "photo.* --strict");
    assert_contains(photo.err, "photo.MOV: a short video beside a photo");
    const Outcome video = shell("PATH=$CIT_BIN " DETECT "a.mp4");
    cr_assert_eq(video.status, 1);
    assert_contains(video.err, "install");
    cr_assert_null(strstr(shell_ok("ldd $CIT_BIN/cit").out, "libavcodec"));
}

Test(video_detect, shards_add_up_to_the_whole_job)
{
    shell_ok(FFMPEG "-i a.mp4 -frames:v 4 %%d.jpg");
    const char *whole = shell_ok(DETECT ". --fps 1 --size 192 --csv | sort -u").out;
    const char *parts = shell_ok("for i in 1 2 3; do " DETECT ". --fps 1 --size 192 --csv"
                                 " --draw drawn --shard $i/3 & done | sort | uniq -u")
                            .out;
    g_autofree char *with_titles = g_strconcat(parts, "photo,folder,fruit,frame,time\n", NULL);
    cr_assert_str_eq(with_titles, whole);
    cr_assert_str_eq(shell_ok("ls drawn | xargs").out, "1.jpg 2.jpg 3.jpg 4.jpg a.mp4\n");
    cr_assert_str_empty(shell_ok(DETECT ". --json --shard 6/6").out);
    static const char *const wrong[] = {"0/3", "4/3", "3", "1/x", "slurm"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        cr_assert_eq(shell("env -u SLURM_ARRAY_TASK_COUNT " DETECT ". --shard %s", wrong[i]).status,
                     2);
}

static Outcome in_array(int least, int most, int count, int task)
{
    return shell("SLURM_ARRAY_TASK_MIN=%d SLURM_ARRAY_TASK_MAX=%d SLURM_ARRAY_TASK_COUNT=%d "
                 "SLURM_ARRAY_TASK_ID=%d " DETECT "a.mp4 --shard slurm",
                 least, most, count, task);
}

Test(video_detect, a_slurm_array_names_the_shard)
{
    assert_contains(in_array(0, 7, 8, 2).err, "Shard 3 of 8");
    assert_contains(in_array(1, 8, 8, 8).err, "Shard 8 of 8");
    assert_contains(in_array(1, 7, 2, 7).err, "whole array");
    assert_contains(in_array(3, 4, 2, 3).err, "whole array");
}

// The reader, on the kinds of file that cameras write.
#include "tests/video/films.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sys/socket.h>

enum { FRAMES = 12, PACE = 8 };

static void film_one(void)
{
    sandbox_enter();
    film("a.mp4", 0, FRAMES, PACE);
}

TestSuite(video_read, .init = film_one, .fini = sandbox_leave);

typedef struct {
    int count;
    double times[FRAMES];
    Image last;
} Reading;

static void reading_clear(Reading *reading)
{
    image_clear(&reading->last);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static Reading read_sound_video(const char *path)
{
    Error error;
    VideoInfo info;
    cr_assert(video_probe(path, &info, &error), "%s", error.message);
    g_autoptr(VideoReader) reader = video_open(path, &info, 1, &error);
    cr_assert(reader, "%s", error.message);
    Reading reading = {0};
    g_auto(VideoFrame) frame = {0};
    while (video_read(reader, &frame)) {
        cr_assert_lt(reading.count, FRAMES, "%s", path);
        reading.times[reading.count++] = frame.time;
        image_clear(&reading.last);
        cr_assert(video_frame_image(&frame, 0, &reading.last, &error));
    }
    const char *flaw = NULL;
    cr_assert(video_finish(reader, &flaw, &error), "%s", error.message);
    cr_assert_null(flaw, "%s", flaw);
    return reading;
}

// In grey levels, on average.
static double difference(const Image *a, const Image *b)
{
    cr_assert(a->width == b->width && a->height == b->height, "%d x %d", a->width, a->height);
    double sum = 0;
    for (size_t i = 0; i < image_bytes(a->width, a->height); i++)
        sum += i % PIXEL_BYTES <= PIXEL_RED ? abs(a->pixels[i] - b->pixels[i]) : 0;
    return sum / (3.0 * a->width * a->height);
}

Test(video_read, gives_back_what_was_written)
{
    g_auto(Reading) reading = read_sound_video("a.mp4");
    g_auto(Image) drawn = film_view(0, (FRAMES - 1) * PACE);
    cr_assert_eq(reading.count, FRAMES);
    cr_assert_lt(difference(&reading.last, &drawn), 7);
}

#define H264 "-c:v libx264 -preset ultrafast -qp 2 "
#define HEVC "-c:v libx265 -preset ultrafast -x265-params log-level=none:qp=2 -tag:v hvc1 "
#define TO_BT2100(transfer)                                                                        \
    "-vf zscale=tin=bt709:t=" transfer ":p=bt2020:m=bt2020nc:npl=203,format=yuv420p10le "          \
    "-colorspace bt2020nc -color_primaries bt2020 -color_trc " transfer " " HEVC

Test(video_read, every_coding_gives_the_same_picture)
{
    static const struct {
        const char *options, *name;
        double allowed;
    } codings[] = {
        {HEVC, "hevc.MOV", 1},
        {HEVC "-pix_fmt yuv420p10le", "hevc10.mp4", 1},
        {H264 "-pix_fmt yuv422p10le", "high422.mov", 1.5},
        {H264 "-vf scale=out_color_matrix=bt709 -colorspace bt709", "bt709.mkv", 2},
        {H264 "-vf scale=out_range=pc -color_range pc", "full.mp4", 1.5},
        {H264, "camcorder.MTS", 1},
        {"-c:v mjpeg -q:v 1", "old.avi", 3.5},
        {"-f lavfi -i anullsrc=d=2 -map 1 -map 0 -map 0 -s:v:0 64x48 " H264, "drone.mp4", 1},
        {TO_BT2100("arib-std-b67"), "hlg.mov", 4},
        {TO_BT2100("smpte2084"), "pq.mp4", 4},
    };
    g_auto(Reading) original = read_sound_video("a.mp4");
    for (size_t i = 0; i < G_N_ELEMENTS(codings); i++) {
        shell_ok(FFMPEG "-i a.mp4 %s %s", codings[i].options, codings[i].name);
        g_auto(Reading) copy = read_sound_video(codings[i].name);
        cr_expect_eq(copy.count, FRAMES, "%s", codings[i].name);
        const double off = difference(&copy.last, &original.last);
        cr_expect_lt(off, codings[i].allowed, "%s differs by %.2f", codings[i].name, off);
    }
}

// As a phone does, in the track's header. FFmpeg's option for this differs between versions.
static void set_matrix(const char *path, const int matrix[4])
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    cr_assert(g_file_get_contents(path, &bytes, &size, NULL));
    char *header = memmem(bytes, size, "tkhd", 4);
    cr_assert(header);
    static const int places[] = {44, 48, 56, 60};
    for (int i = 0; i < 4; i++)
        memcpy(header + places[i], &(uint32_t){htonl((uint32_t)(matrix[i] * 0x10000))}, 4);
    cr_assert(g_file_set_contents(path, bytes, (gssize)size, NULL));
}

Test(video_read, a_turned_video_stands_as_ffmpeg_shows_it)
{
    static const int matrices[][4] = {{0, 1, -1, 0}, {-1, 0, 0, -1}, {0, -1, 1, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(matrices); i++) {
        set_matrix("a.mp4", matrices[i]);
        shell_ok(FFMPEG "-i a.mp4 -update 1 shown.png");
        g_auto(Image) shown = {0};
        cr_assert(photo_load("shown.png", 0, &shown, &(PhotoInfo){0}, &(Error){0}));
        g_auto(Reading) reading = read_sound_video("a.mp4");
        cr_assert_eq(reading.last.width, matrices[i][0] ? FILM_WIDTH : FILM_HEIGHT);
        cr_assert_lt(difference(&reading.last, &shown), 3);
    }
}

Test(video_read, a_variable_rate_gives_each_frame_once_with_its_time)
{
    shell_ok(FFMPEG "-i a.mp4 -vf setpts='N*N/10/TB' -vsync passthrough " H264 "uneven.mp4");
    g_auto(Reading) reading = read_sound_video("uneven.mp4");
    cr_assert_eq(reading.count, FRAMES);
    for (int i = 0; i < FRAMES; i++)
        cr_assert_float_eq(reading.times[i], i * i / 10.0, 0.101);
}

Test(video_read, a_position_is_read)
{
    shell_ok(FFMPEG "-i a.mp4 -c copy -metadata location=-33.5000+019.2500/ there.mp4");
    VideoInfo info;
    cr_assert(video_probe("there.mp4", &info, &(Error){0}) && info.position.known);
    cr_assert_float_eq(info.position.latitude, -33.5, 1e-4);
    cr_assert_float_eq(info.position.longitude, 19.25, 1e-4);
    cr_assert_float_eq(mp4_seconds("there.mp4"), (double)FRAMES / FILM_RATE, 0.01);
}

static void assert_refused(const char *path, const char *cause)
{
    Error error;
    cr_assert_not(video_probe(path, &(VideoInfo){0}, &error), "%s", path);
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
}

Test(video_read, a_file_with_no_frames_says_why)
{
    shell_ok(FFMPEG "-i a.mp4 -c copy phone.mp4 && truncate -s 5000 phone.mp4 && touch empty.mov"
                    " && seq 1000 >text.avi && mkfifo pipe.mp4 && " FFMPEG
                    "-f lavfi -i anullsrc=d=0.1 sound.mp4");
    assert_refused("phone.mp4", "no index");
    assert_refused("empty.mov", "empty");
    assert_refused("text.avi", "not a video");
    assert_refused("pipe.mp4", "not a regular file");
    assert_refused("sound.mp4", "no pictures");
}

// A mock server on this machine, which only shows whether anybody called.
static int listen_locally(int *port)
{
    const int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    cr_assert(bind(server, (struct sockaddr *)&address, size) == 0 && listen(server, 8) == 0 &&
              getsockname(server, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return server;
}

Test(video_read, follows_no_playlist_and_no_address, .timeout = 300)
{
    int port = 0;
    const int server = listen_locally(&port);
    g_autofree char *address = g_strdup_printf("http://127.0.0.1:%d/a.mp4", port);
    g_autofree char *remote = g_strdup_printf(
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1.2,\n%s\n#EXT-X-ENDLIST\n", address);
    write_text("remote.m3u8", remote);
    write_text("list.mp4", "ffconcat version 1.0\nfile a.mp4\n");
    shell_ok("ffprobe -v error list.mp4"); // left to itself, FFmpeg follows it
    assert_refused("list.mp4", "no playlist");
    assert_refused("remote.m3u8", "no playlist");
    assert_refused(address, "No such file");

    // Whatever it looks like, a name is a file's.
    const char *const names[] = {address, "concat:a.mp4|a.mp4", "-y.mp4", "%d [1],'ä'.mp4"};
    shell_ok("mkdir -p http:/127.0.0.1:%d", port);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        cr_assert_eq(link("a.mp4", names[i]), 0);
        g_auto(Reading) reading = read_sound_video(names[i]);
        cr_assert_eq(reading.count, FRAMES);
    }
    cr_assert(accept(server, NULL, NULL) < 0 && errno == EAGAIN);
    close(server);
}

#include "image/video.h"
#include "image/video_ffmpeg.h"
#include "image/video_planes.h"

#include <errno.h>
#include <fcntl.h>
#include <libyuv/convert.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

struct VideoWriter {
    char *path, *unfinished;
    Ffmpeg ffmpeg;
    int socket; // a pipe would raise SIGPIPE if FFmpeg failed
    Planes planes;
};

static bool start(VideoWriter *writer, double rate, bool drawn, Error *error)
{
    g_autofree char *unfinished = g_strconcat(writer->path, ".XXXXXX", NULL);
    const int made = g_mkstemp_full(unfinished, O_RDWR | O_CLOEXEC, 0666);
    if (made < 0)
        return fail_as(error, ERROR_STORAGE, "%s", g_strerror(errno));
    close(made);
    writer->unfinished = g_steal_pointer(&unfinished);
    g_autofree char *file = ffmpeg_file(writer->unfinished);
    g_autofree char *size = g_strdup_printf("%dx%d", writer->planes.width, writer->planes.height);
    g_autofree char *fraction = g_strdup_printf("%ld/1000", MAX(1, lround(rate * 1000)));
    g_autofree char *threads = g_strdup_printf("%d", omp_get_max_threads());
    // clang-format off
    const char *const argv[] = {
        "ffmpeg", "-v", "error", "-nostdin", "-y", "-f", "rawvideo", "-pixel_format", "yuv420p",
        "-video_size", size, "-framerate", fraction, "-i", "pipe:0", "-c:v", "libx264",
        "-preset", "superfast", "-threads", threads, "-vf",
        "setparams=range=tv:colorspace=smpte170m:color_primaries=bt709:color_trc=bt709",
        "-colorspace", "smpte170m", "-metadata", drawn ? "comment=" VIDEO_DRAWN_MARK : "comment=",
        "-movflags", "+faststart", "-f", "mp4", file, NULL};
    // clang-format on
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_as(error, ERROR_MACHINE, "cannot start FFmpeg: %s", g_strerror(errno));
    writer->socket = ends[0];
    return ffmpeg_start(&writer->ffmpeg, argv, (const int[]){ends[1], -1, -1}, error);
}

VideoWriter *video_create(const char *path, int width, int height, double rate, bool drawn,
                          Error *error)
{
    if (width < 2 || height < 2) {
        error_set(error, ERROR_FAILURE, "%s: a video needs 2 pixels each way", path);
        return NULL;
    }
    width -= width % 2;
    height -= height % 2;
    g_autoptr(VideoWriter) writer = g_new(VideoWriter, 1);
    *writer =
        (VideoWriter){g_strdup(path), .socket = -1,
                      .planes = planes_at(g_malloc(planes_bytes(width, height)), width, height)};
    if (start(writer, rate, drawn, error))
        return g_steal_pointer(&writer);
    error_prefix(error, path);
    return NULL;
}

static bool finish(VideoWriter *writer, Error *error)
{
    shutdown(writer->socket, SHUT_WR);
    // Some versions report a full disk, and still end with success.
    if (ffmpeg_wait(&writer->ffmpeg) && !*writer->ffmpeg.said)
        return true;
    g_autofree char *said = ffmpeg_first_error(&writer->ffmpeg);
    return fail_as(error, ERROR_STORAGE, "%s: FFmpeg could not write it: %s", writer->path, said);
}

bool video_write(VideoWriter *writer, const Image *image, Error *error)
{
    const Planes planes = writer->planes;
    g_assert(image->width / 2 == planes.width / 2 && image->height / 2 == planes.height / 2);
    ARGBToI420(image->pixels, image->width * PIXEL_BYTES, PLANES_ARGUMENTS(planes), planes.width,
               planes.height);
    const size_t size = planes_bytes(planes.width, planes.height);
    for (size_t done = 0; done < size;) {
        const ssize_t sent =
            TEMP_FAILURE_RETRY(send(writer->socket, planes.y + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return finish(writer, error) && fail(error, "%s: FFmpeg ended early", writer->path);
        done += (size_t)sent;
    }
    return true;
}

bool video_save(VideoWriter *writer, Error *error)
{
    if (!finish(writer, error))
        return false;
    if (rename(writer->unfinished, writer->path) != 0)
        return fail_as(error, ERROR_STORAGE, "%s: %s", writer->path, g_strerror(errno));
    g_clear_pointer(&writer->unfinished, g_free);
    return true;
}

void video_writer_free(VideoWriter *writer)
{
    if (!writer)
        return;
    ffmpeg_clear(&writer->ffmpeg);
    if (writer->socket >= 0)
        close(writer->socket);
    if (writer->unfinished)
        unlink(writer->unfinished);
    g_free(writer->unfinished);
    g_free(writer->path);
    g_free(writer->planes.y);
    g_free(writer);
}

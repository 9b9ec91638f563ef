// FFmpeg writes the frames into one pipe, and before each its time into another.
#include "image/video.h"
#include "image/video_ffmpeg.h"
#include "image/video_planes.h"

#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Each of the decoder's threads holds frames of its own.
enum { MOST_THREADS = 8, PIPE_BYTES = 1 << 20 };

struct VideoReader {
    char *path, *flaw;
    VideoInfo info;
    Ffmpeg ffmpeg;
    FILE *frames, *times;
    int step, count;
    double time; // of the last frame
};

int video_step(const VideoInfo *info, double frames_a_second)
{
    return (int)CLAMP(round(info->rate / frames_a_second), 1, 1e6);
}

// `scale` passes most frames untouched. It brings others to 8 bits and to the header's size.
static char *filters_for(const VideoCoding *coding, int step)
{
    const char *range = coding->full_range ? "pc" : "tv";
    return g_strdup_printf("%sselect='not(mod(n,%d))',scale=%d:%d:in_range=%s:out_range=%s,"
                           "format=yuv420p%s,settb=AVTB,metadata=add:key=cit:value=1,"
                           "metadata=print:key=cit:direct=1:file='pipe\\:3',setpts=N/TB",
                           coding->interlaced ? "yadif=deint=interlaced," : "", step, coding->width,
                           coding->height, range, range, coding->full_range ? "|yuvj420p" : "");
}

static bool start(VideoReader *reader, Error *error)
{
    g_autofree char *file = ffmpeg_file(reader->path);
    g_autofree char *filters = filters_for(&reader->info.coding, reader->step);
    g_autofree char *stream = g_strdup_printf("0:%d", reader->info.coding.stream);
    g_autofree char *threads = g_strdup_printf("%d", MIN(omp_get_max_threads(), MOST_THREADS));
    // clang-format off
    const char *const argv[] = {
        "ffmpeg", "-v", "error", "-nostdin", "-max_error_rate", "1", "-filter_threads", "1",
        FFMPEG_INPUT_RULES, "-threads", threads, "-noautorotate", "-reinit_filter", "0", "-i", file,
        "-map", stream, "-vf", filters, reader->info.old_ffmpeg ? "-vsync" : "-fps_mode",
        "passthrough", "-threads", "1", "-f", "rawvideo", "pipe:1", NULL};
    // clang-format on
    int frames[2], times[2];
    if (!ffmpeg_pipe(frames, error))
        return false;
    fcntl(frames[0], F_SETPIPE_SZ, PIPE_BYTES);
    reader->frames = fdopen(frames[0], "r");
    if (!ffmpeg_pipe(times, error)) {
        close(frames[1]);
        return false;
    }
    reader->times = fdopen(times[0], "r");
    return ffmpeg_start(&reader->ffmpeg, argv, (const int[]){-1, frames[1], times[1]}, error);
}

VideoReader *video_open(const char *path, const VideoInfo *info, int step, Error *error)
{
    g_autoptr(VideoReader) reader = g_new(VideoReader, 1);
    *reader = (VideoReader){.path = g_strdup(path), .info = *info, .step = step};
    if (start(reader, error))
        return g_steal_pointer(&reader);
    error_prefix(error, path);
    return NULL;
}

void video_close(VideoReader *reader)
{
    if (!reader)
        return;
    ffmpeg_clear(&reader->ffmpeg);
    g_clear_pointer(&reader->frames, fclose);
    g_clear_pointer(&reader->times, fclose);
    g_free(reader->path);
    g_free(reader->flaw);
    g_free(reader);
}

// From a line such as "frame:3 pts:100000 pts_time:0.1". Time never goes back.
static bool read_time(VideoReader *reader)
{
    for (char line[256]; fgets(line, sizeof line, reader->times);) {
        const char *field = strstr(line, " pts:");
        if (!field)
            continue;
        const double time = g_ascii_strtod(field + strlen(" pts:"), NULL) / 1e6;
        if (reader->count == 0 || time > reader->time)
            reader->time = fmax(time, 0);
        else
            reader->time += 1e-3;
        return true;
    }
    return false;
}

bool video_read(VideoReader *reader, VideoFrame *frame)
{
    const size_t size = planes_bytes(reader->info.coding.width, reader->info.coding.height);
    if (!frame->planes)
        frame->planes = g_malloc(size);
    if (fread(frame->planes, 1, size, reader->frames) != size || !read_time(reader))
        return false;
    *frame =
        (VideoFrame){reader->count++ * reader->step, reader->time, reader->info, frame->planes};
    return true;
}

bool video_finish(VideoReader *reader, const char **flaw, Error *error)
{
    *flaw = NULL;
    g_clear_pointer(&reader->frames, fclose);
    const bool clean = ffmpeg_wait(&reader->ffmpeg) && !*reader->ffmpeg.said;
    g_autofree char *said = ffmpeg_first_error(&reader->ffmpeg);
    if (reader->ffmpeg.stopped)
        return fail_as(error, ERROR_MACHINE, "%s: FFmpeg was stopped at %.1f s", reader->path,
                       reader->time);
    if (reader->count == 0)
        return fail_as(error, ERROR_DAMAGED,
                       "%s: no frame can be read (%s); copy it again from the camera", reader->path,
                       said);
    if (clean)
        return true;
    const double reached = reader->time + (reader->step + 1) / reader->info.rate;
    if (reached < reader->info.seconds)
        reader->flaw = g_strdup_printf("%s: cut short or damaged: only the first %.1f s of %.1f s "
                                       "can be read; copy it again from the camera",
                                       reader->path, reader->time, reader->info.seconds);
    else
        reader->flaw = g_strdup_printf("%s: damaged, so some frames may be missing or smeared "
                                       "(%s); copy it again from the camera",
                                       reader->path, said);
    *flaw = reader->flaw;
    return true;
}

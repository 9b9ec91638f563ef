// What a video's header says, from ffprobe.
#include "base/paths.h"
#include "image/exif.h"
#include "image/video.h"
#include "image/video_ffmpeg.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_is_video(const char *path)
{
    static const char *const extensions[] = {"mp4", "m4v",  "mov", "3gp",  "avi", "mkv", "webm",
                                             "mts", "m2ts", "mpg", "mpeg", "wmv", "flv", NULL};
    g_autofree char *extension = g_ascii_strdown(path_extension(path), -1);
    return g_strv_contains(extensions, extension);
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool says(const json_t *object, const char *key, const char *start)
{
    return g_str_has_prefix(text_of(object, key), start);
}

static int64_t integer_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

// Of "30000/1001", "4:3" or "2.5"; `otherwise` unless it lies from `least` to `most`.
static double number_of(const json_t *object, const char *key, double least, double most,
                        double otherwise)
{
    char *end = NULL;
    double number = g_ascii_strtod(text_of(object, key), &end);
    if (*end)
        number /= g_ascii_strtod(end + 1, NULL);
    return number >= least && number <= most ? number : otherwise;
}

// The first two rows of the display matrix say where a step across and a step down end up.
static int orientation_of(const json_t *stream)
{
    const json_t *list = json_object_get(stream, "side_data_list");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *row = text_of(json_array_get(list, i), "displaymatrix");
        double m[4];
        int count = 0;
        for (char *end; count < 4 && (row = strchr(row, ':')); row = end) {
            m[count++] = g_ascii_strtod(row + 1, &end);
            m[count++] = g_ascii_strtod(end, &end);
        }
        if (count < 4)
            continue;
        if (fabs(m[0]) >= fabs(m[1]))
            return m[0] >= 0 ? (m[3] >= 0 ? 1 : 4) : (m[3] >= 0 ? 2 : 3);
        return m[1] > 0 ? (m[2] > 0 ? 5 : 6) : (m[2] > 0 ? 8 : 7);
    }
    return 1;
}

static VideoCoding coding_of(const json_t *stream)
{
    // Cameras name their matrix. A file that does not was made by a program, mostly with BT.601.
    return (VideoCoding){
        .stream = (int)integer_of(stream, "index"),
        .width = (int)integer_of(stream, "width"),
        .height = (int)integer_of(stream, "height"),
        .orientation = orientation_of(stream),
        .matrix = says(stream, "color_space", "bt709")    ? MATRIX_BT709
                  : says(stream, "color_space", "bt2020") ? MATRIX_BT2020
                                                          : MATRIX_BT601,
        .transfer = says(stream, "color_transfer", "arib-std-b67") ? TRANSFER_HLG
                    : says(stream, "color_transfer", "smpte2084")  ? TRANSFER_PQ
                                                                   : TRANSFER_SDR,
        .full_range = says(stream, "color_range", "pc") || says(stream, "pix_fmt", "yuvj"),
        .interlaced = says(stream, "field_order", "t") || says(stream, "field_order", "b"),
    };
}

// ISO 6709, as in "+48.1234+011.5678+520.1/".
static Position position_of(const json_t *tags)
{
    const char *text = text_of(tags, "com.apple.quicktime.location.ISO6709");
    char *middle = NULL, *end = NULL;
    const double latitude = g_ascii_strtod(*text ? text : text_of(tags, "location"), &middle);
    const double longitude = g_ascii_strtod(middle, &end);
    return end > middle ? position_at(latitude, longitude) : (Position){0};
}

static double pixels_of(const json_t *stream)
{
    return (double)integer_of(stream, "width") * (double)integer_of(stream, "height");
}

static bool read_report(const json_t *report, VideoInfo *info, Error *error)
{
    // A drone adds a small preview, as a second stream.
    const json_t *streams = json_object_get(report, "streams"), *stream = NULL;
    for (size_t i = 0; i < json_array_size(streams); i++)
        if (pixels_of(json_array_get(streams, i)) > pixels_of(stream))
            stream = json_array_get(streams, i);
    if (!stream)
        return fail_as(error, ERROR_DAMAGED, "it holds no pictures; copy it again from the camera");
    const VideoCoding coding = coding_of(stream);
    if (pixels_of(stream) > MAX_FRAME_MEGAPIXELS * 1e6)
        return fail(error, "%d x %d pixels is over the limit of %d megapixels; scale it down",
                    coding.width, coding.height, MAX_FRAME_MEGAPIXELS);
    const json_t *format = json_object_get(report, "format");
    const json_t *tags = json_object_get(format, "tags");
    const double aspect = number_of(stream, "sample_aspect_ratio", 0.25, 4, 1);
    const int across = MAX(1, (int)lround(coding.width * aspect));
    const bool swap = orientation_swaps_sides(coding.orientation);
    const json_t *library = json_array_get(json_object_get(report, "library_versions"), 0);
    *info = (VideoInfo){
        .width = swap ? coding.height : across,
        .height = swap ? across : coding.height,
        .seconds =
            number_of(stream, "duration", 1e-6, 1e7, number_of(format, "duration", 0, 1e7, 0)),
        .rate = number_of(stream, "avg_frame_rate", 1e-3, 2000,
                          number_of(stream, "r_frame_rate", 1e-3, 2000, 30)),
        .position = position_of(tags),
        .drawn = says(tags, "comment", VIDEO_DRAWN_MARK),
        .coding = coding,
        .old_ffmpeg = integer_of(library, "major") < 58, // libavutil's
    };
    return true;
}

static bool explain(const Ffmpeg *ffprobe, Error *error)
{
    g_autofree char *said = ffmpeg_first_error(ffprobe);
    if (ffprobe->stopped || strstr(ffprobe->said, "error while loading shared libraries"))
        return fail_as(error, ERROR_MACHINE, "FFmpeg could not run to its end (%s)", said);
    if (strstr(ffprobe->said, "moov atom not found"))
        return fail_as(error, ERROR_DAMAGED,
                       "it has no index, so no frame can be read. A camera writes the index last, "
                       "so the recording or the copying broke off; copy it again from the camera");
    if (strstr(ffprobe->said, "not on whitelist"))
        return fail_as(error, ERROR_DAMAGED,
                       "not a video that cit reads (" VIDEO_FORMATS "), whatever its name says; "
                       "cit follows no playlist, so give the video itself");
    return fail_as(error, ERROR_DAMAGED,
                   "damaged, or not a video (%s); copy it again from the camera", said);
}

static bool probe(const char *path, VideoInfo *info, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return fail_as(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILURE, "%s",
                       g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "not a regular file");
    if (status.st_size == 0)
        return fail_as(error, ERROR_DAMAGED, "the video is empty; copy it again from the camera");
    g_autofree char *file = ffmpeg_file(path);
    // clang-format off
    const char *const argv[] = {
        "ffprobe", "-v", "error", FFMPEG_INPUT_RULES, "-select_streams", "V", "-show_streams",
        "-show_format", "-show_library_versions", "-of", "json", "-i", file, NULL};
    // clang-format on
    int output[2];
    if (!ffmpeg_pipe(output, error))
        return false;
    FILE *stream = fdopen(output[0], "r");
    g_auto(Ffmpeg) ffprobe = {0};
    const bool started = ffmpeg_start(&ffprobe, argv, (const int[]){-1, output[1], -1}, error);
    json_t *report = started ? json_loadf(stream, 0, NULL) : NULL;
    fclose(stream);
    const bool ok = started && (ffmpeg_wait(&ffprobe) && report ? read_report(report, info, error)
                                                                : explain(&ffprobe, error));
    json_decref(report);
    return ok;
}

bool video_probe(const char *path, VideoInfo *info, Error *error)
{
    *info = (VideoInfo){0};
    if (probe(path, info, error))
        return true;
    error_prefix(error, path);
    return false;
}

bool video_probe_recording(const char *path, VideoInfo *info, Error *error)
{
    return video_probe(path, info, error) &&
           (!info->drawn || fail(error, "%s: cit drew this video; give the original", path));
}

bool video_may_be_replaced(const char *path)
{
    struct stat status;
    VideoInfo info;
    Error ignored;
    return lstat(path, &status) != 0 || (video_probe(path, &info, &ignored) && info.drawn);
}

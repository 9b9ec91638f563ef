// From a frame's YUV to an upright picture.
#include "image/exif.h"
#include "image/video.h"
#include "image/video_hdr.h"
#include "image/video_planes.h"

#include <libyuv/convert_argb.h>
#include <libyuv/scale.h>
#include <math.h>

void video_frame_clear(VideoFrame *frame)
{
    g_clear_pointer(&frame->planes, g_free);
}

static void convert(Planes from, const VideoCoding *coding, Image *to)
{
    static const struct YuvConstants *const matrices[][2] = {
        [MATRIX_BT601] = {&kYuvI601Constants, &kYuvJPEGConstants},
        [MATRIX_BT709] = {&kYuvH709Constants, &kYuvF709Constants},
        [MATRIX_BT2020] = {&kYuv2020Constants, &kYuvV2020Constants}};
    I420ToARGBMatrix(PLANES_ARGUMENTS(from), to->pixels, to->width * PIXEL_BYTES,
                     matrices[coding->matrix][coding->full_range], to->width, to->height);
}

// The picture as it is stored, at the size of `to`.
static bool convert_and_scale(const VideoFrame *frame, Image *to, Error *error)
{
    const VideoCoding *coding = &frame->info.coding;
    Planes planes = planes_at(frame->planes, coding->width, coding->height);
    // Exact halving is cheapest in YUV. The rest is scaled as a photo is, with all of its colour.
    g_autofree uint8_t *halved = NULL;
    while (planes.width >= 2 * to->width && planes.height >= 2 * to->height &&
           planes.width % 2 == 0 && planes.height % 2 == 0) {
        const int width = planes.width / 2, height = planes.height / 2;
        const Planes half = planes_at(g_malloc(planes_bytes(width, height)), width, height);
        I420Scale(PLANES_ARGUMENTS(planes), planes.width, planes.height, PLANES_ARGUMENTS(half),
                  width, height, kFilterBox);
        g_free(halved);
        halved = half.y;
        planes = half;
    }
    if (planes.width == to->width && planes.height == to->height) {
        convert(planes, coding, to);
        return true;
    }
    g_auto(Image) whole = {0};
    if (!image_new(&whole, planes.width, planes.height, error))
        return false;
    convert(planes, coding, &whole);
    image_scale(&whole, to);
    return true;
}

bool video_frame_image(const VideoFrame *frame, int long_side, Image *image, Error *error)
{
    const VideoInfo *info = &frame->info;
    const double scale = long_side ? (double)long_side / MAX(info->width, info->height) : 1;
    const int width = MAX(1, (int)lround(info->width * scale));
    const int height = MAX(1, (int)lround(info->height * scale));
    const bool swap = orientation_swaps_sides(info->coding.orientation);
    if (!image_new(image, swap ? height : width, swap ? width : height, error) ||
        !convert_and_scale(frame, image, error) ||
        !orientation_turn_image(image, info->coding.orientation, error)) {
        image_clear(image);
        return false;
    }
    if (info->coding.transfer != TRANSFER_SDR)
        hdr_tone_map(image, info->coding.transfer == TRANSFER_PQ);
    return true;
}

bool video_frames_load(const void *frames, int index, int long_side, Image *image, PhotoInfo *info,
                       Error *error)
{
    const VideoFrame *frame = (const VideoFrame *)frames + index;
    *info = (PhotoInfo){.width = frame->info.width, .height = frame->info.height, .orientation = 1};
    return video_frame_image(frame, long_side, image, error);
}

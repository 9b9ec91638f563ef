// Videos in and out. FFmpeg's programs do the coding, and are started only when a video is given.
// A reader or writer must not outlive the thread that opened it, since its FFmpeg ends with that.
#pragma once

#include "image/decode.h"

#define VIDEO_FORMATS "MP4, MOV, AVI, MKV and MTS"

// Larger frames are refused. Those of 8K have 33.
enum { MAX_FRAME_MEGAPIXELS = 64 };

// By its name alone.
bool path_is_video(const char *path);

// The length of an MP4 or MOV file, without the cost of starting FFmpeg. NaN if it does not say.
double mp4_seconds(const char *path);

// How the frames are stored.
typedef struct {
    int stream;        // its number in the file
    int width, height; // before turning, in pixels that need not be square
    int orientation;   // as EXIF's
    enum { MATRIX_BT601, MATRIX_BT709, MATRIX_BT2020 } matrix;
    enum { TRANSFER_SDR, TRANSFER_HLG, TRANSFER_PQ } transfer;
    bool full_range, interlaced;
} VideoCoding;

typedef struct {
    int width, height; // upright, in square pixels
    double seconds;    // as the file states it; 0 if unknown
    double rate;       // frames a second, on average; never 0
    Position position;
    bool drawn; // a VideoWriter wrote it, with `drawn` set
    VideoCoding coding;
    bool old_ffmpeg; // before version 6
} VideoInfo;

// Reads the file's header. The error is ERROR_MACHINE if FFmpeg is missing or was stopped, which
// says nothing of the file.
bool video_probe(const char *path, VideoInfo *info, Error *error);

// The same, but it refuses a video that cit drew: its boxes would be taken for a part of the scene.
bool video_probe_recording(const char *path, VideoInfo *info, Error *error);

// A decoded frame, still in YUV. It stands alone, so any number can be held.
typedef struct {
    int number;      // from 0, counting those that were stepped over
    double time;     // in seconds from the start
    VideoInfo info;  // of its video
    uint8_t *planes; // owned
} VideoFrame;

void video_frame_clear(VideoFrame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VideoFrame, video_frame_clear)

// For a progress bar, so below 1.
static inline double video_fraction_done(const VideoFrame *frame)
{
    return frame->info.seconds > 0 ? MIN(frame->time / frame->info.seconds, 0.999) : 0;
}

// The frame upright and in ordinary colours, with a longer side of `long_side`; 0 keeps its size.
// A small picture is cheap. Safe to call from several threads. The caller clears `image`.
bool video_frame_image(const VideoFrame *frame, int long_side, Image *image, Error *error);

// The same for frames[index], in the form that a PhotoSource takes.
bool video_frames_load(const void *frames, int index, int long_side, Image *image, PhotoInfo *info,
                       Error *error);

typedef struct VideoReader VideoReader;

// Starts to read every `step`th frame; 1 reads all.
VideoReader *video_open(const char *path, const VideoInfo *info, int step, Error *error);
void video_close(VideoReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VideoReader, video_close)

// The step that gives about so many frames a second, or all of a slower video.
int video_step(const VideoInfo *info, double frames_a_second);

// Fills `frame`, which is zeroed or holds an earlier frame of this reader. False at the end.
bool video_read(VideoReader *reader, VideoFrame *frame);

// After video_read() has returned false. It fails if the video gave no frame, or FFmpeg was
// stopped. Otherwise `*flaw` is NULL, or a line for the user that names the file and says that it
// is cut short or damaged. The reader owns that.
bool video_finish(VideoReader *reader, const char **flaw, Error *error);

typedef struct VideoWriter VideoWriter;

// Starts an MP4 file in H.264. `drawn` marks it as a drawing of cit's. An odd side loses a pixel.
VideoWriter *video_create(const char *path, int width, int height, double rate, bool drawn,
                          Error *error);
bool video_write(VideoWriter *writer, const Image *image, Error *error);

// Only this puts the file at its path, in place of what was there.
bool video_save(VideoWriter *writer, Error *error);
void video_writer_free(VideoWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VideoWriter, video_writer_free)

// Whether nothing is at `path`, or a video that cit drew.
bool video_may_be_replaced(const char *path);

// One of FFmpeg's programs, running as a child. It ends when the thread that started it does.
#pragma once

#include "base/error.h"

// Options for an input that is a user's file. No format in the list can name another file.
#define FFMPEG_INPUT_RULES                                                                         \
    "-protocol_whitelist", "file", "-format_whitelist", "mov,matroska,avi,mpegts,mpeg,asf,flv"

// The comment in a video that cit drew.
#define VIDEO_DRAWN_MARK "Drawn by cit"

typedef struct {
    GPid pid; // 0 once it has ended
    int messages;
    // After ffmpeg_wait():
    bool stopped;    // by a signal
    char said[4096]; // its errors
} Ffmpeg;

// `argv` ends with NULL. `files` become the child's 0, 1 and 3, unless -1, and are closed here.
bool ffmpeg_start(Ffmpeg *ffmpeg, const char *const *argv, const int files[3], Error *error);

// Whether it ended with success.
bool ffmpeg_wait(Ffmpeg *ffmpeg);

// The first of its errors, without the name of the part that raised it. The caller frees it.
char *ffmpeg_first_error(const Ffmpeg *ffmpeg);

// Ends it if it still runs.
void ffmpeg_clear(Ffmpeg *ffmpeg);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ffmpeg, ffmpeg_clear)

// `ends[0]` is for reading.
bool ffmpeg_pipe(int ends[2], Error *error);

// A path in a form that FFmpeg cannot take for an option or an address. The caller frees it.
char *ffmpeg_file(const char *path);

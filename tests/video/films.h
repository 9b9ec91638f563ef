// Short videos of a row of rendered scenes.
#pragma once

#include "image/video.h"
#include "tests/support/json_output.h"

enum { FILM_WIDTH = 192, FILM_HEIGHT = 128, FILM_RATE = 10 };

#define FFMPEG "ffmpeg -v error -nostdin -y "

// The camera moves by so many pixels a frame.
typedef struct {
    int frames, pace;
    int blurred; // of every ten frames, the first so many
} Shot;

// Each `row` has other scenes. The caller clears the picture.
Image film_view(int row, int left);

// Returns the int `left` of each frame, which the caller unrefs. `shots` ends with one of no
// frames.
GArray *film_shots(const char *path, int row, const Shot *shots);

// A steady pan.
void film(const char *path, int row, int frames, int pace);

// Overwrites a part of a file with noise, from that fraction of its length on.
void spoil(const char *path, double fraction, int bytes);

// The layout in which frames cross the pipe to and from FFmpeg: YUV 4:2:0, with packed rows.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t *y, *u, *v;
    int width, height, half_width;
} Planes;

static inline size_t planes_bytes(int width, int height)
{
    return (size_t)width * height + 2 * (size_t)((width + 1) / 2) * ((height + 1) / 2);
}

static inline Planes planes_at(uint8_t *bytes, int width, int height)
{
    const size_t luma = (size_t)width * height, chroma = (planes_bytes(width, height) - luma) / 2;
    return (Planes){bytes, bytes + luma, bytes + luma + chroma, width, height, (width + 1) / 2};
}

// As libyuv's functions take them.
#define PLANES_ARGUMENTS(p) (p).y, (p).width, (p).u, (p).half_width, (p).v, (p).half_width

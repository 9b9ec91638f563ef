// A folder may hold thousands of Live Photos, and FFmpeg takes a tenth of a second to start.
#include "image/video.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static uint64_t big_endian(const uint8_t *bytes, int count)
{
    uint64_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | bytes[i];
    return number;
}

// The file is a tree of boxes, each of which starts with its size and type.
static double seconds_in(int file)
{
    enum { MOST_BOXES = 32 };
    uint8_t box[40];
    off_t at = 0;
    for (int i = 0; i < MOST_BOXES && pread(file, box, sizeof box, at) == sizeof box; i++) {
        if (memcmp(box + 4, "mvhd", 4) == 0) {
            const int wide = box[8] == 1 ? 8 : 4; // the bytes of a time, by the box's version
            const uint8_t *scale = box + 12 + 2 * wide;
            const double ticks = (double)big_endian(scale + 4, wide);
            return ticks > 0 ? ticks / (double)big_endian(scale, 4) : NAN;
        }
        const bool large = big_endian(box, 4) == 1;
        const uint64_t size = large ? big_endian(box + 8, 8) : big_endian(box, 4);
        if (size < 8 || size > G_MAXINT64 / MOST_BOXES)
            break;
        at += memcmp(box + 4, "moov", 4) != 0 ? (off_t)size : large ? 16 : 8;
    }
    return NAN;
}

double mp4_seconds(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NAN;
    const double seconds = seconds_in(file);
    close(file);
    return seconds;
}

#include "image/quality.h"

#include <math.h>

enum { BLOWN_FROM = 245 };

// The energies of the first difference and of the second.
typedef struct {
    int64_t first, second;
} Energies;

static inline void add_energies(Energies *sums, const uint8_t *pixels, int step, int count)
{
    int first = 0, second = 0;
    for (int i = 0; i < count; i++) {
        const int16_t rise = (int16_t)(pixels[i + step] - pixels[i]);
        const int16_t bend = (int16_t)(rise - (pixels[i] - pixels[i - step]));
        first += rise * rise;
        second += bend * bend;
    }
    sums->first += first;
    sums->second += second;
}

// How much of the change along one direction is abrupt: the energy of the second difference over
// that of the first. Contrast cancels out, and a soft background weighs little beside sharp fruit.
static double sharpness_along(const Grey *grey, int step)
{
    enum { RUN = 256 }; // a fixed count becomes vector dot products
    if (grey->width < 3 || grey->height < 3)
        return 0;
    // The runs ignore the ends of rows, and what they take in there is subtracted.
    Energies all = {0}, ends = {0};
    const int end = (grey->height - 1) * grey->width - 1;
    int at = grey->width + 1;
    for (; at + RUN <= end; at += RUN)
        add_energies(&all, grey->pixels + at, step, RUN);
    add_energies(&all, grey->pixels + at, step, end - at);
    for (int y = 2; y < grey->height - 1; y++)
        add_energies(&ends, grey->pixels + y * grey->width - 1, step, 2);
    // One grey level a pixel is noise, which would make a blank wall look sharp.
    return (double)(all.second - ends.second) /
           ((double)(all.first - ends.first) + (double)grey->width * grey->height);
}

static void measure_exposure(const Grey *grey, Quality *quality)
{
    int up_to[256] = {0}; // pixels of each level, then of it or darker
    for (int y = 0; y < grey->height; y += 2)
        for (int x = 0; x < grey->width; x += 2)
            up_to[grey->pixels[y * grey->width + x]]++;
    for (int level = 1; level < 256; level++)
        up_to[level] += up_to[level - 1];
    const double count = up_to[255];
    int shadows = 0, highlights = 0;
    for (int level = 0; level < 255; level++) {
        shadows += up_to[level] < 0.1 * count;
        highlights += up_to[level] < 0.98 * count;
    }
    quality->shadows = shadows / 255.0;
    quality->highlights = highlights / 255.0;
    quality->blown = 1 - up_to[BLOWN_FROM - 1] / count;
}

void quality_measure(const Grey *photo, Quality *quality, Signature *signature)
{
    Grey grey = *photo;
    g_autofree uint8_t *shrunk = NULL;
    const double scale = (double)QUALITY_LONG_SIDE / MAX(grey.width, grey.height);
    if (scale < 1) {
        Grey small = {MAX(1, (int)lround(grey.width * scale)),
                      MAX(1, (int)lround(grey.height * scale)), NULL};
        shrunk = g_malloc((size_t)small.width * (size_t)small.height);
        small.pixels = shrunk;
        grey_scale(&grey, grey_frame(&grey), &small);
        grey = small;
    }
    // A shaken camera blurs along one direction only, so the worst one counts.
    quality->sharpness =
        fmin(fmin(sharpness_along(&grey, 1), sharpness_along(&grey, grey.width)),
             fmin(sharpness_along(&grey, grey.width + 1), sharpness_along(&grey, grey.width - 1)));
    measure_exposure(&grey, quality);
    grey_scale(&grey, grey_frame(&grey), &(Grey){SIGNATURE_SIDE, SIGNATURE_SIDE, signature->grey});
}

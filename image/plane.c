#include "image/plane.h"

#include "base/vectors.h"

WIDEST_VECTORS void plane_of_thumbnail(const Thumbnail *thumbnail, Plane *plane)
{
    plane->width = thumbnail->width;
    plane->height = thumbnail->height;
#pragma omp simd
    for (int i = 0; i < THUMBNAIL_PIXELS; i++)
        plane->values[i] = thumbnail->grey[i];
}

static inline float blend(float before, float middle, float after, float weight)
{
    return middle + weight * (before + after - 2 * middle);
}

WIDEST_VECTORS void plane_blur(const Plane *from, float variance, Plane *to)
{
    const int step = (int)ceilf(sqrtf(2 * variance)), width = from->width, height = from->height;
    const float weight = variance / (float)(2 * step * step);
    const float *values = from->values;
    // One run over all rows makes whole vectors. The rows' ends are mended after it.
    float across[THUMBNAIL_PIXELS];
#pragma omp simd
    for (int i = step; i < width * height - step; i++)
        across[i] = blend(values[i - step], values[i], values[i + step], weight);
    for (int first = 0, last = width - 1; last < width * height; first += width, last += width)
        for (int i = 0; i < step; i++) {
            across[first + i] =
                blend(values[first], values[first + i], values[first + i + step], weight);
            across[last - i] =
                blend(values[last], values[last - i], values[last - i - step], weight);
        }
    to->width = width;
    to->height = height;
    for (int y = 0; y < height; y++) {
        const float *above = across + MAX(y - step, 0) * width, *row = across + y * width;
        const float *below = across + MIN(y + step, height - 1) * width;
        float *out = to->values + y * width;
#pragma omp simd
        for (int x = 0; x < width; x++)
            out[x] = blend(above[x], row[x], below[x], weight);
    }
}

#include "count/track/texture.h"

#include "base/vectors.h"
#include "image/plane.h"

#include <libyuv/scale.h>

// The broad shade is the mean of the samples within this many of one.
enum { SHADE_REACH = 2, SHADE_SIDE = 2 * SHADE_REACH + 1 };

// So many neighbouring offsets are tried at once.
enum { LANES = 16 };

// Sensor noise on a blank wall has about this energy.
#define PLAIN_ENERGY 12.0F

Pyramid pyramid_of(const Image *image)
{
    const double side = MAX(image->width, image->height);
    Pyramid pyramid = {place_at(image->width, image->height) / (2 * side), {grey_of_image(image)}};
    for (int level = 1; level < PYRAMID_LEVELS; level++) {
        const Grey *from = &pyramid.levels[level - 1];
        Grey *to = &pyramid.levels[level];
        *to = (Grey){(from->width + 1) / 2, (from->height + 1) / 2, NULL};
        to->pixels = g_malloc((size_t)to->width * (size_t)to->height);
        ScalePlane(from->pixels, from->width, from->width, from->height, to->pixels, to->width,
                   to->width, to->height, kFilterBilinear);
    }
    return pyramid;
}

void pyramid_clear(Pyramid *pyramid)
{
    for (int level = 0; level < PYRAMID_LEVELS; level++)
        g_free(pyramid->levels[level].pixels);
    *pyramid = (Pyramid){0};
}

// The one whose pixels are about as large as a step.
static const Grey *level_for(const Pyramid *pyramid, double step)
{
    const Grey *level = pyramid->levels;
    while (level + 1 < pyramid->levels + PYRAMID_LEVELS &&
           MAX(level->width, level->height) * step > 1.6)
        level++;
    return level;
}

// `inside` is 1 or 0. Beyond the edge, `greys` gets the nearest pixel's.
static void sample(const Pyramid *pyramid, Lattice lattice, int width, int height, float *greys,
                   float *inside)
{
    const Grey *grey = level_for(pyramid, cabs(lattice.across));
    const double wide = grey->width / (2 * creal(pyramid->corner));
    const double tall = grey->height / (2 * cimag(pyramid->corner));
    const float last_x = (float)grey->width - 1, last_y = (float)grey->height - 1;
    const float step_x = (float)(wide * creal(lattice.across));
    const float step_y = (float)(tall * cimag(lattice.across));
    for (int row = 0; row < height; row++) {
        const Place start = pyramid->corner + lattice.centre - lattice.across * (width - 1) / 2 +
                            lattice.down * (row - (height - 1) / 2.0);
        const float start_x = (float)(wide * creal(start) - 0.5);
        const float start_y = (float)(tall * cimag(start) - 0.5);
        for (int column = 0; column < width; column++) {
            const float free_x = start_x + step_x * (float)column;
            const float free_y = start_y + step_y * (float)column;
            const float x = CLAMP(free_x, 0, last_x), y = CLAMP(free_y, 0, last_y);
            const float across = x - (float)(int)x, down = y - (float)(int)y;
            const uint8_t *upper = grey->pixels + (size_t)y * grey->width + (int)x;
            const uint8_t *lower = upper + (y < last_y ? grey->width : 0);
            const int next = x < last_x;
            const float above = (float)upper[0] + across * (float)(upper[next] - upper[0]);
            const float below = (float)lower[0] + across * (float)(lower[next] - lower[0]);
            *greys++ = above + down * (below - above);
            *inside++ = (float)(x == free_x && y == free_y);
        }
    }
}

// Returns the fraction of the samples that lie in the frame.
WIDEST_VECTORS static float cut_detail(const Pyramid *pyramid, const Lattice *lattice, int width,
                                       int height, float *details)
{
    const int wider = width + 2 * SHADE_REACH, taller = height + 2 * SHADE_REACH;
    g_autofree float *greys = g_new0(float, (2 * taller + 1) * wider);
    float *inside = greys + taller * wider, *columns = inside + taller * wider, shown = 0;
    sample(pyramid, *lattice, wider, taller, greys, inside);
    for (int y = 0; y < height; y++) {
        const float *top = greys + y * wider;
#pragma omp simd
        for (int x = 0; x < wider; x++)
            columns[x] = top[x] + top[x + wider] + top[x + 2 * wider] + top[x + 3 * wider] +
                         top[x + 4 * wider];
        const int middle = (y + SHADE_REACH) * wider + SHADE_REACH;
#pragma omp simd reduction(+ : shown)
        for (int x = 0; x < width; x++) {
            const float sum =
                columns[x] + columns[x + 1] + columns[x + 2] + columns[x + 3] + columns[x + 4];
            const float detail = greys[middle + x] - sum * (1.0F / (SHADE_SIDE * SHADE_SIDE));
            details[y * width + x] = inside[middle + x] * squashed(detail / 2);
            shown += inside[middle + x];
        }
    }
    return shown / (float)(width * height);
}

void template_cut(const Pyramid *pyramid, Lattice lattice, Template *template)
{
    template->shown = cut_detail(pyramid, &lattice, TEMPLATE_SIDE, TEMPLATE_SIDE, template->values);
    template->energy = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(template->values); i++)
        template->energy += template->values[i] * template->values[i];
}

bool template_is_plain(const Template *template)
{
    return template->energy < PLAIN_ENERGY;
}

Texture texture_cut(const Pyramid *pyramid, Lattice lattice, int width, int height)
{
    float *values = g_new0(float, width *height + LANES);
    return (Texture){width, height, values, cut_detail(pyramid, &lattice, width, height, values)};
}

// Fills LANES correlations: with the template's first sample at `start`, and at those after it.
WIDEST_VECTORS static void correlate(const Template *template, const float *start, int stride,
                                     float *correlations)
{
    float products[LANES] = {0}, energies[LANES] = {0};
    for (int y = 0; y < TEMPLATE_SIDE; y++) {
        const float *own = template->values + y * TEMPLATE_SIDE, *row = start + y * stride;
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            float product = 0, energy = 0;
#pragma GCC unroll 16
            for (int x = 0; x < TEMPLATE_SIDE; x++) {
                product += own[x] * row[lane + x];
                energy += row[lane + x] * row[lane + x];
            }
            products[lane] += product;
            energies[lane] += energy;
        }
    }
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        correlations[lane] = products[lane] / sqrtf((template->energy + 1) * (energies[lane] + 1));
}

// How far the top of a parabola through a peak and the values beside it lies from the peak.
static double peak_offset(const float *peak, int step)
{
    return (peak[step] - peak[-step]) / (2 * (2.0 * *peak - peak[step] - peak[-step]) + 1e-9);
}

TemplateMatch template_find(const Template *template, const Texture *texture, Place offset,
                            int reach)
{
    const int last_x = texture->width - TEMPLATE_SIDE, last_y = texture->height - TEMPLATE_SIDE;
    const Place middle = place_at(last_x, last_y) / 2;
    const int x = (int)lround(creal(middle + offset)), y = (int)lround(cimag(middle + offset));
    const int left = MAX(0, x - reach), columns = MIN(last_x, x + reach) + 1 - left;
    const int top = MAX(0, y - reach), rows = MIN(last_y, y + reach) + 1 - top;
    if (columns <= 0 || rows <= 0)
        return (TemplateMatch){0};
    g_autofree float *scores = g_new0(float, rows *columns + LANES);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column += LANES)
            correlate(template, texture->values + (top + row) * texture->width + left + column,
                      texture->width, scores + row * columns + column);
    const float *best = scores;
    for (const float *score = scores; score < scores + rows * columns; score++)
        best = *score > *best ? score : best;
    const int row = (int)(best - scores) / columns, column = (int)(best - scores) % columns;
    const double across = column > 0 && column + 1 < columns ? peak_offset(best, 1) : 0;
    const double down = row > 0 && row + 1 < rows ? peak_offset(best, columns) : 0;
    return (TemplateMatch){*best, place_at(left + column + across, top + row + down) - middle};
}

// Gauss-Newton steps on the patch's own slopes, as in Lucas and Kanade's method.
#include "image/align.h"

#include "base/vectors.h"

enum { MOST_STEPS = 6 };

void layers_of(const Thumbnail *thumbnail, Layers *layers)
{
    Plane *smooth = &layers->smooth, *detail = &layers->detail;
    plane_of_thumbnail(thumbnail, smooth);
    plane_blur(smooth, 0.5F, smooth);
    plane_blur(smooth, 0.5F, detail);
    plane_blur(detail, 2, detail);
    const int count = smooth->width * smooth->height;
#pragma omp simd
    for (int i = 0; i < count; i++)
        detail->values[i] = smooth->values[i] - detail->values[i];
}

void patch_add(Patch *patch, const Layers *layers, int x, int y)
{
    const int width = layers->smooth.width, at = y * width + x, i = patch->count++;
    const float *grey = layers->smooth.values + at;
    patch->x[i] = (float)x;
    patch->y[i] = (float)y;
    patch->grey[i] = *grey;
    patch->detail[i] = layers->detail.values[at];
    patch->dx[i] = (grey[1] - grey[-1]) / 2;
    patch->dy[i] = (grey[width] - grey[-width]) / 2;
}

WIDEST_VECTORS static void sample(const Patch *patch, const Plane *plane, Affine map, float *values)
{
#pragma omp simd
    for (int i = 0; i < patch->count; i++)
        values[i] = plane_at(plane, map.xx * patch->x[i] + map.xy * patch->y[i] + map.x0,
                             map.yx * patch->x[i] + map.yy * patch->y[i] + map.y0);
}

static inline float weight_of(float difference)
{
    return 1 / (1 + difference * difference / 100);
}

// Matches the means and spreads, which unlike a regression holds up while the map is still poor.
WIDEST_VECTORS static void fit_exposure(const Patch *patch, const float *other,
                                        Alignment *alignment)
{
    const float gain = alignment->gain, offset = alignment->offset;
    float total = 1e-6F, own_sum = 0, other_sum = 0, own_squares = 0, other_squares = 0;
#pragma omp simd reduction(+ : total, own_sum, other_sum, own_squares, other_squares)
    for (int i = 0; i < patch->count; i++) {
        const float own = patch->grey[i] - 128, theirs = other[i] - 128;
        const float weight = weight_of(patch->grey[i] - gain * other[i] - offset);
        total += weight;
        own_sum += weight * own;
        other_sum += weight * theirs;
        own_squares += weight * own * own;
        other_squares += weight * theirs * theirs;
    }
    const float own_mean = own_sum / total, other_mean = other_sum / total, noise = 4;
    alignment->gain = sqrtf((own_squares / total - own_mean * own_mean + noise) /
                            (other_squares / total - other_mean * other_mean + noise));
    alignment->offset = own_mean + 128 - alignment->gain * (other_mean + 128);
}

// Each unknown is solved for by itself, around the middle of the slopes, where they hardly depend
// on each other. Returns how far that moved the patch, in pixels.
WIDEST_VECTORS static float step(const Patch *patch, const float *other, bool turns,
                                 Alignment *alignment)
{
    const float gain = alignment->gain, offset = alignment->offset;
    float mass = 1e-6F, x = 0, y = 0;
#pragma omp simd reduction(+ : mass, x, y)
    for (int i = 0; i < patch->count; i++) {
        const float energy = patch->dx[i] * patch->dx[i] + patch->dy[i] * patch->dy[i];
        mass += energy;
        x += energy * patch->x[i];
        y += energy * patch->y[i];
    }
    x /= mass;
    y /= mass;
    float pull_x = 0, pull_y = 0, pull_zoom = 0, pull_turn = 0;
    float hold_x = 1, hold_y = 1, hold_zoom = 1e3F, hold_turn = 1e3F;
#pragma omp simd reduction(+ : pull_x, pull_y, pull_zoom, pull_turn, hold_x, hold_y, hold_zoom,    \
                               hold_turn)
    for (int i = 0; i < patch->count; i++) {
        const float dx = patch->dx[i], dy = patch->dy[i];
        const float zoom = dx * (patch->x[i] - x) + dy * (patch->y[i] - y);
        const float turn = dy * (patch->x[i] - x) - dx * (patch->y[i] - y);
        const float difference = patch->grey[i] - gain * other[i] - offset;
        const float weight = weight_of(difference / 2);
        pull_x += weight * difference * dx;
        pull_y += weight * difference * dy;
        pull_zoom += weight * difference * zoom;
        pull_turn += weight * difference * turn;
        hold_x += weight * dx * dx;
        hold_y += weight * dy * dy;
        hold_zoom += weight * zoom * zoom;
        hold_turn += weight * turn * turn;
    }
    // Slopes over two pixels understate those of fine texture, so whole steps would overshoot.
    const float pace = 0.85F, turning = turns ? pace : 0, radius = 30;
    const float zoom = turning * pull_zoom / hold_zoom, turn = turning * pull_turn / hold_turn;
    const Point shift = {pace * pull_x / hold_x, pace * pull_y / hold_y};
    const Affine map = alignment->map;
    const Point origin =
        affine_apply(&map, shift.x - zoom * x + turn * y, shift.y - turn * x - zoom * y);
    alignment->map = (Affine){.xx = map.xx * (1 + zoom) + map.xy * turn,
                              .xy = map.xy * (1 + zoom) - map.xx * turn,
                              .x0 = origin.x,
                              .yx = map.yx * (1 + zoom) + map.yy * turn,
                              .yy = map.yy * (1 + zoom) - map.yx * turn,
                              .y0 = origin.y};
    return fabsf(shift.x) + fabsf(shift.y) + radius * (fabsf(zoom) + fabsf(turn));
}

void align_patch(const Patch *patch, const Layers *other, int fits, Alignment *alignment)
{
    const float settled = 0.05F;
    float values[PATCH_POINTS], moved = 1;
    for (int i = 0; i < MOST_STEPS && moved > settled; i++) {
        sample(patch, &other->smooth, alignment->map, values);
        for (int round = 0; fits & FIT_EXPOSURE && round < (i ? 1 : 3); round++)
            fit_exposure(patch, values, alignment);
        moved = step(patch, values, fits & FIT_TURN_AND_ZOOM, alignment);
    }
}

WIDEST_VECTORS void patch_errors(const Patch *patch, const Layers *other,
                                 const Alignment *alignment, float *errors)
{
    const float gain = alignment->gain, offset = alignment->offset, slip = 0.1F; // pixels
    sample(patch, &other->smooth, alignment->map, errors);
#pragma omp simd
    for (int i = 0; i < patch->count; i++) {
        const float slope = patch->dx[i] * patch->dx[i] + patch->dy[i] * patch->dy[i];
        errors[i] =
            fabsf(patch->grey[i] - gain * errors[i] - offset) / sqrtf(1 + slip * slip * slope);
    }
}

WIDEST_VECTORS float patch_correlation(const Patch *patch, const Layers *other, const Affine *map)
{
    const float plain = 5; // as much as a dozen pixels of leaves hold
    float details[PATCH_POINTS], product = 0, own_energy = plain, other_energy = plain;
    sample(patch, &other->detail, *map, details);
#pragma omp simd reduction(+ : product, own_energy, other_energy)
    for (int i = 0; i < patch->count; i++) {
        const float own = squashed(patch->detail[i]), theirs = squashed(details[i]);
        product += own * theirs;
        own_energy += own * own;
        other_energy += theirs * theirs;
    }
    return product / sqrtf(own_energy * other_energy);
}

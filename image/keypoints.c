// Keypoints are the extremes of a difference of Gaussians at four scales. A descriptor holds the
// signs of that difference around the keypoint.
#include "image/keypoints.h"

#include "base/vectors.h"

#include <complex.h>
#include <string.h>

enum { LEVELS = 4, BITS = 64, MOST_DIFFERING_BITS = 11, MOST_MATCHES = 24, LEAST_AGREEING = 3 };

static const int quota_of_level[LEVELS] = {24, 18, 13, 9}; // for each shade
static const float first_variance = 0.75F, variance_step = 1.6F, first_radius = 6.5F;

// Points spread evenly over a disc. The second half mirrors the first.
typedef struct {
    float along[BITS], across[BITS];
} Pattern;

static Pattern pattern_of_samples(void)
{
    static const int ring_sizes[] = {3, 7, 10, 12};
    static const float ring_radii[] = {0.3F, 0.53F, 0.77F, 1};
    Pattern pattern;
    for (int ring = 0, bit = 0; ring < (int)G_N_ELEMENTS(ring_sizes); ring++)
        for (int i = 0; i < ring_sizes[ring]; i++, bit++) {
            const float angle = (float)M_PI * ((float)i + 0.5F) / (float)ring_sizes[ring];
            pattern.along[bit] = pattern.along[bit + BITS / 2] = ring_radii[ring] * cosf(angle);
            pattern.across[bit] = ring_radii[ring] * sinf(angle);
            pattern.across[bit + BITS / 2] = -pattern.across[bit];
        }
    return pattern;
}

WIDEST_VECTORS static uint64_t describe(const Plane *spots, const Pattern *pattern, Keypoint point)
{
    const Affine map = {.xx = point.axis.x,
                        .xy = -point.axis.y,
                        .x0 = point.place.x,
                        .yx = point.axis.y,
                        .yy = point.axis.x,
                        .y0 = point.place.y};
    float samples[BITS];
#pragma omp simd
    for (int bit = 0; bit < BITS; bit++)
        samples[bit] =
            plane_at(spots, map.xx * pattern->along[bit] + map.xy * pattern->across[bit] + map.x0,
                     map.yx * pattern->along[bit] + map.yy * pattern->across[bit] + map.y0);
    uint64_t descriptor = 0;
#pragma omp simd reduction(| : descriptor)
    for (uint64_t bit = 0; bit < BITS; bit++)
        descriptor |= (uint64_t)(samples[bit] > 0) << bit;
    return descriptor;
}

typedef struct {
    float strength;
    int at;
} Peak;

// The strongest so far, by falling strength.
typedef struct {
    int count, quota;
    Peak peaks[KEYPOINTS_OF_A_SHADE];
} Ranking;

static void rank(Ranking *ranking, Peak peak)
{
    int place = ranking->count;
    for (; place > 0 && ranking->peaks[place - 1].strength < peak.strength; place--)
        ranking->peaks[place] = ranking->peaks[place - 1];
    ranking->peaks[place] = peak;
    ranking->count = MIN(ranking->count + 1, ranking->quota);
}

// A peak's strength is its curvature both ways, of which a straight edge has none.
WIDEST_VECTORS static void rank_peaks(const Plane *spots, int margin, Ranking shades[static 2])
{
    const float faintest = 0.02F;
    const int width = spots->width, first = margin * (width + 1);
    const int end = spots->height * width - first;
    const float *v = spots->values;
    uint8_t is_peak[THUMBNAIL_PIXELS];
#pragma omp simd
    for (int i = first; i < end; i++) {
        const int higher = (v[i] > v[i - 1]) + (v[i] > v[i + 1]) + (v[i] > v[i - width - 1]) +
                           (v[i] > v[i - width]) + (v[i] > v[i - width + 1]) +
                           (v[i] > v[i + width - 1]) + (v[i] > v[i + width]) +
                           (v[i] > v[i + width + 1]);
        is_peak[i] = (higher == (v[i] > 0) * 8) & (fabsf(v[i]) > 0.3F);
    }
    for (const uint8_t *next = is_peak + first; (next = memchr(next, 1, is_peak + end - next));) {
        const int i = (int)(next++ - is_peak), x = i % width;
        const float twist =
            (v[i + width + 1] - v[i + width - 1] - v[i - width + 1] + v[i - width - 1]) / 4;
        const float strength =
            (v[i - 1] + v[i + 1] - 2 * v[i]) * (v[i - width] + v[i + width] - 2 * v[i]) -
            twist * twist;
        if (x >= margin && x < width - margin && strength > faintest)
            rank(&shades[v[i] > 0], (Peak){strength, i});
    }
}

// How far the top of a parabola through three values lies from the middle one.
static float top_of_parabola(const float *middle, int step)
{
    return (middle[step] - middle[-step]) / (2 * (2 * *middle - middle[step] - middle[-step]));
}

static Keypoint keypoint_at(const Plane *spots, const Plane *broad, int at, float radius)
{
    const int column = at % spots->width, row = at / spots->width;
    const float x = (float)column + top_of_parabola(spots->values + at, 1);
    const float y = (float)row + top_of_parabola(spots->values + at, spots->width);
    const float reach = radius / 3;
    const float dx = plane_at(broad, x + reach, y) - plane_at(broad, x - reach, y) + 1e-4F;
    const float dy = plane_at(broad, x, y + reach) - plane_at(broad, x, y - reach);
    const float scale = radius / sqrtf(dx * dx + dy * dy + 1e-12F);
    return (Keypoint){{x, y}, {scale * dx, scale * dy}};
}

WIDEST_VECTORS static void subtract(Plane *plane, const Plane *other)
{
    const int count = plane->width * plane->height;
#pragma omp simd
    for (int i = 0; i < count; i++)
        plane->values[i] -= other->values[i];
}

void keypoints_find(const Thumbnail *thumbnail, Keypoints *keypoints)
{
    g_autofree Plane *blurred = g_new(Plane, LEVELS + 2);
    plane_of_thumbnail(thumbnail, blurred);
    plane_blur(blurred, 0.5F, blurred);
    float variance = first_variance, radius = first_radius;
    for (int level = 1; level < LEVELS + 2; level++) {
        plane_blur(&blurred[level - 1], variance * (variance_step - 1), &blurred[level]);
        variance *= variance_step;
    }
    const Pattern pattern = pattern_of_samples();
    memset(keypoints, 0, sizeof *keypoints);
    for (int level = 0; level < LEVELS; level++) {
        Plane *spots = &blurred[level];
        subtract(spots, &blurred[level + 2]);
        Ranking rankings[2] = {{.quota = quota_of_level[level]}, {.quota = quota_of_level[level]}};
        rank_peaks(spots, (int)(0.8F * radius), rankings);
        for (int shade = 0; shade < 2; shade++)
            for (int i = 0; i < rankings[shade].count; i++) {
                struct KeypointList *list = &keypoints->shades[shade];
                const Keypoint point =
                    keypoint_at(spots, &blurred[level + 2], rankings[shade].peaks[i].at, radius);
                list->points[list->count] = point;
                list->descriptors[list->count++] = describe(spots, &pattern, point);
            }
        radius *= sqrtf(variance_step);
    }
}

// Places are complex numbers here, so that a turn with a zoom is one factor.
typedef struct {
    float complex from, to, factor;
} Match;

typedef struct {
    int count;
    int differing[MOST_MATCHES];
    Match matches[MOST_MATCHES];
} Matches;

static float complex as_complex(Point point, bool mirrored)
{
    return point.x + I * (mirrored ? -point.y : point.y);
}

static inline float squared_length(float complex value)
{
    return crealf(value) * crealf(value) + cimagf(value) * cimagf(value);
}

// The language's own division calls a function that guards against infinities.
static inline float complex quotient(float complex value, float complex divisor)
{
    return value * conjf(divisor) * (1 / squared_length(divisor));
}

// Once full, a closer match takes the place of the farthest.
static void keep_match(Matches *kept, Keypoint from, Keypoint to, bool mirrored, int differing)
{
    int place = kept->count;
    if (place == MOST_MATCHES) {
        place = 0;
        for (int i = 1; i < MOST_MATCHES; i++)
            place = kept->differing[i] > kept->differing[place] ? i : place;
        if (kept->differing[place] <= differing)
            return;
    }
    kept->count = MAX(kept->count, place + 1);
    kept->differing[place] = differing;
    kept->matches[place] =
        (Match){as_complex(from.place, mirrored), as_complex(to.place, false),
                quotient(as_complex(to.axis, false), as_complex(from.axis, mirrored))};
}

WIDEST_VECTORS static void find_matches(const struct KeypointList *a, const struct KeypointList *b,
                                        bool mirrored, Matches *kept)
{
    for (int i = 0; i < a->count; i++) {
        const uint64_t own = a->descriptors[i];
        const uint64_t wanted = mirrored ? own << BITS / 2 | own >> BITS / 2 : own;
        int least = MOST_DIFFERING_BITS + 1, nearest = -1;
#pragma GCC unroll 8
        for (int j = 0; j < KEYPOINTS_OF_A_SHADE; j++) {
            const int differing = __builtin_popcountll(wanted ^ b->descriptors[j]);
            if (__builtin_expect(differing < least, false) && j < b->count) {
                least = differing;
                nearest = j;
            }
        }
        if (nearest >= 0)
            keep_match(kept, a->points[i], b->points[nearest], mirrored, least);
    }
}

static inline bool has_about_that_factor(const Match *match, float complex factor)
{
    return squared_length(match->factor - factor) < 0.16F * squared_length(factor);
}

typedef struct {
    int agreeing;
    float complex factor, shift;
    bool mirrored;
} Hypothesis;

// Fits the hypothesis to the matches that agree with it, by least squares, and counts those.
static void refit(const Matches *kept, Hypothesis *hypothesis)
{
    const float tolerance = 3; // pixels; near and far leaves move apart as a camera moves
    float complex from = 0, to = 0, product = 0;
    float spread = 0, count = 0;
    for (const Match *match = kept->matches; match < kept->matches + kept->count; match++)
        if (has_about_that_factor(match, hypothesis->factor) &&
            squared_length(hypothesis->factor * match->from + hypothesis->shift - match->to) <
                tolerance * tolerance) {
            from += match->from;
            to += match->to;
            product += match->to * conjf(match->from);
            spread += squared_length(match->from);
            count++;
        }
    const float complex factor =
        (product - to * conjf(from) / count) / (spread - squared_length(from) / count);
    *hypothesis =
        (Hypothesis){(int)count, factor, (to - factor * from) / count, hypothesis->mirrored};
}

// Two matches that lie apart fix a map.
static void refine_hypothesis(const Matches *kept, bool mirrored, Hypothesis *best)
{
    const float least_distance = 8;
    for (int i = 0; i < kept->count && 2 * best->agreeing <= kept->count; i++)
        for (int j = 0; j < i; j++) {
            const Match *first = &kept->matches[i], *second = &kept->matches[j];
            if (squared_length(first->from - second->from) < least_distance * least_distance)
                continue;
            const float complex factor =
                quotient(first->to - second->to, first->from - second->from);
            if (!has_about_that_factor(first, factor) || !has_about_that_factor(second, factor))
                continue;
            Hypothesis hypothesis = {0, factor, first->to - factor * first->from, mirrored};
            refit(kept, &hypothesis);
            *best = hypothesis.agreeing > best->agreeing ? hypothesis : *best;
        }
}

bool keypoints_match(const Keypoints *a, const Keypoints *b, Affine *map)
{
    Hypothesis best = {0};
    for (int mirrored = 0; mirrored < 2 && best.agreeing < MOST_MATCHES / 2; mirrored++) {
        Matches kept = {0};
        for (int shade = 0; shade < 2; shade++)
            find_matches(&a->shades[shade], &b->shades[shade], mirrored, &kept);
        refine_hypothesis(&kept, mirrored, &best);
    }
    const float real = crealf(best.factor), imaginary = cimagf(best.factor);
    const float flip = best.mirrored ? -1 : 1;
    *map = (Affine){.xx = real,
                    .xy = -flip * imaginary,
                    .x0 = crealf(best.shift),
                    .yx = imaginary,
                    .yy = flip * real,
                    .y0 = cimagf(best.shift)};
    return best.agreeing >= LEAST_AGREEING;
}

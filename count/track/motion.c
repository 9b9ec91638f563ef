// Reweighted least squares, with errors that follow Student's t. Parallax lies along one direction,
// which the errors' covariance finds. So the turn and the zoom come from the other direction, and
// near ground under far trees is not taken for a turn.
#include "count/track/motion.h"

enum { SIMILARITY_TERMS = 4, HOMOGRAPHY_TERMS = 8, ROUNDS = 8, FEWEST_FOR_HOMOGRAPHY = 10 };

#define FREEDOM 4.0
#define LEAST_VARIANCE (0.0006 * 0.0006)

// With parallax, a homography would bend to the trees' shape. So it must fit far better.
#define HOMOGRAPHY_GAIN 3.0

static double dot(Place a, Place b)
{
    return creal(a) * creal(b) + cimag(a) * cimag(b);
}

Place motion_apply(const Motion *motion, Place place)
{
    return (motion->factor * place + motion->skew * conj(place) + motion->shift) /
           fmax(0.2, 1 + dot(motion->tilt, place));
}

// Each row ends with its right-hand side.
typedef double Equations[HOMOGRAPHY_TERMS][HOMOGRAPHY_TERMS + 1];

// Asks that the pair's error be 0 along `axis`, whose length is the root of its weight.
static void add_equation(Equations equations, int terms, Correspondence pair, Place axis)
{
    const Place from = pair.from, by_factor = axis * conj(from), by_skew = axis * from;
    const Place by_tilt = -dot(axis, pair.to) * from;
    const double row[] = {creal(axis),    cimag(axis),    creal(by_factor), cimag(by_factor),
                          creal(by_skew), cimag(by_skew), creal(by_tilt),   cimag(by_tilt)};
    for (int i = 0; i < terms; i++) {
        for (int j = 0; j < terms; j++)
            equations[i][j] += row[i] * row[j];
        equations[i][HOMOGRAPHY_TERMS] += row[i] * dot(axis, pair.to - from);
    }
}

// The matrix is positive definite, so it needs no pivots.
static Motion solve(Equations equations)
{
    double terms[HOMOGRAPHY_TERMS];
    for (int i = 0; i < HOMOGRAPHY_TERMS; i++)
        for (int other = 0; other < HOMOGRAPHY_TERMS; other++) {
            const double times = other == i ? 0 : equations[other][i] / equations[i][i];
            for (int j = i; j <= HOMOGRAPHY_TERMS; j++)
                equations[other][j] -= times * equations[i][j];
        }
    for (int i = 0; i < HOMOGRAPHY_TERMS; i++)
        terms[i] = equations[i][HOMOGRAPHY_TERMS] / equations[i][i];
    return (Motion){.shift = place_at(terms[0], terms[1]),
                    .factor = place_at(1 + terms[2], terms[3]),
                    .skew = place_at(terms[4], terms[5]),
                    .tilt = place_at(terms[6], terms[7])};
}

static Motion fit_terms(const Correspondence *pairs, int count, int terms)
{
    // How large each term is expected to be, which steadies a fit to a narrow strip.
    static const double usual[HOMOGRAPHY_TERMS] = {10, 10, 0.1, 0.1, 0.05, 0.05, 0.4, 0.4};
    Motion motion = NO_MOTION;
    Place long_axis = 100, short_axis = 100 * I; // of the errors, over their deviations
    g_autofree double *weights = g_new(double, count);
    for (int i = 0; i < count; i++)
        weights[i] = 1;
    for (int round = 0; round < ROUNDS; round++) {
        Equations equations = {{0}};
        for (int i = 0; i < HOMOGRAPHY_TERMS; i++)
            equations[i][i] = 1 / (usual[i] * usual[i]);
        for (int i = 0; i < count; i++) {
            add_equation(equations, terms, pairs[i], sqrt(weights[i]) * long_axis);
            add_equation(equations, terms, pairs[i], sqrt(weights[i]) * short_axis);
        }
        motion = solve(equations);
        double total = 2 * LEAST_VARIANCE;
        Place lean = 0; // its angle is twice that of the long axis
        for (int i = 0; i < count; i++) {
            const Place error = pairs[i].to - motion_apply(&motion, pairs[i].from);
            total += weights[i] * place_squared(error) / count;
            lean += weights[i] * error * error / count;
        }
        motion.variance[0] = (total + creal(lean)) / 2;
        motion.variance[1] = (total - creal(lean)) / 2;
        const Place direction = cexp(I * carg(lean) / 2);
        long_axis = direction / sqrt((total + cabs(lean)) / 2);
        short_axis = I * direction / sqrt((total - cabs(lean)) / 2);
        for (int i = 0; i < count; i++) {
            const Place error = pairs[i].to - motion_apply(&motion, pairs[i].from);
            const Place scaled = place_at(dot(error, long_axis), dot(error, short_axis));
            weights[i] = (FREEDOM + 2) / (FREEDOM + place_squared(scaled));
        }
    }
    return motion;
}

Motion motion_fit(const Correspondence *pairs, int count)
{
    const Motion plain = fit_terms(pairs, count, SIMILARITY_TERMS);
    if (count < FEWEST_FOR_HOMOGRAPHY)
        return plain;
    const Motion full = fit_terms(pairs, count, HOMOGRAPHY_TERMS);
    const double left = full.variance[0] + full.variance[1];
    return HOMOGRAPHY_GAIN * left < plain.variance[0] + plain.variance[1] ? full : plain;
}

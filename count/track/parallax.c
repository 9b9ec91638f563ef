#include "count/track/parallax.h"

// The deviation while nothing is known, and the say of that guess in fruit.
#define UNKNOWN_PARALLAX 0.3
#define GUESS_WEIGHT 0.5

// A fruit with this variance has half of its say.
#define KNOWN_VARIANCE 0.003

// How much the variance grows for a fruit whose size is unlike that of the known ones.
#define ODD_SIZE_DOUBT 0.3

static double say_of(const Track *track)
{
    const double ratio = track->covariance[PARALLAX][PARALLAX] / KNOWN_VARIANCE;
    return track->seen && track->sums.sightings > 1 ? 1 / (1 + ratio) : 0;
}

ParallaxPrior parallax_prior(const GPtrArray *tracks)
{
    double weights = 1e-9, side = 0, mean = 0;
    for (guint i = 0; i < tracks->len; i++) {
        const Track *track = tracks->pdata[i];
        weights += say_of(track);
        side += say_of(track) * track->side;
        mean += say_of(track) * track->state[PARALLAX];
    }
    side /= weights;
    mean /= weights;
    double sides = 1e-4, products = 0, squares = GUESS_WEIGHT * UNKNOWN_PARALLAX * UNKNOWN_PARALLAX;
    for (guint i = 0; i < tracks->len; i++) {
        const Track *track = tracks->pdata[i];
        const double larger = track->side - side, nearer = track->state[PARALLAX] - mean;
        sides += say_of(track) * larger * larger;
        products += say_of(track) * larger * nearer;
        squares += say_of(track) * nearer * nearer;
    }
    const double slope = MAX(0, products / sides);
    return (ParallaxPrior){side, mean, slope,
                           (squares - slope * products) / (weights + GUESS_WEIGHT),
                           sides / weights};
}

void parallax_prior_apply(const ParallaxPrior *prior, Track *track)
{
    const double larger = track->side - prior->side;
    track->state[PARALLAX] = prior->mean + prior->slope * larger;
    track->covariance[PARALLAX][PARALLAX] =
        prior->variance * (1 + ODD_SIZE_DOUBT * larger * larger / prior->side_variance);
}

double parallax_prior_side(const ParallaxPrior *prior, const Track *track)
{
    if (prior->side == 0)
        return track->side;
    return prior->side * (1 + track->state[PARALLAX]) / MAX(1 + prior->mean, 0.1);
}

Travel travel_expected(Travel last, const Motion *motion, double weight)
{
    return (Travel){last.shift + weight * (motion->shift - last.shift),
                    last.zoom + weight * (cabs(motion->factor) - 1 - last.zoom)};
}

#include "count/track/track.h"

// Deviations, in sides of the fruit: of a box's centre, and of the sway in one frame.
#define BOX_NOISE 0.13
#define SWAY 0.06
// Of the travel, as a fraction of the picture's step; and of the log of a box's side.
#define TRAVEL_NOISE 0.1
#define SIDE_NOISE 0.2

// Variances that arise while the picture moves by its own length.
#define POSITION_WANDER 2e-5
#define PARALLAX_WANDER 0.01
#define UNSEEN_DRIFT 3e-4

// A new fruit appears in about one square of this many sides.
#define NEW_FRUIT_SPACING 9.0

// The look holds the fruit and as much again around it, and may lie so many samples off.
enum { LOOK_SAMPLES_A_SIDE = TEMPLATE_SIDE / 2, LOOK_REACH = 2 };
// At this correlation, the same fruit and another are equally likely.
#define EVEN_CORRELATION 0.5
#define OTHER_LOOK_ODDS (-2.5)
// Other leaves may surround a fruit that was lost for a while.
#define STALE_LOOK_ODDS 0.0

// A detector may put two boxes on one fruit in this fraction of its frames.
#define DOUBLED_FRACTION 0.2

#define MOST_OF_WAY 0.65

static double coordinate(Place place, int axis)
{
    return axis ? cimag(place) : creal(place);
}

Track *track_new(int id, int frame, const Sighting *sighting, int classes)
{
    Track *track = g_malloc0(sizeof *track + classes * sizeof *track->votes);
    track->id = id;
    track->first = frame;
    track->side = sighting->side;
    for (int i = 0; i < 2; i++) {
        track->state[i] = coordinate(sighting->centre, i);
        track->covariance[i][i] = 1;
    }
    return track;
}

void track_predict(Track *track, const Motion *motion, Travel travel, Place corner)
{
    // The map was fitted within the frame. Beyond it, only its turn and zoom are trusted.
    const Place place = track_place(track);
    const Place nearest = place_at(CLAMP(creal(place), -creal(corner), creal(corner)),
                                   CLAMP(cimag(place), -cimag(corner), cimag(corner)));
    const Place flow = motion_apply(motion, nearest) - nearest;
    const Place factor =
        motion->factor / cabs(motion->factor) *
        (cabs(motion->factor) / fmax(0.2, 1 + creal(conj(motion->tilt) * nearest)));
    const Place moved = nearest + flow + motion->factor * (place - nearest);
    const double length = cabs(flow), sway = SWAY * track->side;
    const double slip = TRAVEL_NOISE * length * track->state[PARALLAX];
    double(*covariance)[STATES] = track->covariance;
    for (int i = 0; i < 2; i++) {
        const double step = coordinate(travel.shift + travel.zoom * place, i);
        track->state[i] = coordinate(moved, i) + track->state[PARALLAX] * step;
        for (int j = 0; j < STATES; j++)
            covariance[i][j] += step * covariance[PARALLAX][j];
        for (int j = 0; j < STATES; j++)
            covariance[j][i] += step * covariance[j][PARALLAX];
        covariance[i][i] +=
            POSITION_WANDER * length + slip * slip + (nearest == place) * sway * sway;
        track->drift[i] += motion->variance[i] + (nearest != place) * UNSEEN_DRIFT * length;
    }
    covariance[PARALLAX][PARALLAX] += PARALLAX_WANDER * length;
    track->side *= cabs(factor);
    track->look_step *= factor;
    track->seen <<= 1;
    track->sure <<= 1;
}

double track_own_variance(const Track *track, int axis)
{
    return track->covariance[axis][axis] + BOX_NOISE * BOX_NOISE * track->side * track->side;
}

// Errors follow Student's t, since a box may frame a whole fruit in one frame and a part in the
// next.
double track_odds_by_place(const Track *track, const Sighting *sighting)
{
    const double freedom = 6, farthest = 36;
    double distance = 0, variances = 1;
    for (int i = 0; i < 2; i++) {
        const double error = coordinate(sighting->centre, i) - track->state[i];
        const double variance = track_own_variance(track, i) + track->drift[i];
        distance += error * error / variance;
        variances *= variance;
    }
    if (distance > farthest)
        return -INFINITY;
    const double growth = log(sighting->side / track->side) / SIDE_NOISE;
    const double spacing = NEW_FRUIT_SPACING * track->side;
    return log(spacing * spacing / (2 * M_PI * sqrt(variances))) -
           (freedom + 3) / 2 * log1p((distance + growth * growth) / freedom);
}

double track_odds_by_look(const Track *track, const Sighting *sighting, const Pyramid *frame)
{
    const int side = TEMPLATE_SIDE + 2 * LOOK_REACH;
    const Texture around =
        texture_cut(frame, lattice_square(sighting->centre, track->look_step), side, side);
    const double correlation = template_find(&track->look, &around, 0, LOOK_REACH).correlation;
    g_free(around.values);
    // What only one of them shows cannot agree.
    const double less = MIN(around.shown, track->look.shown),
                 more = MAX(around.shown, track->look.shown);
    const double shared = MAX(0.5, less / MAX(more, 0.01));
    const double odds = 12 * (correlation / sqrt(shared) - EVEN_CORRELATION);
    return CLAMP(odds, track->seen & 6 ? OTHER_LOOK_ODDS : STALE_LOOK_ODDS, SAME_LOOK_ODDS);
}

static void correct_axis(Track *track, int axis, double observed, double noise)
{
    track->covariance[axis][axis] += track->drift[axis];
    track->drift[axis] = 0;
    double row[STATES];
    memcpy(row, track->covariance[axis], sizeof row);
    const double error = observed - track->state[axis], total = row[axis] + noise;
    for (int i = 0; i < STATES; i++) {
        track->state[i] += row[i] / total * error;
        for (int j = 0; j < STATES; j++)
            track->covariance[i][j] -= row[i] * row[j] / total;
    }
}

void track_update(Track *track, const Sighting *sighting, const Pyramid *pyramid, int frame,
                  double step)
{
    const double noise = BOX_NOISE * track->side, nearly_whole = 0.85;
    for (int i = 0; i < 2; i++)
        correct_axis(track, i, coordinate(sighting->centre, i), noise * noise);
    track->side += (sighting->side - track->side) / MIN(track->sums.sightings + 1, 3);
    Template look;
    const double look_step = sighting->side / LOOK_SAMPLES_A_SIDE;
    template_cut(pyramid, lattice_square(sighting->centre, look_step), &look);
    if (look.shown >= MIN(track->look.shown, nearly_whole)) {
        track->look = look;
        track->look_step = look_step;
    }
    track->last = frame;
    track->seen |= 1;
    track->sure |= sighting->is_sure;
    track->votes[sighting->class_index] += sighting->score;
    TrackSums *sums = &track->sums;
    sums->way += sighting->is_sure ? step : 0;
    sums->clear += sighting->is_clear;
    sums->sure += sighting->is_sure;
    sums->sightings++;
    sums->side += sighting->side;
    sums->height += cimag(sighting->centre) / (2 * cimag(pyramid->corner));
    if (!isnan(sighting->diameter)) {
        sums->diameters += sighting->diameter;
        sums->measured++;
    }
}

bool tracks_may_be_one(const Track *a, const Track *b)
{
    const bool in_turn = a->last < b->first || b->last < a->first;
    const int both = __builtin_popcountll(a->sure & b->sure);
    const int either = __builtin_popcountll(a->sure | b->sure);
    return in_turn || (a->seen && b->seen && both <= DOUBLED_FRACTION * either);
}

void track_absorb(Track *track, const Track *other, int classes)
{
    track->id = MIN(track->id, other->id);
    track->first = MIN(track->first, other->first);
    track->seen |= other->seen;
    track->sure |= other->sure;
    track->way = MAX(track->way, other->way);
    track->settled |= other->settled;
    const TrackSums a = track->sums, b = other->sums;
    track->sums = (TrackSums){a.way + b.way,
                              a.sure + b.sure,
                              a.clear + b.clear,
                              a.sightings + b.sightings,
                              a.side + b.side,
                              a.height + b.height,

                              a.diameters + b.diameters,
                              a.measured + b.measured};
    for (int i = 0; i < classes; i++)
        track->votes[i] += other->votes[i];
}

bool track_is_fruit(const Track *track, double least_sightings)
{
    return track->settled ||
           (track->sums.sure >= least_sightings &&
            (track->sums.clear > 0 || track->sums.way >= MOST_OF_WAY * track->way));
}

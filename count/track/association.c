// Sure pairs come first: those of the fruit in the last frame, then those of lost fruit. Each
// round shows how far the predictions around it are off, which narrows the search in the next.
#include "count/track/association.h"

#include "base/box_pairs.h"

// Log odds.
#define SURE_ODDS 3.5
#define TWIN_ODDS 3.0

// The deviation of the expected travel: a length, and a fraction of its own.
#define LEAST_TRAVEL_DOUBT 0.005
#define TRAVEL_DOUBT 0.2

// At this distance a neighbour has half of its say.
#define NEIGHBOURHOOD 0.2
#define NEIGHBOURING_PARALLAX 0.3

typedef enum { ROUND_FOLLOWED, ROUND_LOST, ROUND_REST } Round;

typedef struct {
    const GPtrArray *tracks;
    const Sighting *sightings;
    int count;
    const Pyramid *frame;
    Assignment *assignments;
    bool *taken; // by track
} Association;

// A track that was just found, and how far off it was.
typedef struct {
    Place place;
    double parallax;
    double error[2], variance[2], drift[2];
} Neighbour;

static bool has_room(const Assignment *assignment, const Track *track)
{
    return !assignment->track || (!assignment->twin && tracks_may_be_one(assignment->track, track));
}

static GArray *likely_pairs(const Association *job, Round round)
{
    const double least = round == ROUND_REST ? 0 : SURE_ODDS;
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(BoxPair));
    for (guint t = 0; t < job->tracks->len; t++) {
        const Track *track = job->tracks->pdata[t];
        const bool followed = track->seen & 2;
        if (job->taken[t] || (round != ROUND_REST && followed != (round == ROUND_FOLLOWED)))
            continue;
        for (int s = 0; s < job->count; s++) {
            const double by_place = track_odds_by_place(track, &job->sightings[s]);
            if (by_place + SAME_LOOK_ODDS <= least || !has_room(&job->assignments[s], track))
                continue;
            const double by_look = track_odds_by_look(track, &job->sightings[s], job->frame);
            const BoxPair pair = {(int)t, s, by_place + by_look};
            if (pair.score > least && (by_look > 0 || round == ROUND_REST))
                g_array_append_val(pairs, pair);
        }
    }
    box_pairs_sort(pairs);
    return pairs;
}

static Neighbour neighbour_of(const Track *track, const Sighting *sighting)
{
    const Place error = sighting->centre - track_place(track);
    return (Neighbour){sighting->centre,
                       track->state[PARALLAX],
                       {creal(error), cimag(error)},
                       {track_own_variance(track, 0), track_own_variance(track, 1)},
                       {track->drift[0], track->drift[1]}};
}

// Returns the Neighbours that it has found.
static GArray *assign(Association *job, Round round)
{
    g_autoptr(GArray) pairs = likely_pairs(job, round);
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    for (guint i = 0; i < pairs->len; i++) {
        const BoxPair pair = g_array_index(pairs, BoxPair, i);
        Track *track = job->tracks->pdata[pair.a];
        Assignment *assignment = &job->assignments[pair.b];
        if (job->taken[pair.a] || !has_room(assignment, track) ||
            (assignment->track && pair.score < TWIN_ODDS))
            continue;
        *(assignment->track ? &assignment->twin : &assignment->track) = track;
        job->taken[pair.a] = true;
        const Neighbour neighbour = neighbour_of(track, &job->sightings[pair.b]);
        g_array_append_val(found, neighbour);
    }
    return found;
}

// Two tracks share the drift that has arisen since the later of them was last seen.
static void follow_neighbours(Track *track, const GArray *neighbours)
{
    const Place place = track_place(track);
    double weights[2] = {0}, errors[2] = {0}, drifts[2] = {0};
    for (guint n = 0; n < neighbours->len; n++) {
        const Neighbour *other = &g_array_index(neighbours, Neighbour, n);
        const double deeper = (other->parallax - track->state[PARALLAX]) / NEIGHBOURING_PARALLAX;
        const double remoteness =
            1 + place_squared(other->place - place) / (NEIGHBOURHOOD * NEIGHBOURHOOD) +
            deeper * deeper;
        for (int i = 0; i < 2; i++) {
            const double unshared = MAX(0, other->drift[i] - track->drift[i]);
            const double weight = 1 / (remoteness * (other->variance[i] + unshared));
            weights[i] += weight;
            errors[i] += weight * other->error[i];
            drifts[i] += weight * other->drift[i];
        }
    }
    for (int i = 0; i < 2 && neighbours->len; i++) {
        const double shared = MIN(track->drift[i], drifts[i] / weights[i]);
        const double gain = shared * weights[i] / (1 + shared * weights[i]);
        track->state[i] += gain * errors[i] / weights[i];
        track->drift[i] -= gain * shared;
    }
}

// Errors that grow with the fruit's parallax show that the camera travelled otherwise. Returns by
// how much along the axis, and takes that out of the tracks and of the neighbours' errors.
static double correct_travel(const GPtrArray *tracks, GArray *neighbours, int axis, double doubt)
{
    Neighbour *all = (Neighbour *)neighbours->data;
    double weights = 1e-9, mean = 0, squares = 1 / (doubt * doubt), products = 0;
    for (guint n = 0; n < neighbours->len; n++) {
        weights += 1 / all[n].variance[axis];
        mean += all[n].parallax / all[n].variance[axis];
    }
    for (guint n = 0; n < neighbours->len; n++) {
        const double nearer = all[n].parallax - mean / weights;
        squares += nearer * nearer / all[n].variance[axis];
        products += nearer * all[n].error[axis] / all[n].variance[axis];
    }
    const double more = products / squares;
    for (guint n = 0; n < neighbours->len; n++)
        all[n].error[axis] -= more * all[n].parallax;
    for (guint t = 0; t < tracks->len; t++) {
        Track *track = tracks->pdata[t];
        track->state[axis] += more * track->state[PARALLAX];
    }
    return more;
}

Assignment *associate(const GPtrArray *tracks, const Sighting *sightings, int count,
                      const Pyramid *frame, Travel *travel)
{
    g_autofree bool *taken = g_new0(bool, tracks->len);
    Association job = {tracks, sightings, count, frame, g_new0(Assignment, count), taken};
    for (Round round = ROUND_FOLLOWED; round <= ROUND_REST; round++) {
        g_autoptr(GArray) found = assign(&job, round);
        const double doubt = LEAST_TRAVEL_DOUBT + TRAVEL_DOUBT * cabs(travel->shift);
        if (round == ROUND_FOLLOWED)
            travel->shift += place_at(correct_travel(tracks, found, 0, doubt),
                                      correct_travel(tracks, found, 1, doubt));
        for (guint t = 0; round != ROUND_REST && t < tracks->len; t++)
            follow_neighbours(tracks->pdata[t], found);
    }
    return job.assignments;
}

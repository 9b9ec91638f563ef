#include "count/track/tracker.h"

#include "count/track/association.h"
#include "count/track/parallax.h"
#include "count/track/registration.h"

enum { REMEMBERED_STEPS = 256, MOST_LOST_TRACKS = 8000 };

// A track is given up this far from the middle of the frame, or with this deviation.
#define FARTHEST 3.0
#define VAGUEST 0.4

// A step counts for at least and at most this much. So a long pause cannot outweigh the walk, and
// each of a run's photos has the same say.
#define SHORTEST_STEP 0.002
#define LONGEST_STEP 0.1

// A video must show a fruit for this long in all.
#define LEAST_SECONDS 0.25

// The travel follows the picture's motion this slowly, since shake is quicker than walking.
#define TRAVEL_SECONDS 0.5

// A clear score lies this part of the way from the threshold to 1.
#define CLEAR_MARGIN 0.28

// A box that the edge cuts to this fraction tells too little to start a track.
#define SLIVER 0.4

// Without the camera's motion, the picture may have moved this far.
#define BLIND_STEP 0.2

struct Tracker {
    TrackerSettings settings;
    Census *census;
    GPtrArray *tracks;
    int frame;          // the current one, from 1
    int followed_since; // the frame since which the camera's motion is known
    Pyramid previous;
    Travel travel;                  // into the current frame
    Motion steps[REMEMBERED_STEPS]; // into each recent frame
};

Tracker *tracker_new(TrackerSettings settings, Census *census)
{
    Tracker *tracker = g_new0(Tracker, 1);
    tracker->settings = settings;
    tracker->census = census;
    tracker->tracks = g_ptr_array_new_with_free_func(g_free);
    tracker->steps[0] = NO_MOTION;
    return tracker;
}

void tracker_free(Tracker *tracker)
{
    g_ptr_array_unref(tracker->tracks);
    pyramid_clear(&tracker->previous);
    g_free(tracker);
}

static bool is_fruit(const Tracker *tracker, const Track *track)
{
    return track_is_fruit(track, MIN(LEAST_SECONDS * tracker->settings.rate, tracker->frame / 2.0));
}

static void retire(Tracker *tracker, guint index)
{
    const Track *track = tracker->tracks->pdata[index];
    const TrackSums *sums = &track->sums;
    const double side = sums->side / sums->sightings;
    // Parallax tells the distance whatever part of the fruit the boxes frame, but a camera that
    // only turns has none.
    CensusEntry entry = {
        .id = track->id,
        .nearness = (float)sqrt(side * CLAMP(track->side_by_parallax, side / 2.5, side * 2.5)),
        .level = (float)(0.5 - sums->height / sums->sightings),
        .diameter = sums->measured ? (float)(sums->diameters / sums->measured) : NAN};
    for (int i = 0; i < tracker->settings.classes; i++)
        if (track->votes[i] > track->votes[entry.class_index])
            entry.class_index = i;
    if (is_fruit(tracker, track))
        census_enter(tracker->census, entry);
    g_ptr_array_remove_index(tracker->tracks, index);
}

void tracker_finish(Tracker *tracker)
{
    while (tracker->tracks->len)
        retire(tracker, tracker->tracks->len - 1);
}

static void retire_hopeless(Tracker *tracker)
{
    int lost = 0;
    for (guint i = tracker->tracks->len; i-- > 0;) {
        const Track *track = tracker->tracks->pdata[i];
        const double variance = track_own_variance(track, 0) + track->drift[0] + track->drift[1];
        if (track->last < tracker->frame &&
            (cabs(track_place(track)) > FARTHEST || variance > VAGUEST * VAGUEST ||
             (!track->seen && !is_fruit(tracker, track)) || ++lost > MOST_LOST_TRACKS))
            retire(tracker, i);
    }
}

static double step_length(const Tracker *tracker, int frame)
{
    const Motion *motion = &tracker->steps[frame % REMEMBERED_STEPS];
    const double length = cabs(motion->shift) + cabs(motion->factor - 1) / 3;
    return tracker->settings.rate ? CLAMP(length, SHORTEST_STEP, LONGEST_STEP) : LONGEST_STEP;
}

// How far the camera has moved since a fruit that is first found now came into the picture.
static double way_so_far(const Tracker *tracker, Place place, Place corner)
{
    double way = step_length(tracker, tracker->frame);
    const int earliest = MAX(tracker->followed_since, tracker->frame + 1 - REMEMBERED_STEPS);
    for (int frame = tracker->frame; frame > earliest; frame--) {
        const Motion *motion = &tracker->steps[frame % REMEMBERED_STEPS];
        place = (place - motion->shift) / motion->factor;
        if (!place_is_within(place, corner))
            break;
        way += step_length(tracker, frame - 1);
    }
    return way;
}

bool tracker_locate(const Tracker *tracker, const Pyramid *pyramid, Motion *motion)
{
    const Motion *last = &tracker->steps[tracker->frame % REMEMBERED_STEPS];
    return frames_register(&tracker->previous, pyramid, tracker->settings.rate ? last : NULL,
                           motion);
}

bool tracker_sees_fruit(const Tracker *tracker)
{
    for (guint i = 0; i < tracker->tracks->len; i++)
        if (((const Track *)tracker->tracks->pdata[i])->seen & 1)
            return true;
    return false;
}

static void move_camera(Tracker *tracker, const Motion *known, Place corner)
{
    const Motion blind = {.factor = 1,
                          .variance = {BLIND_STEP * BLIND_STEP, BLIND_STEP * BLIND_STEP}};
    Motion *motion = &tracker->steps[++tracker->frame % REMEMBERED_STEPS];
    *motion = known ? *known : blind;
    if (!known)
        tracker->followed_since = tracker->frame;
    const double frames =
        MIN(TRAVEL_SECONDS * tracker->settings.rate, tracker->frame - tracker->followed_since);
    tracker->travel = travel_expected(tracker->travel, motion, 1 / MAX(frames, 1));
    for (guint i = 0; i < tracker->tracks->len; i++) {
        Track *track = tracker->tracks->pdata[i];
        // What follows may be another scene, in which the fruit would seem to be missing.
        track->settled = known ? track->settled : is_fruit(tracker, track);
        track_predict(track, motion, tracker->travel, corner);
    }
}

// The middle of a whole fruit of `side`, whose box runs from `low` to `high` in a frame of `size`.
static double middle_of_whole(double low, double high, double side, int size)
{
    const double edge = 0.05 * side;
    if (low < edge)
        return high - side / 2;
    return high > size - edge ? low + side / 2 : (low + high) / 2;
}

static Sighting sighting_of(const TrackedFrame *frame, int index, double threshold)
{
    const Detection *found = &frame->found.items[index];
    const Box box = found->box;
    const double longer = MAX(box_width(box), box_height(box));
    const Place whole = place_at(middle_of_whole(box.xmin, box.xmax, longer, frame->width),
                                 middle_of_whole(box.ymin, box.ymax, longer, frame->height));
    const Box inner = box_clip(box, (Box){1, 1, frame->width - 1, frame->height - 1});
    const bool is_cut = box_area(inner) < box_area(box);
    const double unit = MAX(frame->width, frame->height);
    return (Sighting){.centre = (whole - place_at(frame->width, frame->height) / 2) / unit,
                      .side = MAX(longer, 1) / unit,
                      .is_sliver = is_cut && box_area(box) < SLIVER * longer * longer,
                      .class_index = found->class_index,
                      .score = found->score,
                      .is_sure = found->score >= threshold,
                      .is_clear = found->score >= threshold + CLEAR_MARGIN * (1 - threshold),
                      .diameter = frame->diameters ? frame->diameters[index] : NAN};
}

// Returns the sighting's track, if it has or deserves one.
static Track *record(Tracker *tracker, Assignment assignment, const Sighting *sighting,
                     const ParallaxPrior *prior, const Pyramid *pyramid)
{
    Track *track = assignment.track;
    const int classes = tracker->settings.classes;
    if (!track && (!sighting->is_sure || sighting->is_sliver))
        return NULL;
    if (!track) {
        track = track_new(census_new_id(tracker->census), tracker->frame, sighting, classes);
        parallax_prior_apply(prior, track);
        track->way = way_so_far(tracker, sighting->centre, pyramid->corner) -
                     step_length(tracker, tracker->frame);
        g_ptr_array_add(tracker->tracks, track);
    }
    if (assignment.twin) {
        census_join(tracker->census, track->id, assignment.twin->id);
        track_absorb(track, assignment.twin, classes);
        g_ptr_array_remove(tracker->tracks, assignment.twin);
    }
    track_update(track, sighting, pyramid, tracker->frame, step_length(tracker, tracker->frame));
    track->side_by_parallax = parallax_prior_side(prior, track);
    return track;
}

// Whether the frame before showed its place too, and not just at the edge.
static bool is_shared(const Sighting *sighting, const Motion *motion, Place corner)
{
    return place_is_within((sighting->centre - motion->shift) / motion->factor, 0.9 * corner);
}

void tracker_add(Tracker *tracker, TrackedFrame *frame, const Motion *motion, int *ids)
{
    const Pyramid *pyramid = &frame->pyramid;
    move_camera(tracker, motion, pyramid->corner);
    const int count = frame->found.count;
    g_autofree Sighting *sightings = g_new(Sighting, count);
    for (int i = 0; i < count; i++)
        sightings[i] = sighting_of(frame, i, tracker->settings.threshold);
    g_autofree Assignment *assignments =
        associate(tracker->tracks, sightings, count, pyramid, &tracker->travel);
    for (int i = 0; motion && !tracker->settings.rate && i < count; i++)
        if (sightings[i].is_clear && is_shared(&sightings[i], motion, pyramid->corner))
            census_note_shared(tracker->census, assignments[i].track);
    const ParallaxPrior prior = parallax_prior(tracker->tracks);
    for (int i = 0; i < count; i++) {
        const Track *track = record(tracker, assignments[i], &sightings[i], &prior, pyramid);
        ids[i] = track ? track->id : 0;
    }
    const double step = step_length(tracker, tracker->frame);
    for (guint i = 0; i < tracker->tracks->len; i++) {
        Track *track = tracker->tracks->pdata[i];
        if (track->last == tracker->frame || place_is_within(track_place(track), pyramid->corner))
            track->way += step;
    }
    retire_hopeless(tracker);
    pyramid_clear(&tracker->previous);
    tracker->previous = frame->pyramid;
    frame->pyramid = (Pyramid){0};
}

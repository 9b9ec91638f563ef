// One fruit, followed from frame to frame. Private to the tracker.
#pragma once

#include "count/track/motion.h"
#include "model/sample.h"

// A detection, in Places.
typedef struct {
    Place centre; // of the whole fruit, if the frame's edge cuts it
    double side;
    bool is_sliver; // and cuts most of it
    int class_index;
    double score;
    bool is_sure;    // it reaches the threshold
    bool is_clear;   // and lies well above it
    double diameter; // in pixels, or NaN
} Sighting;

// The part of the picture's motion that comes from the camera's travel, and not from its turning.
// A fruit moves with the picture, and by its parallax times this.
typedef struct {
    Place shift;
    double zoom;
} Travel;

// A Kalman filter follows x, y and this.
enum { PARALLAX = 2, STATES };

// Sums over a track's sightings, from which it is counted and described.
typedef struct {
    double way;          // the steps to those that reach the threshold
    double sure, clear;  // the number of such
    double sightings;    // the number of those in the next two
    double side, height; // of its box, and of its place in the frame
    double diameters, measured;
} TrackSums;

typedef struct {
    int id;          // the lower, the older
    int first, last; // the frames of its first and latest sighting, counted from the run's start
    uint64_t seen;   // a bit for each recent frame; the lowest is the current one
    uint64_t sure;   // the same for sightings that reach the threshold
    double state[STATES], covariance[STATES][STATES];
    double drift[2]; // along x and y, the variance of an error that the fruit around it share
    double side;
    double side_by_parallax; // that of a usual fruit at its distance
    Template look;
    Place look_step; // of the lattice that would now show it as `look` does
    double way;      // how far the camera has moved with it in the picture
    bool settled;    // it is counted, whatever follows
    TrackSums sums;
    double votes[]; // for each class
} Track;

Track *track_new(int id, int frame, const Sighting *sighting, int classes);

static inline Place track_place(const Track *track)
{
    return place_at(track->state[0], track->state[1]);
}

// Moves it with the picture into the next frame.
void track_predict(Track *track, const Motion *motion, Travel travel, Place corner);

// Of a sighting's distance from the prediction, along one axis, apart from the drift.
double track_own_variance(const Track *track, int axis);

// The log odds that the sighting is of this fruit and not of a new one: by its place and size, and
// by the pixels around it. The two add up, and the second is at most SAME_LOOK_ODDS.
double track_odds_by_place(const Track *track, const Sighting *sighting);
double track_odds_by_look(const Track *track, const Sighting *sighting, const Pyramid *frame);
#define SAME_LOOK_ODDS 4.0

// Corrects it by a sighting. `step` is the length of the camera's step to this frame.
void track_update(Track *track, const Sighting *sighting, const Pyramid *pyramid, int frame,
                  double step);

// Whether nothing shows them to be two fruit.
bool tracks_may_be_one(const Track *a, const Track *b);

// Adds the past of `other`, which was the same fruit, and takes the older id.
void track_absorb(Track *track, const Track *other, int classes);

// Whether it was found in so many frames, and either clearly or over most of its way through the
// picture. Leaves that look like a fruit do so faintly, and from few angles.
bool track_is_fruit(const Track *track, double least_sightings);

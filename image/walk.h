// A rendered walk along a row of trees, in which every fruit is known. Fruit and shoots each have
// their own depth and sway in the wind. The camera shakes, pauses once and steps back once.
#pragma once

#include "base/box.h"
#include "image/image.h"

typedef enum { WALK_NEAR_ROW, WALK_ROW_BEHIND, WALK_GROUND } WalkPlace;

// A fruit as one frame shows it.
typedef struct {
    int number; // from 1; the same in every frame
    WalkPlace place;
    bool ripe;
    Box box;        // the whole fruit, hidden parts too, cut by the frame's edge
    double visible; // the fraction of the whole fruit that is seen; never 0
} WalkFruit;

typedef struct Walk Walk;

Walk *walk_new(int width, int height, double seconds, uint64_t seed);
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

// Paints the frame at `time` into `image`, which has the walk's size. Returns its WalkFruit, which
// the caller unrefs.
GArray *walk_render(Walk *walk, double time, Image *image);

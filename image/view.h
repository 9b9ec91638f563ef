// Whether two photos show the same fruit, from their thumbnails and boxes.
#pragma once

#include "image/borders.h"
#include "image/keypoints.h"

// The ways to mirror a picture or turn it by right angles, as sums of these. 0 leaves it as it is.
enum { POSE_MIRRORED = 1, POSE_UPSIDE_DOWN = 2, POSE_TRANSPOSED = 4, POSE_COUNT = 8 };

typedef struct {
    Thumbnail thumbnail;
    Box *boxes; // owned; of the fruit, in fractions of the photo's width and height
    int box_count;
    // Set by view_prepare().
    Keypoints keypoints;
    Borders borders;
} PhotoView;

void view_free(PhotoView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PhotoView, view_free)

// Whether nearly all fruit are the same in both, for two photos that look alike as a whole once `b`
// is in that pose. Without boxes, no part of the picture may differ much more than the rest.
bool views_are_alike(const PhotoView *a, const PhotoView *b, int pose);

void view_prepare(PhotoView *view);

// How the fruit have moved from one photo to the other.
typedef struct {
    double across, down; // in widths and heights
    double zoom;         // the logarithm of the scale
} Motion;

static inline Motion motion_sum(Motion a, Motion b)
{
    return (Motion){a.across + b.across, a.down + b.down, a.zoom + b.zoom};
}

Motion motion_of_map(const Affine *map, const Thumbnail *from, const Thumbnail *to);

// Whether two prepared views show some of the same fruit or leaves, or are neighbouring tiles.
// A background that they share does not count if the fruit before it differ.
bool views_overlap(const PhotoView *a, const PhotoView *b, Motion *motion);

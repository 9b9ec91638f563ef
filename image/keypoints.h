// Spots of a thumbnail that can be found again after a shift, a turn, a zoom or a mirroring.
#pragma once

#include "image/plane.h"

enum { KEYPOINTS_OF_A_SHADE = 64 };

typedef struct {
    Point place;
    Point axis; // points to the brighter side, and is as long as the spot is large
} Keypoint;

// Dark spots and bright ones apart, since one never matches the other.
typedef struct {
    struct KeypointList {
        int count;
        uint64_t descriptors[KEYPOINTS_OF_A_SHADE];
        Keypoint points[KEYPOINTS_OF_A_SHADE];
    } shades[2];
} Keypoints;

void keypoints_find(const Thumbnail *thumbnail, Keypoints *keypoints);

// The map from `a` to `b` that most matching keypoints agree on; false if too few do. It is only a
// hypothesis until the pixels have been compared.
bool keypoints_match(const Keypoints *a, const Keypoints *b, Affine *map);

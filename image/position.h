// Where a photo or a video was taken.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
    bool known;
    double latitude, longitude; // degrees north and east, in WGS 84
} Position;

// Unknown if it is not on the globe, or is the 0, 0 that a camera writes when it has no fix.
static inline Position position_at(double latitude, double longitude)
{
    const bool real = fabs(latitude) <= 90 && fabs(longitude) <= 180 && (latitude || longitude);
    return real ? (Position){true, latitude, longitude} : (Position){0};
}

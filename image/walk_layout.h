// Where everything in a rendered walk stands. Private to image/. Lengths are in metres: x runs
// along the row, y up from the ground, and z away from the path.
#pragma once

#include "base/random.h"
#include "image/walk.h"

// In lengths of the frame's longer side, as for a phone's main camera.
#define WALK_FOCAL_LENGTH 0.8

typedef enum { PIECE_FRUIT, PIECE_SHOOT, PIECE_BRANCH, PIECE_GRASS } PieceKind;

// A flat picture that faces the camera.
typedef struct {
    PieceKind kind;
    WalkPlace place;
    double x, y, z;
    double radius; // of a fruit, or of those whose size its leaves suit
    double light;
    bool ripe;
    int number; // of a fruit
} Piece;

typedef struct {
    double seconds, speed; // the speed's sign is the direction
    double distance;       // to the middle of the near row
    double yaw, shake, wind, phase;
    GArray *pieces; // owned; back to front
} WalkLayout;

WalkLayout walk_arrange(double seconds, Random *random);

typedef struct {
    double x, y, z;
    double yaw, pitch, roll; // in radians
} WalkCamera;

WalkCamera walk_camera(const WalkLayout *layout, double time);

// Rendered orchard scenes, in which the hidden share of every fruit is known exactly.
#pragma once

#include "base/box.h"
#include "base/random.h"
#include "image/image.h"

enum { SCENE_MAX_FRUIT = 32, SCENE_MIN_SIDE = 64, SCENE_MAX_SIDE = 8192 };

// What a scene is arranged to show. Its shares, not its theme, are the truth about it.
typedef enum {
    SCENE_CLEAR,
    SCENE_LEAFY,
    SCENE_OVERGROWN,
    SCENE_TOUCHING,
    SCENE_CLUSTERED,
    SCENE_BARE, // no fruit
} SceneTheme;

typedef struct {
    Box box; // the whole fruit, hidden parts too, cut by the picture's edge, in whole pixels
    bool ripe;
    // Shares of the fruit's pixels within the picture, by what is seen there in its place.
    double behind_foliage, behind_fruit;
} SceneFruit;

typedef struct {
    Image image; // owned
    SceneFruit fruit[SCENE_MAX_FRUIT];
    int fruit_count;
} Scene;

// The same `random` state gives the same scene. The caller clears `scene->image`.
// Safe to call from several threads.
bool scene_render(Scene *scene, int width, int height, SceneTheme theme, Random *random,
                  Error *error);

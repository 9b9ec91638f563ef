// Rendered orchard scenes, in which the hidden fraction of every fruit is known exactly.
#pragma once

#include "base/box.h"
#include "base/random.h"
#include "image/image.h"

enum { SCENE_MAX_FRUIT = 32, SCENE_MIN_SIDE = 64, SCENE_MAX_SIDE = 8192 };

// What a scene is arranged to show. Its fractions, not its theme, are the truth about it.
typedef enum {
    SCENE_CLEAR,
    SCENE_LEAFY,
    SCENE_OVERGROWN,
    SCENE_TOUCHING,
    SCENE_CLUSTERED,
    SCENE_BARE, // no fruit
} SceneTheme;

typedef struct {
    Box box;     // the whole fruit, hidden parts too, cut by the picture's edge, in whole pixels
    Box outline; // around the fruit's ellipse, neither rounded nor cut
    bool ripe;
    // Fractions of the fruit's pixels within the picture, by what is seen there in its place.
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

// The channels of a scene's map: not 0 where foliage is in front, and the number, from 1, of the
// nearest fruit.
enum { SCENE_FOLIAGE = PIXEL_BLUE, SCENE_NEAREST_FRUIT = PIXEL_GREEN };

// As scene_render, and fills `map`, which the caller clears too.
bool scene_render_mapped(Scene *scene, Image *map, int width, int height, SceneTheme theme,
                         Random *random, Error *error);

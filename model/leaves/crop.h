// What the leaf network is shown of one fruit.
#pragma once

#include "base/box.h"
#include "image/image.h"

// The network's maps have a cell for each square of CELL_SIDE pixels.
enum { CROP_SIDE = 56, CELL_SIDE = 4, MAP_SIDE = CROP_SIDE / CELL_SIDE };
enum { MAP_CELLS = MAP_SIDE * MAP_SIDE };

// Every byte of a pixel that lies beyond the photo's edge.
enum { BEYOND_PHOTO = 115 };

// Both are laid out as an Image's pixels.
typedef struct {
    uint8_t pixels[CROP_SIDE * CROP_SIDE * PIXEL_BYTES];
    uint8_t guide[MAP_CELLS * PIXEL_BYTES]; // how much of each cell is in the box, and in the photo
} Crop;

// The square that is shown, wide enough for the rest of a fruit whose box holds only what is seen.
Box crop_window(Box box);

// Fills the guide alone. `frame` is the photo's outline, in the box's coordinates.
void crop_set_guide(Crop *crop, Box box, Box frame);

// Fills `square`, of any size, with the window. `box` is in the photo's pixels, and has an area.
void crop_fill(Image *square, const Image *photo, Box box);

// Brings the pixels to one brightness, and takes out half of their colour cast.
void crop_normalise(Crop *crop);

// Fills both parts of the crop, and normalises it.
void crop_cut(Crop *crop, const Image *photo, Box box);

// Makes a picture look as if taken in other light, with a worse camera.
#pragma once

#include "base/random.h"
#include "image/image.h"

// Each at random: patches of sun and deep shade, blur and noise.
bool vary_camera(Image *picture, Random *random, Error *error);

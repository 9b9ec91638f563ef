// The camera's motion between two frames, from their pixels.
#pragma once

#include "count/track/motion.h"

// Looks near `guess` first, unless that is NULL, and then everywhere. False if the frames do not
// overlap, or show too little to tell.
bool frames_register(const Pyramid *before, const Pyramid *after, const Motion *guess,
                     Motion *motion);

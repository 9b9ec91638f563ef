// Phones record in high dynamic range by default. Taken as they are, such frames look grey.
#pragma once

#include "image/image.h"

// From BT.2100's colours, with the HLG curve or else the PQ curve, to those of an ordinary video.
void hdr_tone_map(Image *image, bool pq);

// A grey draft of an ordinary JPEG, at a quarter or an eighth of its size, faster than libjpeg
// makes it. Ingest spends most of its time here.
#pragma once

#include "image/image.h"

struct jpeg_decompress_struct;

// `jpeg` reads from memory and has been started, for grey output; `image` has its output size.
// Takes only what is flawless. After false, `jpeg` is as it was, and libjpeg has the last word.
bool jpeg_skim(const struct jpeg_decompress_struct *jpeg, Image *image);

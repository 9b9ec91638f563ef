// Choosing a convolution's engine among those of cuDNN's offers that pass their trial on the card.
// The device owns the engines.
#pragma once

#include "cuda/device.h"

// The one chosen that way before, by this command or another; NULL if there is none.
const Engine *remembered_engine(CudaDevice *device, const Convolution *conv, bool timed);

// If `timed` the fastest, epilogue included. Otherwise cuDNN's first choice, which is fused if that
// needs no compiling. It is kept in the user's cache folder.
const Engine *choose_engine(CudaDevice *device, const Convolution *conv, bool timed, Error *error);

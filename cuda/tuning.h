// Choosing a convolution's engine by trying cuDNN's offers on the card. The device owns the
// engines.
#pragma once

#include "cuda/device.h"

// The one chosen before, by this command or another; NULL if there is none.
const Engine *remembered_engine(CudaDevice *device, const Convolution *conv);

// The fastest engine, epilogue included, of those that agree with the first bare one. It is kept in
// the user's cache folder.
const Engine *fastest_engine(CudaDevice *device, const Convolution *conv, Error *error);

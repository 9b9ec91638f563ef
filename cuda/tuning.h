// Choosing a convolution's engine by trying cuDNN's offers on the card.
#pragma once

#include "cuda/device.h"

// The fastest engine, epilogue included, of those that agree with the first bare one. It is found
// once, and then kept in the user's cache folder. The device owns it.
const Engine *tuned_engine(CudaDevice *device, const Convolution *conv, Error *error);

// The libraries that cuDNN loads while it works. It ends the process if some of them are missing.
#pragma once

#include "base/error.h"

// Loads them for good, or says what to install. It must come before any call of cuDNN.
bool cudnn_libraries_load(Error *error);

// What the cuDNN stand-in makes of an operation graph: a convolution and pointwise steps. It holds
// no pointers, so its bytes are also its saved form.
#pragma once

#include <cstdint>
#include <cudnn.h>
#include <map>

struct TensorForm {
    int64_t id; // 0 for none
    cudnnDataType_t type;
    int64_t sides[4], strides[4]; // N, C, H, W
    int64_t alignment;
    bool is_virtual;
};

struct Pointwise {
    cudnnPointwiseMode_t mode;
    TensorForm x, b, y;
};

struct Program {
    enum Role { X, W, Y } written;
    TensorForm of[3];
    int64_t stride[2], padding[2];
    float beta;
    int step_count;
    Pointwise steps[4];
    int engine;
};

using Bindings = std::map<int64_t, void *>;

enum class Flaw { NONE, MANY_WRONG, ONE_WRONG, ONE_UNWRITTEN };

// Checks the bindings, and then computes from the sides and strides alone.
void program_run(const Program &program, const Bindings &bindings, Flaw flaw);

// Included before a .cu file, this lets a host compiler take it as it is.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names
#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __shared__ static // blocks run one after another

#include "cuda/kernels/kernels.h"
#include "tests/cuda/harness/harness.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <tuple>

using std::isfinite;
using std::max;
using std::min;

#undef __launch_bounds__
#define __launch_bounds__(threads)
#define __syncthreads() grid_wait_for_block(__LINE__)
#define __syncwarp() grid_wait_for_warp(__LINE__)
#define __shfl_xor_sync(mask, value, distance) shuffle_xor(mask, value, distance, __LINE__)
#define __expf expf
#define __fdividef(a, b) ((a) / (b))
#define cudaLaunchKernelEx harness_launch
// NOLINTEND(bugprone-reserved-identifier)

static inline float shuffle_xor(unsigned mask, float value, int distance, int line)
{
    REQUIRE(mask == 0xffffffff);
    return grid_exchange(&value, 1, line)[((threadIdx.x % 32) ^ distance) * EXCHANGED];
}

// Tensors lie side by side in one arena, where ASan would not see a kernel stray from one into the
// next. While a task's kernel runs, all of the arena and scratch memory but its own is guarded.
void guard_around(const KernelTask &task, bool guarded);
template <typename Other> void guard_around(const Other &, bool)
{
}

template <typename... Parameters, typename... Arguments>
cudaError_t harness_launch(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                           const Arguments &...arguments)
{
    static_assert(sizeof(std::tuple<Parameters...>) <= 4096,
                  "CUDA's limit on a kernel's parameters");
    const dim3 blocks = config->gridDim, threads = config->blockDim;
    if (call_fails() || blocks.x * blocks.y * blocks.z == 0 || blocks.y > 65535 || blocks.z > 65535)
        return cudaErrorInvalidConfiguration;
    stream_add(config->stream, 1, [=, copies = std::tuple<Parameters...>(arguments...)] {
        guard_around(std::get<0>(copies), true);
        grid_run(blocks, threads, [&] { std::apply(kernel, copies); });
        guard_around(std::get<0>(copies), false);
    });
    return cudaSuccess;
}

// The momentum of a dead unit decays into subnormal numbers, which are slow on x86, and stays
// there.
#pragma once

#ifdef __SSE__
#include <xmmintrin.h>
#endif

// Makes the calling thread round them to zero, and returns the mode to restore.
static inline unsigned subnormals_flush(void)
{
#ifdef __SSE__
    const unsigned mode = _MM_GET_FLUSH_ZERO_MODE();
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

static inline void subnormals_restore(unsigned mode)
{
#ifdef __SSE__
    _MM_SET_FLUSH_ZERO_MODE(mode);
#else
    (void)mode;
#endif
}

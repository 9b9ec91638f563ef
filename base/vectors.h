// Compiles a function for each width of vector, and picks one when the program starts.
#pragma once

// That choice is made before ThreadSanitizer has started, so its build sets ONE_VECTOR_WIDTH.
#if defined(__x86_64__) && !defined(ONE_VECTOR_WIDTH)
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

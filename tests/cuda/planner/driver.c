// A stand-in for the driver's library. cuDNN compiles an engine without a card, and needs these
// three functions only to load the result. All others are `refuse`.
#include <cuda.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

CUresult refuse(void);

CUresult refuse(void)
{
    return CUDA_ERROR_STUB_LIBRARY;
}

static char loaded;

// NOLINTBEGIN(readability-non-const-parameter,misc-unused-parameters): the driver's signatures
CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned int numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned int numLibraryOptions)
{
    *library = (CUlibrary)&loaded;
    return code ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name)
{
    *pKernel = (CUkernel)&loaded;
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library)
{
    return CUDA_SUCCESS;
}
// NOLINTEND(readability-non-const-parameter,misc-unused-parameters)

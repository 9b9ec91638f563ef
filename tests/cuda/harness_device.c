#include "tests/cuda/harness_device.h"

#include <dlfcn.h>

char *harness_file(const char *name)
{
    if (g_strcmp0(g_getenv("CIT_WITH_CUDA"), "1") != 0)
        cr_skip_test("built without CUDA");
    return g_build_filename(g_getenv("CIT_BIN"), "..", "harness", name, NULL);
}

void harness_enter(void)
{
    sandbox_enter();
    g_autofree char *cache = g_canonicalize_filename("cache", NULL);
    g_setenv("XDG_CACHE_HOME", cache, TRUE);
}

Standin *harness_load(const Backend **backend)
{
    g_autofree char *path = harness_file("lib/libcit-cuda.so");
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    cr_assert(library, "%s", dlerror());
    if (backend)
        *backend = dlsym(library, "cuda_backend");
    return dlsym(library, "standin");
}

Device *harness_open(int capability, Precision precision)
{
    const Backend *backend;
    harness_load(&backend)->capability = capability;
    Error error;
    Device *device = backend->open(0, precision, &error);
    cr_assert(device, "%s", error.message);
    return device;
}

void harness_install(void)
{
    g_autofree char *library = harness_file("lib");
    shell_ok("mkdir bin && cp \"$CIT_BIN/cit\" bin/ && ln -s '%s' lib", library);
}

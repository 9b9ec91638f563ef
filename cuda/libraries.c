#include "cuda/libraries.h"

#include <cudnn.h>
#include <dlfcn.h>

// The file that `user` would get: each library of cuDNN brings folders of its own to search.
static char *find_for(void *user, const char *name)
{
    Dl_serinfo size;
    if (!user || dlinfo(user, RTLD_DI_SERINFOSIZE, &size) != 0)
        return g_strdup(name);
    g_autofree Dl_serinfo *search = g_malloc(MAX(size.dls_size, sizeof size));
    *search = size;
    const unsigned count = dlinfo(user, RTLD_DI_SERINFO, search) == 0 ? search->dls_cnt : 0;
    const Dl_serpath *folders = search->dls_serpath;
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folders[i].dls_name, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return g_strdup(name);
}

static void *load_for(void *user, const char *name, const char *remedy, Error *error)
{
    g_autofree char *path = find_for(user, name);
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        error_set(error, ERROR_FAILURE,
                  "cuDNN cannot load %s; install %s, or add its folder to LD_LIBRARY_PATH",
                  dlerror(), remedy);
    return library;
}

bool cudnn_libraries_load(Error *error)
{
    static const char *const parts[] = {"libcudnn_graph.so.9", "libcudnn_engines_precompiled.so.9",
                                        "libcudnn_engines_runtime_compiled.so.9",
                                        "libcudnn_heuristic.so.9"};
    // Each is looked for where the one before would look.
    void *loaded = dlopen("libcudnn.so.9", RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!(loaded = load_for(loaded, parts[i], "the whole of cuDNN 9", error)))
            return false;
    // It goes by the CUDA that cuDNN was built for, which need not be cit's.
    const int cuda = (int)cudnnGetCudartVersion() / 1000;
    g_autofree char *name = g_strdup_printf("libcublasLt.so.%d", cuda);
    g_autofree char *remedy = g_strdup_printf("cuBLAS for CUDA %d", cuda);
    return load_for(loaded, name, remedy, error);
}

#include "model/backend.h"
#include "model/check/optimiser.h"
#include "model/check/trial.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <link.h>

// A guess at what it costs to load NVIDIA's libraries, start a card and choose engines.
#define GPU_START_SECONDS 4.0

// With less than this free, a card is checked again, which fails if it is too full to be of use.
#define AMPLE_GPU_BYTES ((size_t)1 << 30)

const char *const PRECISION_NAMES[] = {"auto", "fp32", "bf16", "int8", "float", NULL};

// The file that holds this code: the program, or libcit. The caller frees it.
static char *own_file(void)
{
    struct link_map *map = NULL;
    dladdr1(PRECISION_NAMES, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP);
    return realpath(map && *map->l_name ? map->l_name : "/proc/self/exe", NULL);
}

// The shared object lies in ../lib from either.
static char *cuda_library_path(void)
{
    g_autofree char *file = own_file();
    return g_canonicalize_filename("../../lib/libcit-cuda.so", file);
}

// Once loaded it stays, as CUDA requires.
const Backend *cuda_backend_load(Error *error)
{
    g_autofree char *path = cuda_library_path();
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        error_set(error, ERROR_FAILURE, "cit was built without CUDA");
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const Backend *backend = library ? dlsym(library, "cuda_backend") : NULL;
    if (!backend)
        error_set(error, ERROR_FAILURE, "the CUDA back end cannot be loaded: %s", dlerror());
    return backend;
}

// Between them these use every operation, both heads, and both of cuDNN's ways with an epilogue.
static bool agrees_with_cpu(Device *gpu, Error *error)
{
    static const char *const cases[] = {"miniature, training",
                                        "miniature, detection",
                                        "max pooling",
                                        "convolution epilogues, detection",
                                        "anchor-free decoding, twelve classes",
                                        "task-aligned loss, twelve classes"};
    g_autoptr(Device) cpu = cpu_backend.open(0, PRECISION_FP32, error);
    if (!cpu)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (!check_device(check_case(cases[i]), gpu, cpu, NULL, error))
            return false;
    return check_optimiser(gpu, error);
}

// The file that says that this card, driver, cuDNN, type and build of cit passed the check.
static char *pass_path(const Device *gpu)
{
    g_autoptr(GString) facts = g_string_new(gpu->identity);
    g_autofree char *own = own_file(), *library = cuda_library_path();
    const char *const files[] = {own ? own : "", library};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        GStatBuf status = {0};
        g_stat(files[i], &status);
        g_string_append_printf(facts, " %jd %jd", (intmax_t)status.st_size,
                               (intmax_t)status.st_mtime);
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, -1);
    return g_strdup_printf("%s/%s-%.16s.passed", gpu->cache_folder, type_name(gpu->activation_type),
                           digest);
}

static bool is_sound(Device *gpu, Error *error)
{
    g_autofree char *path = pass_path(gpu);
    if (gpu->memory_bytes >= AMPLE_GPU_BYTES && g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!agrees_with_cpu(gpu, error))
        return false;
    g_file_set_contents(path, "", 0, NULL); // without it, the check is only run again
    return true;
}

static Device *open_gpu(int index, Precision precision, Error *error)
{
    const Backend *backend = cuda_backend_load(error);
    g_autoptr(Device) gpu = backend ? backend->open(index, precision, error) : NULL;
    if (!gpu || is_sound(gpu, error))
        return g_steal_pointer(&gpu);
    const Error cause = *error;
    error_set(error, ERROR_FAILURE, "the GPU (%s) failed its check: %s; cit-doctor tells more",
              gpu->description, cause.message);
    return NULL;
}

bool device_parse(const char *name, DeviceChoice *choice, Error *error)
{
    guint64 index = 0;
    if (!name || g_ascii_strcasecmp(name, "auto") == 0)
        choice->kind = DEVICE_AUTO;
    else if (g_ascii_strcasecmp(name, "cpu") == 0)
        choice->kind = DEVICE_CPU;
    else if (g_ascii_strcasecmp(name, "cuda") == 0 ||
             (g_ascii_strncasecmp(name, "cuda:", strlen("cuda:")) == 0 &&
              g_ascii_string_to_unsigned(name + strlen("cuda:"), 10, 0, INT_MAX, &index, NULL)))
        choice->kind = DEVICE_CUDA;
    else
        return fail_usage(error, "--device takes auto, cpu, cuda or cuda:N, not '%s'", name);
    choice->index = (int)index;
    return true;
}

Device *device_open(const char *name, Precision precision, Progress *progress, Error *error)
{
    return device_open_for(INFINITY, name, precision, progress, error);
}

Device *device_open_for(double cpu_seconds, const char *name, Precision precision,
                        Progress *progress, Error *error)
{
    DeviceChoice choice;
    if (!device_parse(name, &choice, error))
        return NULL;
    if (choice.kind == DEVICE_AUTO && cpu_seconds < GPU_START_SECONDS)
        choice.kind = DEVICE_CPU;
    Device *gpu = choice.kind == DEVICE_CPU ? NULL : open_gpu(choice.index, precision, error);
    if (gpu && precision == PRECISION_INT8)
        progress_note(progress,
                      "A GPU runs in half precision in place of int8 (%s); --device cpu has int8.",
                      gpu->description);
    if (gpu) {
        gpu->progress = progress;
        return gpu;
    }
    if (choice.kind == DEVICE_CUDA) {
        const Error cause = *error;
        error_set(error, cause.kind, "%s: %s; --device cpu needs no GPU", name, cause.message);
        error_classify(error, ERROR_MACHINE);
        return NULL;
    }
    static int explained; // once is enough for a command that opens many
    if (choice.kind == DEVICE_AUTO && progress &&
        g_atomic_int_compare_and_exchange(&explained, 0, 1))
        progress_note(progress, "Using the CPU: %s.", error->message);
    return cpu_backend.open(0, precision, error);
}

void device_close(Device *device)
{
    if (device)
        device->backend->close(device);
}

int device_count_gpus(void)
{
    const Backend *backend = cuda_backend_load(&(Error){0});
    return backend ? backend->count() : 0;
}

void device_keep_to_floats(Device *device)
{
    device->precision = PRECISION_FLOAT;
}

const char *device_description(const Device *device)
{
    return device->description;
}

// The CUDA back end's table, the only symbol of its shared object, and the opening of a card.
#include "cuda/device.h"
#include "cuda/libraries.h"

// Compute capabilities, as major * 10 + minor.
enum { FIRST_WITH_MATRIX_INSTRUCTION = 75, FIRST_WITH_BF16 = 80 };

// Raise it whenever convolution_graph() or the trial of engines changes, so that saved engines are
// not reused.
enum { CACHE_FORMAT = 2 };

static const char *const FEATURE_NAMES[FEATURES] = {"timing", "fusion", "graphs", "bf16"};

__attribute__((visibility("default"))) extern const Backend cuda_backend;

bool device_enter(const CudaDevice *device, Error *error)
{
    return cuda_ok(cudaSetDevice(device->index), "choosing the GPU", error);
}

void device_settle(const CudaDevice *device)
{
    cuda_released(cudaSetDevice(device->index));
    if (device->transfer)
        cuda_released(cudaStreamSynchronize(device->transfer));
    if (device->work)
        cuda_released(cudaStreamSynchronize(device->work));
}

static void cuda_close(Device *base)
{
    CudaDevice *device = (CudaDevice *)base;
    device_settle(device);
    g_hash_table_unref(device->engines);
    if (device->card.handle)
        cudnn_released(cudnnDestroy(device->card.handle));
    if (device->transfer)
        cuda_released(cudaStreamDestroy(device->transfer));
    if (device->work)
        cuda_released(cudaStreamDestroy(device->work));
    g_free(base->cache_folder);
    g_free(base->identity);
    g_free(device);
}

static int cuda_count(void)
{
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

static bool find_card(int index, struct cudaDeviceProp *card, int *driver, Error *error)
{
    int count = 0;
    if (!cuda_ok(cudaDriverGetVersion(driver), "asking for the driver", error))
        return false;
    if (*driver == 0)
        return fail(error, "no NVIDIA driver is installed");
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        return fail(
            error,
            "the NVIDIA driver is for CUDA %d.%d and cit was built with CUDA %d; update the "
            "driver, or build cit with that toolkit",
            *driver / 1000, *driver % 1000 / 10, CUDART_VERSION / 1000);
    if (status != cudaErrorNoDevice && !cuda_ok(status, "looking for a GPU", error))
        return false;
    if (count == 0)
        return fail(error, "the NVIDIA driver finds no GPU");
    if (index >= count)
        return fail(error, "there is no GPU %d: the last is cuda:%d", index, count - 1);
    return cuda_ok(cudaGetDeviceProperties(card, index), "asking about the GPU", error);
}

static bool read_switches(bool off[FEATURES], Error *error)
{
    const char *setting = g_getenv("CIT_CUDA_OFF");
    g_auto(GStrv) words = g_strsplit_set(setting ? setting : "", ", ", -1);
    for (char **word = words; *word; word++) {
        Feature feature = 0;
        while (feature < FEATURES && g_ascii_strcasecmp(*word, FEATURE_NAMES[feature]) != 0)
            feature++;
        if (feature < FEATURES)
            off[feature] = true;
        else if (**word)
            return fail(error, "CIT_CUDA_OFF takes timing, fusion, graphs and bf16, not '%s'",
                        *word);
    }
    return true;
}

static bool choose_type(const struct cudaDeviceProp *card, Precision precision, bool no_bf16,
                        TensorType *type, Error *error)
{
    const int capability = card->major * 10 + card->minor;
    no_bf16 |= capability < FIRST_WITH_BF16;
    if (capability < FIRST_WITH_MATRIX_INSTRUCTION)
        return fail(error, "the %s is too old: cit needs compute capability 7.5 (Turing) or later",
                    card->name);
    if (precision == PRECISION_BF16 && no_bf16)
        return fail(error, "the %s has no bf16; leave --precision out to use fp16", card->name);
    *type = precision == PRECISION_FP32 ? TYPE_F32 : no_bf16 ? TYPE_F16 : TYPE_BF16;
    return true;
}

static bool start(CudaDevice *device, Error *error)
{
    size_t free_bytes, total_bytes;
    if (!device_enter(device, error) ||
        !cuda_ok(cudaStreamCreateWithFlags(&device->work, cudaStreamNonBlocking), "starting",
                 error) ||
        !cuda_ok(cudaStreamCreateWithFlags(&device->transfer, cudaStreamNonBlocking), "starting",
                 error) ||
        !cudnn_ok(cudnnCreate(&device->card.handle), "starting", error) ||
        !cudnn_ok(cudnnSetStream(device->card.handle, device->work), "starting", error) ||
        !cuda_ok(cudaMemGetInfo(&free_bytes, &total_bytes), "starting", error))
        return false;
    device->base.memory_bytes = free_bytes / 4 * 3; // the rest is for weights and workspace
    return true;
}

static void free_engine(void *engine)
{
    engine_free(engine);
}

// Engines that were chosen with a feature off are kept apart from the usual ones.
static char *make_cache_folder(const struct cudaDeviceProp *card, const bool off[FEATURES])
{
    g_autoptr(GString) name = g_string_new(card->name);
    g_string_append_printf(name, "-%d-cudnn%zu-%d", card->multiProcessorCount, cudnnGetVersion(),
                           CACHE_FORMAT);
    for (Feature feature = 0; feature < FEATURES; feature++)
        if (off[feature])
            g_string_append_printf(name, "-no-%s", FEATURE_NAMES[feature]);
    char *folder =
        g_build_filename(g_get_user_cache_dir(), "cit", g_strdelimit(name->str, " /", '-'), NULL);
    g_mkdir_with_parents(folder, 0700);
    return folder;
}

// The runtime knows only which CUDA the driver is for; the kernel's module gives its release.
static char *identify(const struct cudaDeviceProp *card, int driver)
{
    g_autofree char *release = NULL;
    g_file_get_contents("/proc/driver/nvidia/version", &release, NULL, NULL);
    g_autofree char *uuid = g_base64_encode((const guchar *)card->uuid.bytes, sizeof card->uuid);
    return g_strdup_printf("%s %d %s", uuid, driver, release ? release : "");
}

static void describe(Device *device, const struct cudaDeviceProp *card)
{
    const int cudnn = (int)cudnnGetVersion();
    g_snprintf(device->description, sizeof device->description, "%.100s, %s", card->name,
               type_name(device->activation_type));
    g_snprintf(device->libraries, sizeof device->libraries, "CUDA %d.%d, cuDNN %d.%d.%d",
               CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, cudnn / 10000,
               cudnn % 10000 / 100, cudnn % 100);
}

static Device *cuda_open(int index, Precision precision, Error *error)
{
    struct cudaDeviceProp card;
    int driver;
    bool off[FEATURES] = {false};
    TensorType type;
    if (!find_card(index, &card, &driver, error) || !read_switches(off, error) ||
        !choose_type(&card, precision, off[FEATURE_BF16], &type, error) ||
        !cudnn_libraries_load(error))
        return NULL;
    CudaDevice *device = g_new(CudaDevice, 1);
    *device = (CudaDevice){.base = {.backend = &cuda_backend,
                                    .activation_type = type,
                                    .precision = precision,
                                    .is_accelerator = true,
                                    .cache_folder = make_cache_folder(&card, off),
                                    .identity = identify(&card, driver)},
                           .index = index,
                           .engines =
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_engine)};
    memcpy(device->off, off, sizeof off);
    describe(&device->base, &card);
    if (start(device, error))
        return &device->base;
    cuda_close(&device->base);
    return NULL;
}

// Our kernels take any epilogue. Whether cuDNN does a convolution's is settled later.
static bool cuda_accepts(const Graph *graph G_GNUC_UNUSED, const Node *node G_GNUC_UNUSED)
{
    return true;
}

const Backend cuda_backend = {
    .count = cuda_count,
    .open = cuda_open,
    .close = cuda_close,
    .accepts = cuda_accepts,
    .weights_new = cuda_weights_new,
    .weights_free = cuda_weights_free,
    .write = cuda_write,
    .read = cuda_read,
    .update = cuda_update,
    .read_record = cuda_read_record,
    .write_record = cuda_write_record,
    .fold = cuda_fold,
    .compile = cuda_compile,
    .plan_free = cuda_plan_free,
    .stage = cuda_stage,
    .send = cuda_send,
    .run = cuda_run,
    .fetch = cuda_fetch,
    .fetch_candidates = cuda_fetch_candidates,
    .profile = cuda_profile,
};

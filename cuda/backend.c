// The CUDA back end's table, the only symbol of its shared object, and the opening of a card.
#include "cuda/device.h"

// Compute capabilities, as major * 10 + minor.
enum { FIRST_WITH_MATRIX_INSTRUCTION = 75, FIRST_WITH_BF16 = 80 };

// Raise it whenever convolution_graph() changes, so that saved engines are not reused.
enum { CACHE_FORMAT = 1 };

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
    g_free(device->cache_folder);
    g_free(device);
}

static bool find_card(int index, struct cudaDeviceProp *card, Error *error)
{
    int driver = 0, count = 0;
    if (!cuda_ok(cudaDriverGetVersion(&driver), "asking for the driver", error))
        return false;
    if (driver == 0)
        return fail(error, "no NVIDIA driver is installed");
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        return fail(
            error,
            "the NVIDIA driver is for CUDA %d.%d and cit was built with CUDA %d; update the "
            "driver, or build cit with that toolkit",
            driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (status != cudaErrorNoDevice && !cuda_ok(status, "looking for a GPU", error))
        return false;
    if (count == 0)
        return fail(error, "the NVIDIA driver finds no GPU");
    if (index >= count)
        return fail(error, "there is no GPU %d: the last is cuda:%d", index, count - 1);
    return cuda_ok(cudaGetDeviceProperties(card, index), "asking about the GPU", error);
}

static bool choose_type(const struct cudaDeviceProp *card, Precision precision, TensorType *type,
                        Error *error)
{
    const int capability = card->major * 10 + card->minor;
    if (capability < FIRST_WITH_MATRIX_INSTRUCTION)
        return fail(error, "the %s is too old: cit needs compute capability 7.5 (Turing) or later",
                    card->name);
    if (precision == PRECISION_BF16 && capability < FIRST_WITH_BF16)
        return fail(error, "the %s has no bf16; leave --precision out to use fp16", card->name);
    *type = precision == PRECISION_FP32    ? TYPE_F32
            : capability < FIRST_WITH_BF16 ? TYPE_F16
                                           : TYPE_BF16;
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

static Device *cuda_open(int index, Precision precision, Error *error)
{
    struct cudaDeviceProp card;
    TensorType type;
    if (!find_card(index, &card, error) || !choose_type(&card, precision, &type, error))
        return NULL;
    const int cudnn = (int)cudnnGetVersion();
    g_autofree char *folder = g_strdup_printf("%s-%d-cudnn%d-%d", card.name,
                                              card.multiProcessorCount, cudnn, CACHE_FORMAT);
    CudaDevice *device = g_new(CudaDevice, 1);
    *device =
        (CudaDevice){.base = {&cuda_backend, type, precision, .is_accelerator = true},
                     .index = index,
                     .engines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_engine),
                     .cache_folder = g_build_filename(g_get_user_cache_dir(), "cit",
                                                      g_strdelimit(folder, " /", '-'), NULL)};
    g_snprintf(device->base.description, sizeof device->base.description, "%.100s, %s", card.name,
               type_name(type));
    g_snprintf(device->base.libraries, sizeof device->base.libraries, "CUDA %d.%d, cuDNN %d.%d.%d",
               CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, cudnn / 10000,
               cudnn % 10000 / 100, cudnn % 100);
    if (start(device, error))
        return &device->base;
    cuda_close(&device->base);
    return NULL;
}

// Our kernels take any epilogue. Whether cuDNN does a convolution's is settled by timing, later.
static bool cuda_accepts(const Graph *graph G_GNUC_UNUSED, const Node *node G_GNUC_UNUSED)
{
    return true;
}

const Backend cuda_backend = {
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
    .compile = cuda_compile,
    .plan_free = cuda_plan_free,
    .stage = cuda_stage,
    .send = cuda_send,
    .run = cuda_run,
    .fetch = cuda_fetch,
    .profile = cuda_profile,
};

// The CPU back end's table, and its choice of instruction set.
#include "base/crowding.h"
#include "base/memory.h"
#include "base/words.h"
#include "cpu/conv.h"
#include "cpu/device.h"

typedef struct {
    const char *name;
    const Kernels *fp32, *bf16; // NULL where this CPU cannot run them
} InstructionSet;

// oneDNN may have been told to use less than the CPU has.
static bool library_uses(dnnl_cpu_isa_t isa)
{
    return (dnnl_get_effective_cpu_isa() & isa) == isa;
}

// Without VNNI, x86 adds two products of bytes in 16 bits, which weights of 8 bits could overflow.
static int exact_weight_bits(void)
{
    return library_uses(dnnl_cpu_isa_avx512_core_vnni) || library_uses(dnnl_cpu_isa_avx2_vnni) ? 8
                                                                                               : 7;
}

// The best that the CPU has, or the one that CIT_CPU_KERNELS names.
static bool choose_instructions(InstructionSet *chosen, Error *error)
{
    const InstructionSet sets[] = {
#ifdef __x86_64__
        {"avx512",
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                 __builtin_cpu_supports("avx512vl")
             ? &kernels_avx512
             : NULL,
         library_uses(dnnl_cpu_isa_avx512_core_bf16) ? &kernels_avx512_bf16 : NULL},
        {"avx2",
         __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kernels_avx2 : NULL,
         NULL},
#endif
        {"portable", &kernels_portable, NULL},
    };
    const char *wanted = g_getenv("CIT_CPU_KERNELS");
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        *chosen = sets[i];
        if (chosen->fp32 && (!wanted || g_str_equal(wanted, chosen->name)))
            return true;
    }
    return fail_as(error, ERROR_MACHINE,
                   "CIT_CPU_KERNELS is '%s', which this CPU does not have; unset it", wanted);
}

static void cpu_close(Device *base)
{
    CpuDevice *device = (CpuDevice *)base;
    dnnl_engine_destroy(device->engine);
    g_free(device);
}

static Device *cpu_open(int index G_GNUC_UNUSED, Precision precision, Error *error)
{
    InstructionSet set;
    if (!choose_instructions(&set, error))
        return NULL;
    if (precision == PRECISION_BF16 && !set.bf16) {
        error_set(error, ERROR_MACHINE, "this CPU has no bf16 instructions; use --precision fp32");
        return NULL;
    }
    CpuDevice *device = g_new0(CpuDevice, 1);
    device->kernels = set.bf16 && precision != PRECISION_FP32 ? set.bf16 : set.fp32;
    device->threads = omp_get_max_threads();
    crowding_watch();
    device->base =
        (Device){.backend = &cpu_backend,
                 .activation_type = device->kernels->type,
                 .precision = precision,
                 .int8_weight_bits = exact_weight_bits(),
                 .int8_is_faster = set.fp32 != &kernels_portable && library_uses(dnnl_cpu_isa_avx2),
                 .memory_bytes = memory_available() / 2};
    g_snprintf(device->base.description, sizeof device->base.description, "CPU, %s, %s, %s",
               counted(device->threads, "thread"), set.name,
               device->kernels == set.bf16 ? "bf16" : "fp32");
    g_snprintf(device->base.libraries, sizeof device->base.libraries, "oneDNN %d.%d.%d",
               dnnl_version()->major, dnnl_version()->minor, dnnl_version()->patch);
    if (dnnl_engine_create(&device->engine, dnnl_cpu, 0) == dnnl_success)
        return &device->base;
    error_set(error, ERROR_FAILURE, "oneDNN cannot start on this CPU");
    cpu_close(&device->base);
    return NULL;
}

// Better a smaller batch now, than to stop at the first validation for want of its kernels.
static Plan *compile_with_room(Weights *weights, const Graph *graph, Error *error)
{
    enum { VALIDATION_BYTES = 112 << 20 };
    Plan *plan = cpu_compile(weights, graph, error);
    const bool trains = ((const CpuWeights *)weights)->buffers[BUFFER_GRADIENTS];
    if (plan && trains && !conv_make_room(VALIDATION_BYTES, error))
        g_clear_pointer(&plan, cpu_plan_free);
    return plan;
}

static bool cpu_accepts(const Graph *graph G_GNUC_UNUSED, const Node *node)
{
    if (node->in[IN_DROP] != NO_TENSOR || node->op == OP_CONV_DATA_GRAD)
        return false;
    // oneDNN's fast convolutions cannot add after an activation.
    return node->op != OP_CONV || node->activation == ACTIVATION_NONE ||
           node->in[IN_ADDEND] == NO_TENSOR;
}

const Backend cpu_backend = {
    .open = cpu_open,
    .close = cpu_close,
    .accepts = cpu_accepts,
    .weights_new = cpu_weights_new,
    .weights_free = cpu_weights_free,
    .write = cpu_write,
    .read = cpu_read,
    .update = cpu_update,
    .read_record = cpu_read_record,
    .write_record = cpu_write_record,
    .compile = compile_with_room,
    .replica = cpu_replica,
    .plan_free = cpu_plan_free,
    .stage = cpu_stage,
    .run = cpu_run,
    .fetch = cpu_fetch,
    .profile = cpu_profile,
};

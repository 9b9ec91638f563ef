#include "cuda/engines.h"

#include <dlfcn.h>

// Planning for a described card came with cuDNN 9.8.
#if CUDNN_VERSION >= 90800
#define DESCRIPTION(attribute, card) LINK(attribute##_DEVICEPROP, (card)->description)
#else
#define DESCRIPTION(attribute, card)                                                               \
    {                                                                                              \
        0                                                                                          \
    }
#endif
#define PLAN_FOR(card)                                                                             \
    ARRAY(EXECUTION_PLAN_HANDLE, HANDLE, (card)->handle != NULL, &(card)->handle),                 \
        DESCRIPTION(EXECUTION_PLAN, card)

enum { MAX_NOTES = 32 };
#define MAX_WORKSPACE_BYTES (512 << 20)

static bool spoils_results(cudnnBackendNumericalNote_t note, TensorType type)
{
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           note == CUDNN_NUMERICAL_NOTE_FFT || note == CUDNN_NUMERICAL_NOTE_WINOGRAD ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && type == TYPE_F32); // that would be TF32
}

// cuDNN loads NVRTC for an engine that it may have to compile, and unloads it with the last such
// offer. Doing that for each convolution would take most of the time that planning does.
static void keep_compiler_loaded(void)
{
    g_autofree char *name = g_strdup_printf("libnvrtc.so.%d", CUDART_VERSION / 1000);
    dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static void consider(GArray *offers, Offer offer, TensorType type)
{
    Descriptors *set = offer.graph;
    Descriptor engine = descriptor_blank(set, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    descriptor_read(set, offer.configuration, CUDNN_ATTR_ENGINECFG_ENGINE,
                    CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine);
    int64_t number = 0;
    descriptor_read(set, engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &number);
    offer.number = (int)number;
    cudnnBackendNumericalNote_t numerics[MAX_NOTES];
    int64_t count = descriptor_read(set, engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                    CUDNN_TYPE_NUMERICAL_NOTE, MAX_NOTES, numerics);
    for (int i = 0; i < count; i++)
        if (spoils_results(numerics[i], type))
            return;
    cudnnBackendBehaviorNote_t behaviours[MAX_NOTES];
    count = descriptor_read(set, engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                            MAX_NOTES, behaviours);
    for (int i = 0; i < count; i++)
        offer.compiles |= behaviours[i] == CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
    if (offer.compiles)
        keep_compiler_loaded();
    descriptors_ref(set);
    g_array_append_val(offers, offer);
}

static bool ask(const Card *card, const Convolution *conv, Way way, cudnnBackendHeurMode_t mode,
                GArray *offers, Error *error)
{
    g_autoptr(Descriptors) set = descriptors_new();
    Descriptor graph = convolution_graph(set, card->handle, conv, way);
    Descriptor heuristic = DESCRIBE(set, ENGINEHEUR, LINK(ENGINEHEUR_OPERATION_GRAPH, graph),
                                    VALUE(ENGINEHEUR_MODE, HEUR_MODE, cudnnBackendHeurMode_t, mode),
                                    DESCRIPTION(ENGINEHEUR, card));
    int64_t count = descriptor_read(set, heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                    CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, NULL);
    g_autofree Descriptor *configurations = g_new(Descriptor, count);
    for (int i = 0; i < count; i++)
        configurations[i] = descriptor_blank(set, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    // The first count is only a bound.
    const int64_t found =
        count ? descriptor_read(set, heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                CUDNN_TYPE_BACKEND_DESCRIPTOR, count, configurations)
              : 0;
    for (int i = 0; i < MIN(found, count); i++)
        consider(offers,
                 (Offer){.graph = set,
                         .configuration = configurations[i],
                         .way = way,
                         .is_fallback = mode == CUDNN_HEUR_MODE_FALLBACK},
                 conv->type);
    return CUDNN_STATUS_CATEGORY(set->status) == CUDNN_STATUS_NOT_SUPPORTED ||
           descriptors_ok(set, error);
}

static void clear_offer(void *offer)
{
    descriptors_unref(((Offer *)offer)->graph);
}

GArray *engine_offers(const Card *card, const Convolution *conv, Way way, Error *error)
{
    g_autoptr(GArray) offers = g_array_new(FALSE, FALSE, sizeof(Offer));
    g_array_set_clear_func(offers, clear_offer);
    if (!ask(card, conv, way, CUDNN_HEUR_MODE_A, offers, error) ||
        (way == WAY_BARE && !ask(card, conv, way, CUDNN_HEUR_MODE_FALLBACK, offers, error)))
        return NULL;
    return g_steal_pointer(&offers);
}

// Takes over `own`, which holds the plan.
static Engine *engine_new(Descriptors *own, Descriptor plan, Way way, Error *error)
{
    int64_t bytes = 0;
    descriptor_read(own, plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1,
                    &bytes);
    g_autoptr(Engine) engine = g_new(Engine, 1);
    *engine = (Engine){.own = own, .plan = plan, .way = way, .workspace_bytes = bytes};
    if (!descriptors_ok(own, error))
        return NULL;
    if (bytes <= MAX_WORKSPACE_BYTES)
        return g_steal_pointer(&engine);
    error_set(error, ERROR_MEMORY, "the engine wants %d MB of workspace", (int)(bytes >> 20));
    return NULL;
}

Engine *engine_build(const Card *card, const Offer *offer, Error *error)
{
    Descriptors *own = descriptors_new();
    Descriptor plan =
        DESCRIBE(own, EXECUTION_PLAN, LINK(EXECUTION_PLAN_ENGINE_CONFIG, offer->configuration),
                 PLAN_FOR(card));
    Engine *engine = engine_new(own, plan, offer->way, error);
    if (engine)
        engine->graph = descriptors_ref(offer->graph);
    return engine;
}

void engine_free(Engine *engine)
{
    if (!engine)
        return;
    descriptors_unref(engine->own);
    descriptors_unref(engine->graph);
    g_free(engine);
}

// A saved engine is a digit for its way, then cuDNN's JSON.
GBytes *engine_save(const Engine *engine, Error *error)
{
    g_autoptr(Descriptors) calls = descriptors_new();
    const int64_t size =
        descriptor_read(calls, engine->plan, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION,
                        CUDNN_TYPE_CHAR, 0, NULL);
    g_autofree char *saved = g_malloc0(1 + size);
    saved[0] = (char)('0' + engine->way);
    descriptor_read(calls, engine->plan, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION,
                    CUDNN_TYPE_CHAR, size, saved + 1);
    return descriptors_ok(calls, error) ? g_bytes_new(saved, 1 + size) : NULL;
}

Engine *engine_load(const Card *card, GBytes *saved, Error *error)
{
    gsize size;
    const char *bytes = g_bytes_get_data(saved, &size);
    if (size < 2 || bytes[0] < '0' || bytes[0] >= '0' + WAYS) {
        error_set(error, ERROR_FAILURE, "not a saved engine");
        return NULL;
    }
    Descriptors *own = descriptors_new();
    Descriptor plan =
        DESCRIBE(own, EXECUTION_PLAN,
                 ARRAY(EXECUTION_PLAN_JSON_REPRESENTATION, CHAR, (int64_t)size - 1, bytes + 1),
                 PLAN_FOR(card));
    return engine_new(own, plan, (Way)(bytes[0] - '0'), error);
}

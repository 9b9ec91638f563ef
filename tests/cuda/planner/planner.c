// Has the real cuDNN plan every convolution of the networks, and of the small cases, for a card
// that is only described, with the back end's own code. Usage: planner CARD.json bf16|fp16|fp32
#include "cuda/engines.h"
#include "cuda/libraries.h"
#include "model/check/trial.h"
#include "model/nets/agyolo.h"
#include "tests/engine/fusions.h"

#include <stdio.h>

typedef struct {
    Card card;
    GHashTable *seen;
    GHashTable *compiled_kinds;
    int planned, with_epilogue, fused_built, compiled;
} Tally;

// The engine must also come back from its saved form and take its operands.
static bool is_usable(const Card *card, const Convolution *conv, const Offer *offer, Error *error)
{
    g_autoptr(Engine) engine = engine_build(card, offer, error);
    g_autoptr(GBytes) saved = engine ? engine_save(engine, error) : NULL;
    g_autoptr(Engine) loaded = saved ? engine_load(card, saved, error) : NULL;
    static _Alignas(ARENA_ALIGNMENT) char memory[ARENA_ALIGNMENT];
    void *const slots[SLOTS] = {memory, memory, memory, memory, memory, memory};
    g_autoptr(Descriptors) packs = descriptors_new();
    convolution_pack(packs, conv, offer->way, slots, memory);
    return loaded && descriptors_ok(packs, error) &&
           loaded->workspace_bytes == engine->workspace_bytes;
}

// Compiling takes most of a second, so one convolution stands for each kind of epilogue.
static bool is_new_kind(Tally *tally, const Convolution *conv)
{
    const int kind = 1 + conv->activation * 2 + conv->drop;
    const bool of_a_network = convolution_elements(conv, convolution_result(conv)) > 1 << 20;
    return of_a_network && g_hash_table_add(tally->compiled_kinds, GINT_TO_POINTER(kind));
}

// An engine that has to be compiled counts as offered, even where it was built.
typedef enum { NONE, OFFERED, BUILT, BROKEN } Reach;

static Reach try_way(Tally *tally, const Convolution *conv, Way way, Error *error)
{
    error_set(error, ERROR_FAILURE, "no engine is offered");
    g_autoptr(GArray) offers = engine_offers(&tally->card, conv, way, error);
    const Offer *to_compile = NULL;
    for (guint i = 0; offers && i < offers->len; i++) {
        const Offer *offer = &g_array_index(offers, Offer, i);
        if (offer->compiles)
            to_compile = to_compile ? to_compile : offer;
        else if ((!offer->is_fallback || conv->type == TYPE_F32) &&
                 is_usable(&tally->card, conv, offer, error))
            return BUILT;
    }
    if (!to_compile)
        return NONE;
    if (!is_new_kind(tally, conv))
        return OFFERED;
    tally->compiled++;
    return is_usable(&tally->card, conv, to_compile, error) ? OFFERED : BROKEN;
}

static bool plan_convolution(Tally *tally, const Convolution *conv, Error *error)
{
    if (!g_hash_table_add(tally->seen, convolution_name(conv)))
        return true;
    Reach best = try_way(tally, conv, WAY_BARE, error) == BUILT ? NONE : BROKEN;
    for (Way way = WAY_BARE + 1; way < WAYS && best < BUILT; way++) {
        const Reach reach = convolution_suits(conv, way) ? try_way(tally, conv, way, error) : NONE;
        best = MAX(best, reach);
    }
    if (best == BROKEN) {
        g_autofree char *name = convolution_name(conv);
        error_prefix(error, name);
        return false;
    }
    tally->planned++;
    tally->with_epilogue += convolution_has_epilogue(conv);
    tally->fused_built += best == BUILT;
    return true;
}

static bool plan_graph(Tally *tally, const Graph *graph, Error *error)
{
    for (int n = 0; n < graph_node_count(graph); n++) {
        if (!is_convolution(graph_node(graph, n)->op))
            continue;
        const Convolution conv = convolution_of(graph, graph_node(graph, n));
        if (!plan_convolution(tally, &conv, error))
            return false;
    }
    return true;
}

// A card must pass some of these before it is used at all.
static bool plan_cases(Tally *tally, TensorType type, Error *error)
{
    for (int i = 0; i < check_case_count; i++) {
        g_autoptr(Trial) trial = trial_new(&check_cases[i], type, fuse_all);
        if (!plan_graph(tally, trial->graph, error))
            return false;
    }
    return true;
}

static bool plan_network(Tally *tally, const Architecture *architecture, NetworkShape shape,
                         TensorType type, Error *error)
{
    const NetworkSpec spec = {architecture, {.classes = 2}};
    g_autoptr(Graph) graph = agyolo(&spec, shape, type).graph;
    if (!graph->training)
        graph_fold_norms(graph, NULL);
    graph_prepare(graph, fuse_all);
    return plan_graph(tally, graph, error);
}

static bool plan_networks(Tally *tally, TensorType type, Error *error)
{
    const NetworkShape shapes[] = {{16, 640, 640, .truth_rows = 100},
                                   {1, 384, 640, .truth_rows = 0}};
    Architecture baseline = *architecture_named("s");
    architecture_use_darknet(&baseline);
    const Architecture *networks[] = {architecture_named("s"), architecture_named("n"), &baseline};
    for (size_t n = 0; n < G_N_ELEMENTS(networks); n++)
        for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
            if (!plan_network(tally, networks[n], shapes[i], type, error))
                return false;
    // What the defaults ask of n: training in the smallest and largest batch, and detection.
    const NetworkShape usual[] = {{8, 320, 320, .truth_rows = 100},
                                  {64, 320, 320, .truth_rows = 100},
                                  {16, 640, 640, .truth_rows = 0},
                                  {16, 256, 320, .truth_rows = 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (!plan_network(tally, architecture_named("n"), usual[i], type, error))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    g_autofree char *json = NULL;
    gsize length;
    if (argc != 3 || !g_file_get_contents(argv[1], &json, &length, NULL))
        return 2;
    TensorType type = TYPE_F32;
    while (type < TYPE_F16 && strcmp(argv[2], type_name(type)) != 0)
        type++;
    Error error;
    if (!cudnn_libraries_load(&error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    g_autoptr(Descriptors) set = descriptors_new();
    g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Tally tally = {.seen = seen, .compiled_kinds = kinds};
#if CUDNN_VERSION < 90800
    fputs("this cuDNN is too old to plan for a card that is only described\n", stderr);
    return 1;
#else
    tally.card.description =
        DESCRIBE(set, DEVICEPROP, ARRAY(DEVICEPROP_JSON_REPRESENTATION, CHAR, length + 1, json));
#endif
    if (!descriptors_ok(set, &error) || !plan_networks(&tally, type, &error) ||
        !plan_cases(&tally, type, &error) || !plan_cases(&tally, TYPE_F32, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("{\"planned\": %d, \"with_epilogue\": %d, \"fused_built\": %d, \"compiled\": %d}\n",
           tally.planned, tally.with_epilogue, tally.fused_built, tally.compiled);
    return 0;
}

#include "cuda/tuning.h"

#include "cuda/engine_cache.h"
#include "cuda/engine_trial.h"

enum { MAX_TIMED = 8 }; // engines of each way

// Compiling an engine takes seconds. Below this, a pass over the result costs microseconds.
enum { ELEMENTS_WORTH_COMPILING = 2 << 20 };

typedef struct {
    EngineTrial trial;
    const char *name; // of the convolution
    bool timed;
    Engine *best;
    double best_seconds;
    GBytes *saved;        // the best one's saved form, if that passed too
    bool short_of_memory; // an engine that might have won could not be tried
    bool card_lost;
} Tuning;

// Later commands run what they load without a trial, so the saved form must pass one now.
static GBytes *checked_saved_form(Tuning *tuning, const Engine *engine)
{
    Error error;
    g_autoptr(GBytes) saved = engine_save(engine, &error);
    g_autoptr(Engine) loaded =
        saved ? engine_load(&tuning->trial.device->card, saved, &error) : NULL;
    EngineScore score;
    if (loaded && engine_trial_run(&tuning->trial, loaded, false, &score, &error))
        return g_steal_pointer(&saved);
    g_debug("%s: the saved engine is rejected: %s", tuning->name, error.message);
    return NULL;
}

static void set_best(Tuning *tuning, Engine *engine, double seconds)
{
    engine_free(tuning->best);
    g_bytes_unref(tuning->saved);
    tuning->best = engine;
    tuning->best_seconds = seconds;
    tuning->saved = engine ? checked_saved_form(tuning, engine) : NULL;
}

static bool compete(Tuning *tuning, const Offer *offer, Error *error)
{
    g_autoptr(Engine) engine = engine_build(&tuning->trial.device->card, offer, error);
    if (!engine)
        return false;
    EngineScore score;
    const bool passed = engine_trial_run(&tuning->trial, engine, tuning->timed, &score, error);
    tuning->short_of_memory |= !passed && error->kind == ERROR_MEMORY;
    if (score.overrules) {
        g_debug("%s: the engines so far are rejected: they differ from a plain kernel",
                tuning->name);
        set_best(tuning, NULL, 0);
    }
    // Of two that are equal or not timed, the later is the more fused.
    if (passed && (!tuning->best || score.seconds <= tuning->best_seconds))
        set_best(tuning, g_steal_pointer(&engine), score.seconds);
    return passed;
}

static bool compete_marked(Tuning *tuning, const Offer *offer, const char *name, Error *error)
{
    const CudaDevice *device = tuning->trial.device;
    FaultMark mark;
    if (!fault_mark_begin(&mark, device, name))
        return fail(error, "the engine faulted before; delete %s to try it again",
                    device->base.cache_folder);
    const bool passed = compete(tuning, offer, error);
    tuning->card_lost = !cuda_ok(cudaStreamSynchronize(device->work), "trying an engine", error);
    fault_mark_end(&mark, !tuning->card_lost);
    if (!tuning->card_lost)
        return passed;
    const Error cause = *error;
    return fail(error, "%s; run the command again, and that engine is left out", cause.message);
}

static bool enter(Tuning *tuning, const Offer *offer, Error *error)
{
    static const char *const ways[WAYS] = {"bare", "onto", "fused"};
    g_autofree char *name =
        g_strdup_printf("%s.%s-%d", tuning->name, ways[offer->way], offer->number);
    const bool passed = compete_marked(tuning, offer, name, error);
    if (!passed)
        g_debug("%s is rejected: %s", name, error->message);
    return passed;
}

static int by_readiness(const void *a, const void *b)
{
    const Offer *first = a, *second = b;
    if (first->is_fallback != second->is_fallback)
        return first->is_fallback - second->is_fallback;
    return first->compiles - second->compiles;
}

// Returns how many engines passed. With none, `error` says why the first one did not.
static int try_way(Tuning *tuning, Way way, Error *error)
{
    const Convolution *conv = tuning->trial.conv;
    g_autoptr(GArray) offers = engine_offers(&tuning->trial.device->card, conv, way, error);
    bool may_compile = tuning->timed && convolution_elements(conv, convolution_result(conv)) >=
                                            ELEMENTS_WORTH_COMPILING;
    if (offers && !may_compile)
        g_array_sort(offers, by_readiness); // which keeps cuDNN's order among equals
    const int wanted = tuning->timed ? MAX_TIMED : 1;
    int passed = 0;
    for (guint i = 0; offers && i < offers->len && passed < wanted && !tuning->card_lost; i++) {
        const Offer *offer = &g_array_index(offers, Offer, i);
        if (tuning->best && (offer->is_fallback || (offer->compiles && !may_compile)))
            continue;
        may_compile &= !offer->compiles; // one is enough
        Error reason;
        if (enter(tuning, offer, &reason))
            passed++;
        else if (i == 0 || tuning->card_lost)
            *error = reason;
    }
    return passed;
}

static void hold(Tuning *tuning, Error *error)
{
    error_set(error, ERROR_FAILURE, "cuDNN offers no engine");
    if (!try_way(tuning, WAY_BARE, error) || tuning->trial.device->off[FEATURE_FUSION])
        return;
    for (Way way = WAY_BARE + 1; way < WAYS && !tuning->card_lost; way++) {
        if (!convolution_suits(tuning->trial.conv, way))
            continue;
        if (try_way(tuning, way, error) && !tuning->timed)
            return;
    }
}

// In the device's table and in the cache folder. For g_free.
static char *choice_name(const Convolution *conv, bool timed)
{
    g_autofree char *name = convolution_name(conv);
    return g_strconcat(name, timed ? ".fastest" : ".first", NULL);
}

const Engine *remembered_engine(CudaDevice *device, const Convolution *conv, bool timed)
{
    g_autofree char *name = choice_name(conv, timed);
    Engine *engine = g_hash_table_lookup(device->engines, name);
    if (!engine && (engine = engine_cache_load(device, name)))
        g_hash_table_insert(device->engines, g_steal_pointer(&name), engine);
    return engine;
}

const Engine *choose_engine(CudaDevice *device, const Convolution *conv, bool timed, Error *error)
{
    g_autofree char *name = convolution_name(conv);
    Tuning tuning = {.name = name, .timed = timed};
    if (engine_trial_open(&tuning.trial, device, conv, error))
        hold(&tuning, error);
    engine_trial_clear(&tuning.trial);
    g_autoptr(GBytes) saved = tuning.saved;
    if (!tuning.best || tuning.card_lost) {
        engine_free(tuning.best);
        error_prefix(error, name);
        return NULL;
    }
    char *choice = choice_name(conv, timed);
    if (saved && !tuning.short_of_memory)
        engine_cache_store(device, choice, saved);
    g_hash_table_insert(device->engines, choice, tuning.best);
    return tuning.best;
}

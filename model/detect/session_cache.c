#include "model/detect/session_cache.h"

#include <omp.h>

// Enough to fill a card and to hide the cost of its launches. Larger views go in smaller batches.
enum { ACCELERATOR_BATCH = 16, ACCELERATOR_PIXELS = ACCELERATOR_BATCH * 640 * 640 };

void session_cache_empty(SessionCache *cache)
{
    streams_clear(&cache->streams);
    for (int i = 0; i < CACHED_SESSIONS; i++)
        session_close(&cache->sessions[i]);
}

// On a CPU, a core for each view beats all cores on one, which wait for each other after every
// node. A GPU gets only two batch sizes, since it has to try its engines anew for each.
static bool open_session(const SessionCache *cache, Session *session, View view, bool many,
                         Error *error)
{
    const Device *device = cache->weights->device;
    const int fitting = CLAMP(ACCELERATOR_PIXELS / view.width / view.height, 1, ACCELERATOR_BATCH);
    const int batch = many && device->is_accelerator ? fitting : 1;
    const NetworkShape shape = {batch, view.height, view.width, 0};
    const Network net =
        network_prepare(agyolo(cache->spec, shape, device->activation_type), device);
    if (cache->ranges)
        graph_quantise(net.graph, cache->ranges, device->int8_weight_bits);
    net.graph->one_thread = many && device->backend->replica &&
                            streams_fitting(device, net.graph) == omp_get_max_threads();
    return session_start(session, cache->weights, net, error);
}

static const Session *session_for(SessionCache *cache, View view, int count, Error *error)
{
    const int cores = omp_get_max_threads();
    const bool many =
        cache->weights->device->is_accelerator ? count > 1 : cores > 1 && count >= cores;
    int slot = 0;
    while (slot < CACHED_SESSIONS &&
           !session_takes(&cache->sessions[slot], view.width, view.height))
        slot++;
    if (slot == CACHED_SESSIONS)
        slot = cache->opened++ % CACHED_SESSIONS;
    else if (cache->met_many[slot] || !many)
        return &cache->sessions[slot];
    Session *session = &cache->sessions[slot];
    cache->met_many[slot] = many;
    streams_clear(&cache->streams);
    session_close(session);
    if (open_session(cache, session, view, many, error))
        return session;
    if (error->kind != ERROR_MEMORY)
        return NULL;
    session_cache_empty(cache);
    return open_session(cache, session, view, false, error) ? session : NULL;
}

const Session *session_cache_get(SessionCache *cache, View view, int count, Error *error)
{
    const double start = seconds_now();
    const Session *session = session_for(cache, view, count, error);
    const bool ok = session && (!session->net.graph->one_thread ||
                                streams_use(&cache->streams, session->plan, error));
    cache->setup_seconds += seconds_now() - start;
    return ok ? session : NULL;
}

// The network compiled for each shape of view met, the oldest giving way.
#pragma once

#include "model/detect/streams.h"
#include "model/detect/views.h"
#include "model/graph/quantise.h"
#include "model/session.h"

enum { CACHED_SESSIONS = 16 };

// The caller sets the first three, which it owns, and leaves the rest zeros.
typedef struct {
    Weights *weights;
    const NetworkSpec *spec;
    ChannelRange *ranges; // NULL for floats
    Session sessions[CACHED_SESSIONS];
    bool met_many[CACHED_SESSIONS]; // whether each was opened for views that came together
    int opened;
    double setup_seconds; // spent on compiling
    Streams streams;      // of the session with `one_thread` that was last asked for
} SessionCache;

// A session for `count` views of this size, good until the next call. If its graph has
// `one_thread`, it runs on the cache's `streams`. Short of memory, it takes one view at a time.
const Session *session_cache_get(SessionCache *cache, View view, int count, Error *error);

// Closes all. The cache can still be used.
void session_cache_empty(SessionCache *cache);

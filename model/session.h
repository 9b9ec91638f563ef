// A network made ready to run on a device.
#pragma once

#include "model/backend.h"
#include "model/graph/quantise.h"
#include "model/nets/agyolo.h"

typedef struct {
    Network net;
    Plan *plan;
} Session;

// For detection the weights must hold folded values. The session borrows them.
bool session_open(Session *session, Weights *weights, const NetworkSpec *spec, NetworkShape shape,
                  Error *error);
// The same, for a network that the caller has built and marked. It takes the graph.
bool session_compile(Session *session, Weights *weights, Network net, Error *error);
// Its two halves, for a caller with passes of its own to run between them.
Network network_prepare(Network net, const Device *device);
bool session_start(Session *session, Weights *weights, Network prepared, Error *error);
// Whether it is open, for pictures of this size.
bool session_takes(const Session *session, int width, int height);
// Does nothing to a zeroed or closed session.
void session_close(Session *session);

// The decoded predictions of the latest run of a plan of `net`. Only the first `counts[photo]` rows
// of each photo are given, and they include all with a score that is not below `lowest`.
const float *session_candidates(const Network *net, Plan *plan, float lowest, int *counts,
                                Error *error);

// Weights for detection: a folded copy of `values` on the device.
Weights *detection_weights_new(Device *device, const NetworkSpec *spec, const float *values,
                               Error *error);
// Replaces their values.
bool detection_weights_set(Weights *weights, const NetworkSpec *spec, const float *values,
                           Error *error);
// Replaces them with the moving average of weights in training on the same device, whose back end
// has fold().
bool detection_weights_follow(Weights *weights, const NetworkSpec *spec, const Weights *trained,
                              Error *error);

// Takes NULL too.
void weights_free(Weights *weights);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Weights, weights_free)

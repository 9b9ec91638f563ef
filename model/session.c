#include "model/session.h"

bool session_open(Session *session, Weights *weights, const NetworkSpec *spec, NetworkShape shape,
                  Error *error)
{
    return session_compile(session, weights, agyolo(spec, shape, weights->device->activation_type),
                           error);
}

bool session_compile(Session *session, Weights *weights, Network net, Error *error)
{
    return session_start(session, weights, network_prepare(net, weights->device), error);
}

Network network_prepare(Network net, const Device *device)
{
    if (!net.graph->training)
        graph_fold_norms(net.graph, NULL);
    graph_prepare(net.graph, device->backend->accepts);
    return net;
}

bool session_start(Session *session, Weights *weights, Network prepared, Error *error)
{
    *session =
        (Session){prepared, weights->device->backend->compile(weights, prepared.graph, error)};
    if (!session->plan)
        session_close(session);
    return session->plan;
}

bool session_takes(const Session *session, int width, int height)
{
    const Tensor *input =
        session->plan ? graph_tensor(session->net.graph, session->net.photos) : NULL;
    return input && input->width == width && input->height == height;
}

void session_close(Session *session)
{
    if (session->plan)
        session->plan->weights->device->backend->plan_free(session->plan);
    graph_free(session->net.graph);
    *session = (Session){0};
}

Weights *detection_weights_new(Device *device, const NetworkSpec *spec, const float *values,
                               Error *error)
{
    g_autoptr(Graph) graph = agyolo_params(spec);
    g_autoptr(Weights) weights = device->backend->weights_new(device, &graph->layout, false, error);
    if (!weights || !detection_weights_set(weights, spec, values, error))
        return NULL;
    return g_steal_pointer(&weights);
}

bool detection_weights_set(Weights *weights, const NetworkSpec *spec, const float *values,
                           Error *error)
{
    g_autoptr(Graph) graph = agyolo_params(spec);
    g_autofree float *folded = g_memdup2(values, layout_floats(&graph->layout) * sizeof(float));
    graph_fold_norms(graph, folded);
    return weights->device->backend->write(weights, BUFFER_VALUES, folded, error);
}

bool detection_weights_follow(Weights *weights, const NetworkSpec *spec, const Weights *trained,
                              Error *error)
{
    g_autoptr(Graph) graph = agyolo_params(spec);
    g_autoptr(GArray) steps = graph_remove_norms(graph);
    return weights->device->backend->fold(weights, trained, &g_array_index(steps, FoldStep, 0),
                                          (int)steps->len, error);
}

const float *session_candidates(const Network *net, Plan *plan, float lowest, int *counts,
                                Error *error)
{
    const Backend *backend = plan->weights->device->backend;
    if (backend->fetch_candidates)
        return backend->fetch_candidates(plan, net->decoded, lowest, counts, error);
    const Tensor *decoded = graph_tensor(net->graph, net->decoded);
    for (int photo = 0; photo < decoded->batch; photo++)
        counts[photo] = decoded->width;
    return backend->fetch(plan, net->decoded, error);
}

void weights_free(Weights *weights)
{
    if (weights)
        weights->device->backend->weights_free(weights);
}

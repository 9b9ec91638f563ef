#include "model/detect/ranges.h"

#include "base/progress.h"
#include "model/detect/views.h"

enum { MOST_VIEWS = 64 };

typedef struct {
    Weights *weights;
    const NetworkSpec *spec;
    Session session;
    ChannelRange *ranges;
    double deadline;
} Survey;

static bool open_for(Survey *survey, View view, Error *error)
{
    if (survey->session.plan && session_takes(&survey->session, view.width, view.height))
        return true;
    session_close(&survey->session);
    const Device *device = survey->weights->device;
    const NetworkShape shape = {1, view.height, view.width, 0};
    const Network net =
        network_prepare(agyolo(survey->spec, shape, device->activation_type), device);
    graph_watch_ranges(net.graph);
    return session_start(&survey->session, survey->weights, net, error);
}

static bool measure_view(Survey *survey, const Image *image, View view, Error *error)
{
    if (seconds_now() > survey->deadline)
        return fail(error, "no time is left to calibrate int8");
    if (!open_for(survey, view, error))
        return false;
    const Backend *backend = survey->weights->device->backend;
    Plan *plan = survey->session.plan;
    const Graph *graph = plan->graph;
    uint8_t *pixels = backend->stage(plan, survey->session.net.photos, error);
    if (!pixels)
        return false;
    view_copy(image, view, pixels);
    if (!backend->run(plan, error))
        return false;
    for (int n = 0; n < graph_node_count(graph); n++) {
        const Node *node = graph_node(graph, n);
        if (node->op != OP_RANGE)
            continue;
        const float *seen = backend->fetch(plan, node->out[0], error);
        if (!seen)
            return false;
        if (!all_finite(seen, tensor_elements(graph_tensor(graph, node->out[0]))))
            return fail(error, "the network's numbers overflow; its weights are unsound, so train "
                               "it again");
        ranges_widen(survey->ranges, graph, node, seen);
    }
    return true;
}

ChannelRange *ranges_measure(Weights *weights, const NetworkSpec *spec, PhotoScale scale,
                             PhotoSource source, double deadline, Error *error)
{
    g_autoptr(Graph) params = agyolo_params(spec);
    g_autofree ChannelRange *ranges = g_new0(ChannelRange, graph_range_count(params));
    Survey survey = {weights, spec, .ranges = ranges, .deadline = deadline};
    const int count = source.count;
    const int64_t photos = MIN(count, MOST_VIEWS);
    bool ok = true, any_read = false;
    for (int turn = 0; ok && turn < photos; turn++) {
        g_auto(Image) image = {0};
        const int64_t end = (turn + 1L) * count / photos;
        for (int64_t i = (int64_t)turn * count / photos; i < end && !image.pixels; i++)
            source.load(source.context, (int)i, scale.size, &image, &(PhotoInfo){0}, error);
        any_read |= image.pixels != NULL;
        const int all = image.pixels ? view_count(&image, scale.tile) : 0;
        const int views = (int)MIN(all, MOST_VIEWS / photos);
        for (int i = 0; ok && i < views; i++)
            ok = measure_view(&survey, &image,
                              view_at(&image, scale.tile, (turn + i * all / views) % all), error);
    }
    session_close(&survey.session);
    if (!any_read)
        error_prefix(error, "no photo to calibrate int8 on could be read");
    return ok && any_read ? g_steal_pointer(&ranges) : NULL;
}

#include "model/detect/heatmap.h"

#include "image/decode.h"
#include "model/contents.h"
#include "model/detect/views.h"
#include "model/graph/elements.h"
#include "model/session.h"

#include <string.h>

struct Explainer {
    const Model *model;
    const Backend *backend;
    Weights *weights;
    Session session; // for the last size of view; its levels' gradients are inputs
};

Explainer *explainer_new(Device *device, const Model *model, Error *error)
{
    Weights *weights = detection_weights_new(device, &model->spec, model->values, error);
    if (!weights)
        return NULL;
    Explainer *explainer = g_new(Explainer, 1);
    *explainer = (Explainer){model, device->backend, .weights = weights};
    return explainer;
}

void explainer_free(Explainer *explainer)
{
    if (!explainer)
        return;
    session_close(&explainer->session);
    weights_free(explainer->weights);
    g_free(explainer);
}

static bool open_session(Explainer *explainer, View view, Error *error)
{
    Session *session = &explainer->session;
    if (session_takes(session, view.width, view.height))
        return true;
    session_close(session);
    const Network net =
        agyolo(&explainer->model->spec, (NetworkShape){1, view.height, view.width, 0},
               explainer->weights->device->activation_type);
    for (int level = 0; level < HEAD_LEVELS; level++) {
        const int seed = graph_add_like(net.graph, net.levels[level]);
        graph_tensor(net.graph, seed)->role = ROLE_INPUT;
        graph_tensor(net.graph, net.levels[level])->gradient = seed;
        graph_tensor(net.graph, net.necks[level])->role = ROLE_OUTPUT;
        graph_tensor(net.graph, net.necks[level])->wants_gradient = true;
    }
    return session_compile(session, explainer->weights, net, error);
}

static bool is_detection(const float *decoded, int classes, double threshold)
{
    for (int c = 0; c < classes; c++)
        if (decoded[DECODED_SCORES + c] >= MAX(threshold, SCORE_FLOOR))
            return true;
    return false;
}

// Runs the view, asking for the gradient of the detections in `decoded`; of none if it is NULL.
static bool run(const Explainer *explainer, const Image *image, View view, const float *decoded,
                double threshold, Error *error)
{
    const Network *net = &explainer->session.net;
    Plan *plan = explainer->session.plan;
    const int classes = net->graph->head.classes;
    const int boxes = head_cell_boxes(net->graph->head.anchor_free);
    uint8_t *pixels = explainer->backend->stage(plan, net->photos, error);
    if (!pixels)
        return false;
    view_copy(image, view, pixels);
    for (int level = 0; level < HEAD_LEVELS; level++) {
        const Tensor *shape = graph_tensor(net->graph, net->levels[level]);
        void *seed = explainer->backend->stage(plan, shape->gradient, error);
        if (!seed)
            return false;
        memset(seed, 0, tensor_bytes(shape));
        for (size_t i = 0; decoded && i < tensor_pixels(shape) * boxes; i++) {
            const size_t fields = i / boxes * shape->padded + i % boxes * head_fields(classes);
            if (is_detection(decoded, classes, threshold))
                element_set(shape->type, seed, fields + FIELD_OBJECT, 1);
            decoded += DECODED_SCORES + classes;
        }
    }
    return explainer->backend->run(plan, error);
}

// One level's map, a float for each of its cells, for g_free.
static float *level_map(const Explainer *explainer, int level, Error *error)
{
    const Session *session = &explainer->session;
    const Tensor *shape = graph_tensor(session->net.graph, session->net.necks[level]);
    const void *values = explainer->backend->fetch(session->plan, session->net.necks[level], error);
    const void *gradient =
        values ? explainer->backend->fetch(session->plan, shape->gradient, error) : NULL;
    if (!gradient)
        return NULL;
    const size_t cells = tensor_pixels(shape);
    g_autofree double *weights = g_new0(double, shape->padded);
    for (size_t i = 0; i < tensor_elements(shape); i++)
        weights[i % shape->padded] += element_get(shape->type, gradient, i) / (double)cells;
    float *map = g_new0(float, cells);
    for (size_t i = 0; i < tensor_elements(shape); i++)
        map[i / shape->padded] +=
            (float)(weights[i % shape->padded] * element_get(shape->type, values, i));
    return map;
}

static bool add_view(Explainer *explainer, const Image *image, View view, double threshold,
                     Heatmap *heatmap, Error *error)
{
    const Session *session = &explainer->session;
    if (!open_session(explainer, view, error) || !run(explainer, image, view, NULL, 0, error))
        return false;
    const float *decoded = explainer->backend->fetch(session->plan, session->net.decoded, error);
    if (!decoded || !run(explainer, image, view, decoded, threshold, error))
        return false;
    for (int level = 0; level < HEAD_LEVELS; level++) {
        g_autofree float *map = level_map(explainer, level, error);
        if (!map)
            return false;
        const int stride = head_stride(level);
        for (int i = 0; i < heatmap->width * heatmap->height; i++) {
            const int column = i % heatmap->width, row = i / heatmap->width;
            const double x = (column + 0.5) * image->width / heatmap->width;
            const double y = (row + 0.5) * image->height / heatmap->height;
            if (!view_owns(view, x, y))
                continue;
            const int across = (int)(x - view.left) / stride, down = (int)(y - view.top) / stride;
            heatmap->values[i] += larger(0, map[down * (view.width / stride) + across]);
        }
    }
    return true;
}

bool explainer_heatmap(Explainer *explainer, const char *path, DetectOptions pass, Heatmap *heatmap,
                       Error *error)
{
    const PhotoScale scale = photo_scale_or(pass.size, pass.tile, explainer->model->scale);
    g_auto(Image) image = {0};
    PhotoInfo info;
    if (!photo_load(path, scale.size, &image, &info, error))
        return false;
    const int cell = head_stride(0);
    *heatmap = (Heatmap){(image.width + cell - 1) / cell, (image.height + cell - 1) / cell, NULL};
    const int count = heatmap->width * heatmap->height;
    heatmap->values = g_new0(float, count);
    for (int i = 0; i < view_count(&image, scale.tile); i++) {
        if (!add_view(explainer, &image, view_at(&image, scale.tile, i), pass.threshold, heatmap,
                      error)) {
            g_clear_pointer(&heatmap->values, g_free);
            return false;
        }
    }
    float peak = 0;
    for (int i = 0; i < count; i++)
        peak = larger(peak, heatmap->values[i]);
    for (int i = 0; i < count && peak > 0; i++)
        heatmap->values[i] /= peak;
    return true;
}

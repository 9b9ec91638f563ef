#include "model/detect/inference.h"

#include "model/detect/seams.h"

// One view of one photo.
typedef struct {
    ScaledPhoto *photo;
    View view;
    GArray *candidates; // among the photo's `views`
} Input;

static Input input_new(ScaledPhoto *photo, View view)
{
    const double scale_x = (double)photo->result.width / photo->image.width;
    const double scale_y = (double)photo->result.height / photo->image.height;
    const Box window = box_transform((Box){0, 0, view.width, view.height}, scale_x, scale_y,
                                     view.left * scale_x, view.top * scale_y);
    return (Input){photo, view, view_candidates_add(photo->views, window)};
}

static double lowest_score(DetectOptions options)
{
    return options.purpose == DETECT_FOR_SCORING ? SCORE_FLOOR
                                                 : MAX(options.threshold, SCORE_FLOOR);
}

// False if the network has overflowed, which would otherwise pass for a photo with no fruit.
static bool collect(Input input, const float *decoded, int rows, const Tensor *shape,
                    DetectOptions options)
{
    const PhotoResult *result = &input.photo->result;
    const double scale_x = (double)result->width / input.photo->image.width;
    const double scale_y = (double)result->height / input.photo->image.height;
    const bool scoring = options.purpose == DETECT_FOR_SCORING;
    const double lowest = lowest_score(options);
    const int classes = shape->channels - DECODED_SCORES;
    bool sound = true;
    for (int i = 0; i < rows; i++, decoded += shape->padded) {
        const float *scores = decoded + DECODED_SCORES;
        int best = 0;
        for (int c = 1; c < classes; c++)
            best = scores[c] > scores[best] ? c : best;
        sound &= !isnan(scores[best]);
        if (!(scores[best] >= lowest))
            continue;
        Box box = {decoded[DECODED_XMIN], decoded[DECODED_YMIN], decoded[DECODED_XMAX],
                   decoded[DECODED_YMAX]};
        box = box_transform(box, 1, 1, input.view.left, input.view.top);
        const double x = (box.xmin + box.xmax) / 2, y = (box.ymin + box.ymax) / 2;
        box = box_clip(box_transform(box, scale_x, scale_y, 0, 0),
                       (Box){0, 0, result->width, result->height});
        if (!(view_answers_for(input.view, x, y) &&
              MIN(box_width(box), box_height(box)) > THINNEST_BOX))
            continue;
        for (int c = 0; c < classes; c++) {
            const Detection candidate = {box, c, scores[c]};
            if (scoring ? scores[c] >= lowest : c == best)
                g_array_append_val(input.candidates, candidate);
        }
    }
    return sound;
}

static int by_view_size(const void *a, const void *b)
{
    const View *first = &((const Input *)a)->view, *second = &((const Input *)b)->view;
    return first->width != second->width ? first->width - second->width
                                         : first->height - second->height;
}

// Inputs of one size, and the network for them.
typedef struct {
    const Network *net;
    const Input *inputs;
    int count, batch;
    DetectOptions options;
} Group;

static int batch_count(const Group *group)
{
    return (group->count + group->batch - 1) / group->batch;
}

static int inputs_in_batch(const Group *group, int index)
{
    return MIN(group->batch, group->count - index * group->batch);
}

static bool stage_batch(const Group *group, Plan *plan, int index, Error *error)
{
    const Input *inputs = group->inputs + index * group->batch;
    const Backend *backend = plan->weights->device->backend;
    uint8_t *pixels = backend->stage(plan, group->net->photos, error);
    const size_t view_bytes = image_bytes(inputs->view.width, inputs->view.height);
    for (int i = 0; pixels && i < inputs_in_batch(group, index); i++)
        view_copy(&inputs[i].photo->image, inputs[i].view, pixels + i * view_bytes);
    return pixels && (!backend->send || backend->send(plan, error));
}

static bool collect_batch(const Group *group, Plan *plan, int index, Error *error)
{
    const Input *inputs = group->inputs + index * group->batch;
    const Device *device = plan->weights->device;
    g_autofree int *rows = g_new(int, group->batch);
    const float *decoded =
        session_candidates(group->net, plan, (float)lowest_score(group->options), rows, error);
    const Tensor *shape = graph_tensor(plan->graph, group->net->decoded);
    for (int i = 0; decoded && i < inputs_in_batch(group, index); i++)
        if (!collect(inputs[i], decoded + (size_t)i * shape->width * shape->padded, rows[i], shape,
                     group->options) &&
            !group->options.allow_overflow)
            return fail(error, "the network's numbers overflow (%s); %s", device->description,
                        device->activation_type == TYPE_F16
                            ? "use --device cpu, or cit-detect's --precision fp32"
                            : "its weights are unsound, so train it again");
    return decoded;
}

static bool run_batch(void *group, Plan *plan, int index, Error *error)
{
    return stage_batch(group, plan, index, error) &&
           plan->weights->device->backend->run(plan, error) &&
           collect_batch(group, plan, index, error);
}

// Each batch is staged while the device works on the one before.
static bool run_in_turn(const Group *group, Plan *plan, Error *error)
{
    bool ok = stage_batch(group, plan, 0, error);
    for (int i = 0; ok && i < batch_count(group); i++)
        ok = plan->weights->device->backend->run(plan, error) &&
             (i + 1 == batch_count(group) || stage_batch(group, plan, i + 1, error)) &&
             collect_batch(group, plan, i, error);
    return ok;
}

static bool run_group(SessionCache *cache, const Input *inputs, int count, DetectOptions options,
                      Error *error)
{
    const Session *session = session_cache_get(cache, inputs->view, count, error);
    if (!session)
        return false;
    const int batch = graph_tensor(session->net.graph, session->net.photos)->batch;
    Group group = {&session->net, inputs, count, batch, options};
    return session->net.graph->one_thread
               ? streams_run(&cache->streams, run_batch, &group, count, error)
               : run_in_turn(&group, session->plan, error);
}

bool infer_photos(SessionCache *cache, ScaledPhoto *const *photos, int count, DetectOptions options,
                  Error *error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Input));
    for (int p = 0; p < count; p++) {
        ScaledPhoto *photo = photos[p];
        for (int i = 0; photo->result.ok && i < view_count(&photo->image, photo->tile); i++) {
            const Input input = input_new(photo, view_at(&photo->image, photo->tile, i));
            g_array_append_val(all, input);
        }
    }
    g_array_sort(all, by_view_size);
    for (guint done = 0; done < all->len;) {
        const Input *inputs = &g_array_index(all, Input, done);
        int alike = 1;
        while (done + alike < all->len && by_view_size(inputs, inputs + alike) == 0)
            alike++;
        if (!run_group(cache, inputs, alike, options, error))
            return false;
        done += alike;
    }
    return true;
}

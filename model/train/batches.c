#include "model/train/batches.h"

#include "base/parallel.h"

// Each use of the seed has streams of its own.
enum { STREAM_ORDER, STREAM_PICTURE };

void batches_clear(Batches *batches)
{
    g_clear_pointer(&batches->order, g_free);
}

int batches_truth_rows(const TrainJob *job)
{
    int fullest = 1;
    for (int i = 0; i < job->train_count; i++)
        fullest = MAX(fullest, job->train[i].truth_count);
    // A pseudo-labelled photo may be fuller, and has doubtful boxes too.
    return MOSAIC_PHOTOS * fullest * (job->unlabelled_count ? 2 : 1);
}

static Random stream(const Batches *batches, int kind, int64_t number)
{
    return random_stream(random_stream(batches->seed, G_MAXUINT64 - kind).state, number);
}

static int photo_at(Batches *batches, int64_t picture)
{
    const int count = batches->photos->count;
    const int64_t epoch = picture / count;
    if (!batches->order)
        batches->order = g_new(int, count);
    if (batches->next_epoch != epoch + 1) {
        Random random = stream(batches, STREAM_ORDER, epoch);
        random_permutation(&random, batches->order, count);
        batches->next_epoch = epoch + 1;
    }
    return batches->order[picture % count];
}

// A branch that survives is scaled up, so that its mean is what detection will see.
static void draw_drop_factors(const Graph *graph, Random *random, float *factors, int batch)
{
    for (guint site = 0; site < graph->drop_rates->len; site++) {
        const float rate = g_array_index(graph->drop_rates, float, site);
        factors[(size_t)site * batch] = random_uniform(random, 0, 1) < rate ? 0 : 1 / (1 - rate);
    }
}

// One batch on its way into a session's inputs.
typedef struct {
    const Batches *batches;
    const Network *net;
    int64_t first;
    bool mosaic;
    int photos[TRAIN_MAX_BATCH];
    uint8_t *pixels;
    TruthRow *truths;
    float *drop;
} Filling;

static bool fill(void *context, int index, Error *error)
{
    const Filling *filling = context;
    const Batches *batches = filling->batches;
    const Graph *graph = filling->net->graph;
    const Tensor *input = graph_tensor(graph, filling->net->photos);
    const int side = input->width, rows = graph_tensor(graph, filling->net->truths)->width;
    Random random = stream(batches, STREAM_PICTURE, filling->first + index);
    if (filling->drop)
        draw_drop_factors(graph, &random, filling->drop + index, input->batch);
    Picture picture = {{side, side, filling->pixels + index * image_bytes(side, side)},
                       filling->truths + (size_t)index * rows,
                       rows,
                       batches->pseudo_labelled};
    return augment(batches->photos, filling->photos[index], batches->augmentation, filling->mosaic,
                   &random, &picture, error);
}

bool batches_stage(Batches *batches, const Session *session, int64_t first, bool mosaic,
                   Error *error)
{
    const Network *net = &session->net;
    Plan *plan = session->plan;
    const Backend *backend = plan->weights->device->backend;
    Filling filling = {.batches = batches, .net = net, .first = first, .mosaic = mosaic};
    filling.pixels = backend->stage(plan, net->photos, error);
    filling.truths = filling.pixels ? backend->stage(plan, net->truths, error) : NULL;
    if (!filling.truths)
        return false;
    if (net->graph->drop != NO_TENSOR) {
        filling.drop = backend->stage(plan, net->graph->drop, error);
        if (!filling.drop)
            return false;
    }
    const int count = graph_tensor(net->graph, net->photos)->batch;
    for (int i = 0; i < count; i++)
        filling.photos[i] = photo_at(batches, first + i);
    return parallel_run(fill, &filling, count, NULL, NULL, error);
}

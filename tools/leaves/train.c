// Trains the leaf network and writes its weights. docs/occlusion.md describes the method.
#include "model/contents.h"
#include "model/graph/layers.h"
#include "model/session.h"
#include "tools/leaves/example.h"

#include <stdio.h>
#include <string.h>

enum {
    BATCH = 32,
    FRESH = 12, // of a batch. Making an example takes longer than learning from it
    RECENT = 8192 / FRESH * FRESH,
    STAGES_OF_TRAINING = 10,
    SCENES = 1500,
    RANGE_CROPS = 512,
    CHECK_SCENES = 150,
    CHECK_COLLAGES = 1500
};
enum { SEED_WEIGHTS = 101, SEED_SCENES, SEED_EXAMPLES, SEED_CHECK, SEED_RANGES, SEED_BATCHES };

static const float peak_rate = 4e-3F;
static const char credit[] =
    "Trained on rendered scenes and on photos of AppleBBCH76, AppleBBCH81, CherryBBCH72 and "
    "CherryBBCH81 (LatHort orchard, Dobele, Latvia), iagi/iagi on Roboflow Universe and "
    "OrangeFruitNet-Project/IJIES-2025; all CC BY 4.0";

typedef struct {
    Stock real, rendered, unseen;
    LeafNetwork net;
    int zeros, ones, minus_truth; // input tensors
    Device *device;
    Weights *weights;
    Plan *plan;
    float *values;
    Example *recent; // a ring, from which the rest of a batch is drawn
    int steps;
} Trainer;

static int input_like(Graph *graph, int tensor, int side)
{
    const int input =
        graph_add_activation(graph, BATCH, side, side, graph_tensor(graph, tensor)->channels);
    graph_tensor(graph, input)->role = ROLE_INPUT;
    return input;
}

// The cross-entropy's gradient is sigmoid(logits) - truth, and a gate of constants is a sigmoid.
static void add_loss(Trainer *trainer)
{
    Graph *graph = trainer->net.graph;
    const int logits = trainer->net.logits;
    trainer->zeros = input_like(graph, logits, MAP_SIDE);
    trainer->ones = input_like(graph, logits, 1);
    trainer->minus_truth = input_like(graph, logits, MAP_SIDE);
    const int sigmoid = layer_gate(graph, trainer->zeros, trainer->ones, logits, trainer->ones);
    const int gradient = layer_residual(graph, trainer->minus_truth, sigmoid, 0);
    graph_tensor(graph, logits)->gradient = gradient;
}

// Sets the SEEN_KINDS channels of one pixel of an input tensor to `scale` times the values.
static void stage_pixel(const Trainer *trainer, int tensor, int pixel, const float *values,
                        float scale)
{
    Error never;
    const size_t bytes = type_bytes(trainer->device->activation_type);
    char *to = (char *)cpu_backend.stage(trainer->plan, tensor, &never) +
               (size_t)pixel * CHANNEL_BLOCK * bytes;
    for (Seen seen = 0; seen < SEEN_KINDS; seen++) {
        const float value = scale * values[seen];
        // bf16 is the upper half of a float.
        memcpy(to + seen * bytes, (const char *)&value + sizeof value - bytes, bytes);
    }
}

static void stage_batch(const Trainer *trainer, int step)
{
    Error never;
    uint8_t *pixels = cpu_backend.stage(trainer->plan, trainer->net.pixels, &never);
    uint8_t *guides = cpu_backend.stage(trainer->plan, trainer->net.guides, &never);
    Example *fresh = trainer->recent + step * FRESH % RECENT;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < FRESH; i++) {
        Random random = random_stream(SEED_EXAMPLES, (uint64_t)step * FRESH + i);
        example_make(&fresh[i], &trainer->real, &trainer->rendered, &random);
    }
    Random random = random_stream(SEED_BATCHES, step);
    for (int i = 0; i < BATCH; i++) {
        Example example =
            i < FRESH ? fresh[i]
                      : trainer->recent[random_below(&random, MIN((step + 1) * FRESH, RECENT))];
        example_mirror(&example, random_below(&random, 8));
        const Crop *crop = &example.crop;
        memcpy(pixels + i * sizeof crop->pixels, crop->pixels, sizeof crop->pixels);
        memcpy(guides + i * sizeof crop->guide, crop->guide, sizeof crop->guide);
        stage_pixel(trainer, trainer->ones, i, (const float[]){1, 1, 1}, 1);
        for (int cell = 0; cell < MAP_CELLS; cell++)
            stage_pixel(trainer, trainer->minus_truth, i * MAP_CELLS + cell,
                        example.truth.cells[cell], -1);
    }
}

static bool take_step(const Trainer *trainer, int step, Error *error)
{
    const float count = (float)step + 1;
    const float rate =
        peak_rate * fminf(fminf(count / 100, 1), 1.6F * (1 - (float)step / (float)trainer->steps));
    const UpdateStep update = {.optimiser = OPTIMISER_ADAMW,
                               .rate = rate,
                               .bias_rate = rate,
                               .weight_decay = 0.04F,
                               .momentum = 0.9F,
                               .variance_momentum = 0.99F,
                               .momentum_correction = 1 - powf(0.9F, count),
                               .variance_correction = 1 - powf(0.99F, count),
                               .max_gradient_norm = 1e9F,
                               .average_decay = fminf(0.995F, count / (count + 10))};
    stage_batch(trainer, step);
    return cpu_backend.run(trainer->plan, error) &&
           cpu_backend.update(trainer->weights, &update, error);
}

typedef struct {
    double error, severe_bias;
    int count, severe;
} Tally;

static bool tally_crop(Tally *tally, LeafEstimator *estimator, const Crop *crop, double truth,
                       Error *error)
{
    FruitMap map;
    if (!leaf_estimator_map(estimator, crop, &map, error))
        return false;
    const double miss = fruit_map_fraction(&map, SEEN_FOLIAGE) - truth;
    tally->error += fabs(miss);
    tally->count++;
    tally->severe_bias += truth > 0.6 ? miss : 0;
    tally->severe += truth > 0.6;
    return true;
}

static bool print_errors(const Trainer *trainer, LeafEstimator *estimator, Error *error)
{
    Tally scenes = {0}, collages = {0};
    Example example;
    for (int i = 0; i < trainer->unseen.count; i++) {
        const GArray *all = trainer->unseen.photos[i].fruit;
        for (guint j = 0; j < all->len; j++) {
            const Specimen *fruit = &g_array_index(all, Specimen, j);
            crop_cut(&example.crop, fruit->picture, fruit->box);
            if (!tally_crop(&scenes, estimator, &example.crop, fruit->behind_foliage, error))
                return false;
        }
    }
    for (int i = 0; i < CHECK_COLLAGES; i++) {
        Random random = random_stream(SEED_CHECK, i);
        example_make(&example, &trainer->real, &trainer->unseen, &random);
        if (!tally_crop(&collages, estimator, &example.crop,
                        fruit_map_fraction(&example.truth, SEEN_FOLIAGE), error))
            return false;
    }
    printf("mean error (bias over 60%%): unseen scenes %.3f (%+.3f), new collages %.3f (%+.3f)\n",
           scenes.error / scenes.count, scenes.severe_bias / scenes.severe,
           collages.error / collages.count, collages.severe_bias / collages.severe);
    return fflush(stdout) == 0 || fail(error, "cannot write the output");
}

static ChannelRange *measure_ranges(const Trainer *trainer, Error *error)
{
    g_autofree Crop *crops = g_new(Crop, RANGE_CROPS);
    for (int i = 0; i < RANGE_CROPS; i++) {
        Random random = random_stream(SEED_RANGES, i);
        Example example;
        example_make(&example, &trainer->real, &trainer->rendered, &random);
        crops[i] = example.crop;
    }
    return leaf_ranges_measure(trainer->values, crops, RANGE_CROPS, error);
}

static bool save(const Trainer *trainer, const char *path, Error *error)
{
    g_autofree ChannelRange *ranges = measure_ranges(trainer, error);
    if (!ranges)
        return false;
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    safetensors_set_metadata(writer, "credit", credit);
    params_add_to(writer, "", trainer->net.graph, trainer->values);
    ranges_add_to(writer, trainer->net.graph, ranges);
    return safetensors_write(writer, path, error);
}

static bool train_stage(Trainer *trainer, int stage, Error *error)
{
    const int first = trainer->steps * (stage - 1) / STAGES_OF_TRAINING;
    for (int step = first; step < trainer->steps * stage / STAGES_OF_TRAINING; step++)
        if (!take_step(trainer, step, error))
            return false;
    if (!cpu_backend.read(trainer->weights, BUFFER_AVERAGE, trainer->values, error))
        return false;
    g_autoptr(LeafEstimator) estimator = leaf_estimator_new(trainer->values, error);
    printf("%d/%d  ", stage, STAGES_OF_TRAINING);
    // Real fruit join once the network is good enough to map them, and are mapped again later.
    const bool teaches = stage == 4 || stage == 7;
    return estimator && print_errors(trainer, estimator, error) &&
           (!teaches || stock_label(&trainer->real, estimator, error));
}

static bool start(Trainer *trainer, Error *error)
{
    trainer->device = cpu_backend.open(0, PRECISION_AUTO, error);
    if (!trainer->device)
        return false;
    trainer->net = leaf_network(BATCH, trainer->device->activation_type, true);
    Graph *graph = trainer->net.graph;
    add_loss(trainer);
    graph_prepare(graph, cpu_backend.accepts);
    trainer->values = graph_initial_values(graph, SEED_WEIGHTS);
    trainer->weights = cpu_backend.weights_new(trainer->device, &graph->layout, true, error);
    if (!trainer->weights ||
        !cpu_backend.write(trainer->weights, BUFFER_VALUES, trainer->values, error))
        return false;
    trainer->plan = cpu_backend.compile(trainer->weights, graph, error);
    return trainer->plan;
}

static void trainer_clear(Trainer *trainer)
{
    g_clear_pointer(&trainer->plan, cpu_backend.plan_free);
    weights_free(trainer->weights);
    g_clear_pointer(&trainer->device, device_close);
    graph_free(trainer->net.graph);
    g_free(trainer->values);
    g_free(trainer->recent);
    stock_clear(&trainer->real);
    stock_clear(&trainer->rendered);
    stock_clear(&trainer->unseen);
}

int main(int argc, char **argv)
{
    guint64 steps;
    if (argc != 4 || !g_ascii_string_to_unsigned(argv[2], 10, 100, 10000000, &steps, NULL)) {
        fprintf(stderr, "Usage: %s DATA STEPS WEIGHTS_FILE\n", argv[0]);
        return 2;
    }
    Trainer trainer = {.recent = g_new(Example, RECENT), .steps = (int)steps};
    Error error;
    bool ok = stock_load(&trainer.real, argv[1], &error) &&
              stock_render(&trainer.rendered, SCENES, SEED_SCENES, &error) &&
              stock_render(&trainer.unseen, CHECK_SCENES, SEED_CHECK, &error) &&
              start(&trainer, &error);
    for (int stage = 1; ok && stage <= STAGES_OF_TRAINING; stage++)
        ok = train_stage(&trainer, stage, &error) && save(&trainer, argv[3], &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    trainer_clear(&trainer);
    return !ok;
}

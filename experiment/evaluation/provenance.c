#include "experiment/evaluation/provenance.h"

#include "base/paths.h"
#include "base/random.h"
#include "experiment/runs/resolve.h"
#include "experiment/runs/runs.h"
#include "model/train/checkpoint.h"

static char *start_of(const Run *run)
{
    if (run->source)
        return g_strdup(run->source);
    if (!run->starter)
        return g_strdup("scratch");
    return g_strdup(run->start_digest ? "starter" : "starter of 0.1.0");
}

static char *network_of(const Architecture *network)
{
    return g_strdup_printf(
        "%s %s%s %s", network->name, network->darknet_channels ? "cspdarknet" : "nextvit",
        network->no_gcfm ? "" : "+gcfm", network->anchor_free ? "anchor-free" : "anchors");
}

static void describe_model(const Model *model, Provenance *provenance)
{
    const Architecture *network = &model->architecture;
    provenance->network = network_of(network);
    provenance->size = model->scale.size;
    provenance->cost = model_cost(model);
    provenance->training.model = g_intern_string(network->name);
    provenance->training.crop = model->scale.tile;
    provenance->training.darknet = network->darknet_channels > 0;
    provenance->training.gcfm = !network->no_gcfm;
    provenance->training.anchor_free = network->anchor_free;
}

// A run of cit 0.1.0 has not recorded its recipe's numbers.
static TrainingFacts facts_of(const RunSettings *settings)
{
    TrainingFacts facts = {.seed = setting_integer(settings, SETTING_SEED)};
    if (!settings->values[SETTING_OPTIMISER] || !settings->values[SETTING_LR])
        return facts;
    facts.recipe = settings_recipe(settings);
    facts.optimiser = setting_is(settings, SETTING_OPTIMISER, "sgd") ? "SGD with Nesterov momentum"
                      : setting_is(settings, SETTING_OPTIMISER, "muon")
                          ? "Muon for the weight matrices and AdamW for the rest"
                          : "AdamW";
    return facts;
}

static Model *load_checkpoint(const Db *db, const Run *run, TrainState *state)
{
    g_autofree char *folder = run_folder(db, run->name), *path = path_join(folder, TRAIN_LAST_FILE);
    Error lost;
    g_autoptr(Safetensors) file = safetensors_open(path, &lost);
    return file ? checkpoint_load(file, path, state, &lost) : NULL;
}

// The last checkpoint has what training settled, and how far it came. Without it, the best weights
// still have the network and size.
static void read_training(const Db *db, const Run *run, Provenance *provenance)
{
    TrainState state = {0};
    g_autoptr(Model) model = run->id ? load_checkpoint(db, run, &state) : NULL;
    if (model) {
        provenance->batch = state.settings.batch;
        provenance->steps = state.steps;
        provenance->training.val_photos = state.val_photos;
    } else {
        model = run_load_model(db, run, &(Error){0});
    }
    if (model)
        describe_model(model, provenance);
}

Provenance provenance_of(const Db *db, const Run *run, const GArray *pinned)
{
    if (run->imported)
        return (Provenance){0};
    const RunSettings settings = run_settings(run);
    Provenance provenance = {.start = run->id ? start_of(run) : NULL,
                             .start_digest = run->start_digest,
                             .size = (int)setting_integer(&settings, SETTING_SIZE),
                             .batch = (int)setting_integer(&settings, SETTING_BATCH),
                             .steps = setting_integer(&settings, SETTING_STEPS),
                             .training = facts_of(&settings)};
    read_training(db, run, &provenance);
    for (guint i = 0; i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        if (sample->part != PART_TRAIN)
            continue;
        provenance.photos++;
        Random mixer = random_stream(0, sample->revision);
        provenance.data += random_next(&mixer);
    }
    // How many photos passed the teacher is an outcome, and differs between any two runs.
    provenance.data += run->pseudo_labelled > 0;
    return provenance;
}

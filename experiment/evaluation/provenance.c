#include "experiment/evaluation/provenance.h"

#include "base/paths.h"
#include "base/random.h"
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
    g_autoptr(Model) model = load_checkpoint(db, run, &state);
    if (model) {
        provenance->batch = state.settings.batch;
        provenance->steps = state.steps;
    } else {
        g_autofree char *best = run_weights(db, run->name);
        model = model_load(best, &(Error){0});
    }
    if (!model)
        return;
    provenance->network = network_of(&model->architecture);
    provenance->size = model->scale.size;
}

Provenance provenance_of(const Db *db, const Run *run, const GArray *pinned)
{
    if (run->imported || run->built_in)
        return (Provenance){0};
    const RunSettings settings = run_settings(run);
    Provenance provenance = {.start = start_of(run),
                             .start_digest = run->start_digest,
                             .size = (int)setting_integer(&settings, SETTING_SIZE),
                             .batch = (int)setting_integer(&settings, SETTING_BATCH),
                             .steps = setting_integer(&settings, SETTING_STEPS)};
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

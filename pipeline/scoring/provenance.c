#include "pipeline/scoring/provenance.h"

#include "base/paths.h"
#include "base/random.h"
#include "model/train/checkpoint.h"
#include "pipeline/runs/runs.h"

static bool asks_for(const char *setting, const char *value)
{
    return setting && g_ascii_strcasecmp(setting, value) == 0;
}

static char *start_of(const Run *run)
{
    if (run->source)
        return g_strdup(run->source);
    if (!run->starter)
        return g_strdup("scratch");
    // Few of the starter's weights fit another backbone.
    const bool other = asks_for(run->backbone, "cspdarknet") || asks_for(run->model, "s");
    return g_strdup(other ? "part of starter" : "starter");
}

// The last checkpoint has what training settled, and how far it came.
static void read_checkpoint(const Db *db, const Run *run, Provenance *provenance)
{
    g_autofree char *folder = run_folder(db, run->name), *path = path_join(folder, TRAIN_LAST_FILE);
    Error lost;
    TrainState state = {0};
    g_autoptr(Safetensors) file = safetensors_open(path, &lost);
    g_autoptr(Model) model = file ? checkpoint_load(file, path, &state, &lost) : NULL;
    if (!model)
        return;
    const TrainSettings *settled = &state.settings;
    provenance->network = g_strdup_printf("%s %s%s", settled->model, settled->backbone,
                                          settled->no_gcfm ? "" : "+gcfm");
    provenance->size = settled->size;
    provenance->batch = settled->batch;
    provenance->steps = state.steps;
}

Provenance provenance_of(const Db *db, const Run *run, const GArray *pinned)
{
    if (run->imported)
        return (Provenance){0};
    Provenance provenance = {
        .start = start_of(run), .size = run->size, .batch = run->batch, .steps = run->steps};
    read_checkpoint(db, run, &provenance);
    for (guint i = 0; i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        if (sample->part != PART_TRAIN)
            continue;
        provenance.photos++;
        Random mixer = random_stream(0, sample->revision);
        provenance.data += random_next(&mixer);
    }
    return provenance;
}

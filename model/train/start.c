#include "model/train/start.h"

#include "model/backend.h"
#include "model/nets/nextvit.h"
#include "model/starter/starter.h"
#include "model/train/fit_labels.h"
#include "model/train/recipe.h"

#include <string.h>

// A tensor that timm's Next-ViT files have.
#define NEXTVIT_MARK "stages.0.blocks.0.mhca.group_conv3x3.weight"

// With no budget given, a run ends after this many epochs or the device's minutes.
enum { DEFAULT_EPOCHS = 200 };

// A size that the user gives is seen whole up to this, and in tiles beyond.
enum { LARGEST_CHOSEN_TILE = 1280 };

static bool wants_darknet(const TrainSettings *settings)
{
    return settings->backbone && g_ascii_strcasecmp(settings->backbone, "cspdarknet") == 0;
}

bool train_check_settings(const TrainSettings *settings, Error *error)
{
    if (settings->model && !architecture_named(settings->model))
        return fail_usage(error, "--model takes n or s, not '%s'", settings->model);
    if (settings->backbone && !wants_darknet(settings) &&
        g_ascii_strcasecmp(settings->backbone, "nextvit") != 0)
        return fail_usage(error, "--backbone takes nextvit or cspdarknet, not '%s'",
                          settings->backbone);
    if (!recipe_named(settings->recipe))
        return fail_usage(error, "--recipe takes default or paper, not '%s'", settings->recipe);
    if (settings->size && (settings->size < 2 * SIDE_MULTIPLE || settings->size > MAX_SIZE ||
                           settings->size % SIDE_MULTIPLE))
        return fail_usage(error, "--size takes a multiple of %d from %d to %d, not %d",
                          SIDE_MULTIPLE, 2 * SIDE_MULTIPLE, MAX_SIZE, settings->size);
    if (settings->crop && (settings->crop < 2 * SIDE_MULTIPLE || settings->crop > MAX_TILE ||
                           settings->crop % SIDE_MULTIPLE))
        return fail_usage(error, "--crop takes a multiple of %d from %d to %d, not %d",
                          SIDE_MULTIPLE, 2 * SIDE_MULTIPLE, MAX_TILE, settings->crop);
    if (settings->batch < 0 || settings->batch > TRAIN_MAX_BATCH)
        return fail_usage(error, "--batch takes 1 to %d, not %d", TRAIN_MAX_BATCH, settings->batch);
    return true;
}

bool train_suits_starter(const TrainSettings *settings)
{
    const Recipe *recipe = recipe_named(settings->recipe);
    return recipe == recipe_named(NULL) && !wants_darknet(settings) &&
           architecture_named(settings->model ? settings->model : recipe->model) ==
               architecture_named("n");
}

static bool check_samples(const TrainJob *job, Error *error)
{
    if (g_strv_length((char **)job->classes) > MAX_CLASSES)
        return fail(error, "the labels have more than the limit of %d classes", MAX_CLASSES);
    for (const Sample *sample = job->train; sample < job->train + job->train_count; sample++)
        for (int i = 0; i < sample->truth_count; i++)
            if (!sample->truths[i].difficult)
                return true;
    return fail(error, "the training photos have no boxes to learn from; label some fruit first");
}

static int class_named(const Model *model, const char *name)
{
    for (int i = 0; model->classes[i]; i++)
        if (g_str_equal(model->classes[i], name))
            return i;
    return -1;
}

// The parent's channel of a head that means the same as this one; -1 for a class new to it.
static int parent_channel(const Model *model, const Model *parent, int channel)
{
    const int fields = head_fields(model->spec.head.classes);
    int field = channel % fields;
    if (field >= FIELD_CLASSES) {
        const int known = class_named(parent, model->classes[field - FIELD_CLASSES]);
        // A lone class's channel was never trained.
        if (known < 0 || parent->spec.head.classes == 1)
            return -1;
        field = FIELD_CLASSES + known;
    }
    return channel / fields * head_fields(parent->spec.head.classes) + field;
}

// The model has the parent's layers, or all but GCFM.
static void inherit(Model *model, const Model *parent)
{
    g_autoptr(Graph) own = agyolo_params(&model->spec);
    g_autoptr(Graph) parents = agyolo_params(&parent->spec);
    for (int i = 0; i < (int)own->params->len; i++) {
        const Param *to = graph_param(own, i);
        if (!to->name)
            continue;
        const Param *from = graph_find_param(parents, to->name);
        const bool of_head = is_head_param(to->name);
        for (int row = 0; row < to->out; row++) {
            const int source = of_head ? parent_channel(model, parent, row) : row;
            if (source >= 0)
                memcpy(model->values + to->offset + (size_t)row * to->row_stride,
                       parent->values + from->offset + (size_t)source * to->row_stride,
                       to->row_stride * sizeof(float));
        }
    }
    memcpy(model->spec.head.anchors, parent->spec.head.anchors, sizeof model->spec.head.anchors);
    model_add_trained_on(model, &g_array_index(parent->trained_on, uint64_t, 0),
                         parent->trained_on->len);
    model_add_fingerprints(model, parent->fingerprints->data, parent->fingerprints->len);
}

bool load_backbone(Model *model, const Safetensors *file, Error *error)
{
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    for (int i = 0; i < (int)graph->params->len; i++) {
        const Param *param = graph_param(graph, i);
        if (param->name && is_nextvit_param(param->name) &&
            !param_read(file, "", param, model->values, error))
            return false;
    }
    return true;
}

static Model *untrained(Architecture architecture, const TrainJob *job)
{
    if (wants_darknet(&job->settings) && !architecture.darknet_channels)
        architecture_use_darknet(&architecture);
    architecture.no_gcfm |= job->settings.no_gcfm;
    Model *model = model_new(&architecture, job->classes);
    model->values = agyolo_initial_values(&model->spec, job->settings.seed);
    return model;
}

// The architecture of the weights in `file`; `parent` is NULL unless they are cit's.
static bool architecture_in(const Safetensors *file, const Model *parent,
                            const TrainSettings *asked, const Architecture **architecture,
                            Error *error)
{
    *architecture = parent ? &parent->architecture : architecture_named("s");
    if (!parent && !safetensors_has(file, NEXTVIT_MARK))
        return fail(error, "%s: neither cit's weights nor timm's nextvit_small", asked->weights);
    // The larger Next-ViTs differ only in having more blocks here.
    if (!parent && safetensors_has(file, "stages.2.blocks.10.mlp.fc1.weight"))
        return fail(error, "%s: a larger Next-ViT than model s; use nextvit_small", asked->weights);
    if (asked->model && g_ascii_strcasecmp(asked->model, (*architecture)->name) != 0)
        return fail_usage(error, "%s holds weights for model %s, not %s; leave --model out",
                          asked->weights, (*architecture)->name, asked->model);
    if (asked->backbone && wants_darknet(asked) != ((*architecture)->darknet_channels > 0))
        return fail_usage(
            error,
            "%s holds weights for the other backbone; leave --backbone out, or use --weights none",
            asked->weights);
    return true;
}

static Model *from_weights(const TrainJob *job, Error *error)
{
    const char *path = job->settings.weights;
    g_autoptr(Safetensors) file = safetensors_open(path, error);
    g_autoptr(Model) parent = NULL;
    const Architecture *architecture;
    if (!file)
        return NULL;
    if (is_model_file(file)) {
        parent = model_read(file, path, error);
        if (!parent)
            return NULL;
    }
    if (!architecture_in(file, parent, &job->settings, &architecture, error))
        return NULL;
    g_autoptr(Model) model = untrained(*architecture, job);
    if (parent)
        inherit(model, parent);
    else if (!load_backbone(model, file, error))
        return NULL;
    return g_steal_pointer(&model);
}

static Model *from_starter(const TrainJob *job, Error *error)
{
    g_autoptr(Model) starter = starter_load(error);
    if (!starter)
        return NULL;
    progress_note(job->progress,
                  "Starting from " STARTER_NAME "; --weights none starts from scratch.");
    Model *model = untrained(starter->architecture, job);
    inherit(model, starter);
    return model;
}

static Model *from_scratch(const TrainJob *job, const Recipe *recipe)
{
    Architecture architecture =
        *architecture_named(job->settings.model ? job->settings.model : recipe->model);
    if (recipe->keeps_anchors) {
        architecture.anchor_free = false;
        architecture.head_channels = 0;
    }
    if (g_str_equal(architecture.name, "s") && !wants_darknet(&job->settings))
        progress_note(
            job->progress,
            "Model s learns slowly from scratch. For a pretrained backbone, pass "
            "model.safetensors from huggingface.co/timm/nextvit_small.bd_in1k as --weights.");
    else
        progress_note(job->progress, "Starting from scratch, with random weights.");
    return untrained(architecture, job);
}

static void settle_budget(const Device *device, const Recipe *recipe, const TrainJob *job,
                          PhotoScale scale, TrainSettings *settled)
{
    if (settled->epochs || settled->steps || settled->minutes > 0)
        return;
    settled->epochs = recipe->epochs;
    if (settled->epochs)
        return;
    const bool large = g_str_equal(settled->model, "s");
    // An epoch shows only one crop of a large photo.
    settled->epochs = (int)(DEFAULT_EPOCHS * pow((double)scale.size / scale.tile, 2));
    settled->minutes = large && !device->is_accelerator ? 120 : 20;
    progress_note(job->progress,
                  "No budget given: training for %g minutes or %d epochs, whichever ends first. "
                  "--minutes or --epochs sets another.",
                  settled->minutes, settled->epochs);
}

void settle_shape(const Model *model, TrainSettings *settled)
{
    settled->model = model->architecture.name;
    settled->backbone = model->architecture.darknet_channels ? "cspdarknet" : "nextvit";
    settled->no_gcfm = model->architecture.no_gcfm;
    settled->size = model->scale.size;
    settled->crop = model->scale.tile;
}

Model *starting_model(const Device *device, const TrainJob *job, TrainSettings *settled,
                      Error *error)
{
    if (!train_check_settings(&job->settings, error) || !check_samples(job, error))
        return NULL;
    const Recipe *recipe = recipe_named(job->settings.recipe);
    Model *model = NULL;
    if (job->settings.weights)
        model = from_weights(job, error);
    else if (job->settings.starter)
        model = from_starter(job, error);
    else
        model = from_scratch(job, recipe);
    if (!model)
        return NULL;
    g_autofree uint64_t *hashes = g_new(uint64_t, job->train_count);
    for (int i = 0; i < job->train_count; i++)
        hashes[i] = job->train[i].hash;
    model_add_trained_on(model, hashes, job->train_count);
    if (job->fingerprints)
        model_add_fingerprints(model, job->fingerprints->data, job->fingerprints->len);

    *settled = job->settings;
    settled->recipe = recipe->name;
    settled->batch = settled->batch ? settled->batch : recipe->batch;
    const int size = settled->size ? settled->size : recipe->size;
    model->scale = size ? (PhotoScale){size, MIN(size, LARGEST_CHOSEN_TILE)}
                        : scale_for_labels(job->train, job->train_count,
                                           architecture_fruit_side(&model->architecture));
    if (settled->crop)
        model->scale.tile = MIN(settled->crop, model->scale.size);
    settle_shape(model, settled);

    const Sample *fitted = job->whole_count ? job->whole : job->train;
    const int count = job->whole_count ? job->whole_count : job->train_count;
    if (!model->architecture.anchor_free &&
        fit_anchors(&model->spec.head, fitted, count, settled->size, settled->seed))
        progress_note(job->progress, "Fitted the anchors to the sizes of the fruit.");
    settle_budget(device, recipe, job, model->scale, settled);
    return model;
}

// A model as a safetensors file. docs/formats.md describes the format.
#include "model/contents.h"

#include <jansson.h>
#include <string.h>

enum { FORMAT_VERSION = 2 };
#define DESCRIPTION_KEY "cit"
#define TRAINED_ON "trained_on"
#define FINGERPRINTS "fingerprints"
#define TRAINED_SCALE "trained_scale"
#define INT8_RANGES "int8_ranges"
#define INT8_LOSSES "int8_losses"

static SafetensorShape stored_shape(const Param *param)
{
    return (SafetensorShape){
        SAFETENSOR_F32, param->rank, {param->out, param->in, param->kernel, param->kernel}};
}

bool param_read(const Safetensors *file, const char *prefix, const Param *param, float *values,
                Error *error)
{
    g_autofree char *name = g_strconcat(prefix, param->name, NULL);
    SafetensorShape shape = stored_shape(param);
    const void *stored = safetensors_get(file, name, &shape, error);
    if (stored)
        param_from_stored(param, stored, values);
    return stored;
}

bool params_read(const Safetensors *file, const char *prefix, const Graph *graph, float *values,
                 Error *error)
{
    for (guint i = 0; i < graph->params->len; i++) {
        const Param *param = graph_param(graph, (int)i);
        if (param->name && !param_read(file, prefix, param, values, error))
            return false;
    }
    return true;
}

void params_add_to(SafetensorsWriter *writer, const char *prefix, const Graph *graph,
                   const float *values)
{
    for (guint i = 0; i < graph->params->len; i++) {
        const Param *param = graph_param(graph, (int)i);
        if (!param->name)
            continue;
        g_autofree char *name = g_strconcat(prefix, param->name, NULL);
        param_to_stored(param, values, safetensors_add(writer, name, stored_shape(param)));
    }
}

// These spell each part of the description once, for json_pack and json_unpack alike.
#define STEM_LAYER(layer, AT)                                                                      \
    "{s:i, s:i, s:i}", "channels", AT(layer).channels, "kernel", AT(layer).kernel, "stride",       \
        AT(layer).stride
#define STAGE(stage, AT)                                                                           \
    "{s:i, s:i, s:i, s:i, s:i}", "repeats", AT(stage).repeats, "convolution_blocks",               \
        AT(stage).convolution_blocks, "convolution_channels", AT(stage).convolution_channels,      \
        "transformer_channels", AT(stage).transformer_channels, "key_pool", AT(stage).key_pool

static json_t *architecture_to_json(const Architecture *a)
{
    json_t *stem = json_array(), *stages = json_array();
    for (int i = 0; i < STEM_LAYERS && a->stem[i].channels; i++)
        json_array_append_new(stem, json_pack(STEM_LAYER(a->stem[i], )));
    for (int i = 0; i < STAGES; i++)
        json_array_append_new(stages, json_pack(STAGE(a->stages[i], )));
    return json_pack("{s:s, s:o, s:o, s:i, s:f, s:[iii], s:i, s:b, s:b, s:i}", "name", a->name,
                     "stem", stem, "stages", stages, "expansion", a->expansion, "drop_rate",
                     (double)a->drop_rate, "neck", a->neck[0], a->neck[1], a->neck[2],
                     "darknet_channels", a->darknet_channels, "gcfm", !a->no_gcfm, "anchor_free",
                     a->anchor_free, "head_channels", a->head_channels);
}

static bool architecture_from_json(json_t *json, Architecture *a)
{
    json_t *stem, *stages;
    const char *name;
    double drop_rate;
    int gcfm, anchor_free = false;
    if (json_unpack(json, "{s:s, s:o, s:o, s:i, s:F, s:[iii], s:i, s:b, s?b, s?i}", "name", &name,
                    "stem", &stem, "stages", &stages, "expansion", &a->expansion, "drop_rate",
                    &drop_rate, "neck", &a->neck[0], &a->neck[1], &a->neck[2], "darknet_channels",
                    &a->darknet_channels, "gcfm", &gcfm, "anchor_free", &anchor_free,
                    "head_channels", &a->head_channels) != 0 ||
        !architecture_named(name) || json_array_size(stem) > STEM_LAYERS || !(fabs(drop_rate) < 1))
        return false;
    a->name = architecture_named(name)->name;
    a->drop_rate = (float)drop_rate;
    a->no_gcfm = !gcfm;
    a->anchor_free = anchor_free;
    for (size_t i = 0; i < json_array_size(stem); i++)
        if (json_unpack(json_array_get(stem, i), STEM_LAYER(a->stem[i], &)) != 0)
            return false;
    for (size_t i = 0; i < STAGES; i++)
        if (json_unpack(json_array_get(stages, i), STAGE(a->stages[i], &)) != 0)
            return false;
    return architecture_is_sound(a);
}

static SafetensorShape ranges_shape(const Graph *graph)
{
    return (SafetensorShape){SAFETENSOR_F32, 2, {(int64_t)graph_range_count(graph), 2}};
}

ChannelRange *ranges_read(const Safetensors *file, const Graph *graph, Error *error)
{
    SafetensorShape shape = ranges_shape(graph);
    const void *stored = safetensors_get(file, INT8_RANGES, &shape, error);
    return stored ? g_memdup2(stored, shape.shape[0] * sizeof(ChannelRange)) : NULL;
}

void ranges_add_to(SafetensorsWriter *writer, const Graph *graph, const ChannelRange *ranges)
{
    memcpy(safetensors_add(writer, INT8_RANGES, ranges_shape(graph)), ranges,
           graph_range_count(graph) * sizeof(ChannelRange));
}

static json_t *losses_to_json(const Model *model)
{
    json_t *losses = json_array();
    for (int i = 0; i < WEIGHT_BIT_CHOICES; i++)
        json_array_append_new(
            losses, isnan(model->int8_losses[i]) ? json_null() : json_real(model->int8_losses[i]));
    return losses;
}

static json_t *anchors_to_json(const Model *model)
{
    json_t *anchors = json_array();
    for (int i = 0; i < HEAD_LEVELS * HEAD_ANCHORS; i++) {
        const Anchor anchor = model->spec.head.anchors[i / HEAD_ANCHORS][i % HEAD_ANCHORS];
        json_array_append_new(anchors,
                              json_pack("[ff]", (double)anchor.width, (double)anchor.height));
    }
    return anchors;
}

void model_add_to(const Model *model, SafetensorsWriter *writer)
{
    json_t *classes = json_array();
    for (char **name = model->classes; *name; name++)
        json_array_append_new(classes, json_string(*name));
    json_auto_t *description =
        json_pack("{s:i, s:o, s:o, s:i, s:i, s:f}", "version", FORMAT_VERSION, "architecture",
                  architecture_to_json(&model->architecture), "classes", classes, "size",
                  model->scale.size, "tile", model->scale.tile, "threshold", model->threshold);
    if (!model->architecture.anchor_free)
        json_object_set_new(description, "anchors", anchors_to_json(model));
    const TrainedScale *trained = &model->trained;
    if (trained->fruit > 0)
        json_object_set_new(description, TRAINED_SCALE,
                            json_pack("{s:[fff], s:i}", "fruit", trained->small_fruit,
                                      trained->fruit, trained->large_fruit, "photo",
                                      trained->photo_side));
    if (model->ranges)
        json_object_set_new(description, INT8_LOSSES, losses_to_json(model));
    g_autofree char *text = json_dumps(description, JSON_COMPACT);
    safetensors_set_metadata(writer, DESCRIPTION_KEY, text);

    const SafetensorShape hashes = {SAFETENSOR_I64, 1, {model->trained_on->len}};
    memcpy(safetensors_add(writer, TRAINED_ON, hashes), model->trained_on->data,
           model->trained_on->len * sizeof(uint64_t));
    const guint known = model->fingerprints->len;
    const SafetensorShape rows = {SAFETENSOR_U8, 2, {known, sizeof(Fingerprint)}};
    if (known)
        memcpy(safetensors_add(writer, FINGERPRINTS, rows), model->fingerprints->data,
               known * sizeof(Fingerprint));
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    params_add_to(writer, "", graph, model->values);
    if (model->ranges)
        ranges_add_to(writer, graph, model->ranges);
}

static bool anchors_from_json(const json_t *json, Head *head)
{
    for (int i = 0; i < HEAD_LEVELS * HEAD_ANCHORS; i++) {
        double width, height;
        if (json_unpack(json_array_get(json, i), "[FF]", &width, &height) != 0 ||
            !(width > 0 && width <= MAX_SIZE && height > 0 && height <= MAX_SIZE))
            return false;
        head->anchors[i / HEAD_ANCHORS][i % HEAD_ANCHORS] = (Anchor){(float)width, (float)height};
    }
    return true;
}

static bool trained_scale_from_json(json_t *json, TrainedScale *scale)
{
    if (json_unpack(json, "{s:[FFF], s:i}", "fruit", &scale->small_fruit, &scale->fruit,
                    &scale->large_fruit, "photo", &scale->photo_side) != 0)
        return false;
    const bool ordered = scale->small_fruit <= scale->fruit && scale->fruit <= scale->large_fruit;
    return ordered && scale->small_fruit >= 1 && scale->large_fruit <= MAX_SIZE &&
           scale->photo_side > 0;
}

// A model with no values yet; NULL if the description is not a sound one.
static Model *model_from_json(json_t *description)
{
    json_t *shape, *classes, *anchors = NULL;
    Architecture architecture = {0};
    PhotoScale scale;
    double threshold;
    if (json_unpack(description, "{s:o, s:o, s?o, s:i, s:i, s:F}", "architecture", &shape,
                    "classes", &classes, "anchors", &anchors, "size", &scale.size, "tile",
                    &scale.tile, "threshold", &threshold) != 0 ||
        !architecture_from_json(shape, &architecture) || scale.size > MAX_SIZE ||
        scale.tile < SIDE_MULTIPLE || scale.tile > MIN(scale.size, MAX_TILE) ||
        scale.tile % SIDE_MULTIPLE || !(threshold >= 0 && threshold <= 1))
        return NULL;
    const size_t count = json_array_size(classes);
    g_autofree const char **names = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = json_string_value(json_array_get(classes, i));
    if (count < 1 || count > MAX_CLASSES || g_strv_length((char **)names) != count)
        return NULL;
    g_autoptr(Model) model = model_new(&architecture, names);
    model->scale = scale;
    model->threshold = threshold;
    json_t *trained = json_object_get(description, TRAINED_SCALE);
    if (trained && !trained_scale_from_json(trained, &model->trained))
        return NULL;
    if (!architecture.anchor_free && !anchors_from_json(anchors, &model->spec.head))
        return NULL;
    return g_steal_pointer(&model);
}

static bool read_fingerprints(Model *model, const Safetensors *file, Error *error)
{
    if (!safetensors_has(file, FINGERPRINTS))
        return true;
    SafetensorShape shape = {SAFETENSOR_U8, 2, {-1, sizeof(Fingerprint)}};
    const void *rows = safetensors_get(file, FINGERPRINTS, &shape, error);
    if (rows)
        model_add_fingerprints(model, rows, shape.shape[0]);
    return rows;
}

static bool read_tensors(Model *model, const Safetensors *file, const char *path, Error *error)
{
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    size_t stored = 0;
    for (guint i = 0; i < graph->params->len; i++)
        if (graph_param(graph, (int)i)->name)
            stored += param_stored_floats(graph_param(graph, (int)i)) * sizeof(float);
    if (stored > safetensors_data_bytes(file))
        return fail(error, "%s: cut short; copy it again", path);
    model->values = g_new0(float, layout_floats(&graph->layout));
    SafetensorShape shape = {SAFETENSOR_I64, 1, {-1}};
    const void *hashes = safetensors_get(file, TRAINED_ON, &shape, error);
    if (!hashes || !read_fingerprints(model, file, error) ||
        !params_read(file, "", graph, model->values, error))
        return false;
    model_add_trained_on(model, hashes, shape.shape[0]);
    if (!all_finite(model->values, layout_floats(&graph->layout)))
        return fail(error, "%s: damaged: some weights are not finite numbers; copy it again", path);
    return true;
}

static bool read_ranges(Model *model, const json_t *losses, const Safetensors *file,
                        const char *path, Error *error)
{
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    model->ranges = ranges_read(file, graph, error);
    if (!model->ranges)
        return false;
    const ChannelRange *end = model->ranges + graph_range_count(graph);
    for (const ChannelRange *range = model->ranges; range < end; range++)
        if (!(range->low <= 0 && range->high >= 0 && isfinite(range->high - range->low)))
            return fail(
                error, "%s: damaged: some of its ranges for int8 are unsound; copy it again", path);
    for (int i = 0; i < WEIGHT_BIT_CHOICES; i++)
        if (json_is_number(json_array_get(losses, i)))
            model->int8_losses[i] = json_number_value(json_array_get(losses, i));
    return true;
}

bool is_model_file(const Safetensors *file)
{
    return safetensors_metadata(file, DESCRIPTION_KEY);
}

Model *model_read(const Safetensors *file, const char *path, Error *error)
{
    if (!is_model_file(file)) {
        error_set(error, ERROR_FAILURE,
                  "%s: not a detector that cit-train wrote; give a run's best.safetensors", path);
        return NULL;
    }
    json_auto_t *description = json_loads(safetensors_metadata(file, DESCRIPTION_KEY), 0, NULL);
    if (json_integer_value(json_object_get(description, "version")) > FORMAT_VERSION) {
        error_set(error, ERROR_FAILURE, "%s: a newer cit wrote this; upgrade cit", path);
        return NULL;
    }
    g_autoptr(Model) model = model_from_json(description);
    if (!model) {
        error_set(error, ERROR_FAILURE,
                  "%s: its description of the network is damaged; copy it again", path);
        return NULL;
    }
    const json_t *losses = json_object_get(description, INT8_LOSSES);
    const bool ok = read_tensors(model, file, path, error) &&
                    (!losses || read_ranges(model, losses, file, path, error));
    return ok ? g_steal_pointer(&model) : NULL;
}

Model *model_load(const char *path, Error *error)
{
    g_autoptr(Safetensors) file = safetensors_open(path, error);
    Model *model = file ? model_read(file, path, error) : NULL;
    if (!model)
        error_classify(error, ERROR_DAMAGED);
    return model;
}

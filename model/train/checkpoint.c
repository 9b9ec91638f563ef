#include "model/train/checkpoint.h"

#include "model/train/start.h"

#include <jansson.h>

#define STATE_KEY "cit_training"

static const struct {
    WeightBuffer buffer;
    const char *prefix;
} stored_buffers[] = {
    {BUFFER_VALUES, "training.value."},
    {BUFFER_MOMENTUM, "training.momentum."},
    {BUFFER_VARIANCE, "training.variance."},
};

typedef enum { FIELD_INT, FIELD_INT64, FIELD_BOOL, FIELD_DOUBLE } FieldType;

#define FIELD(name, member, type)                                                                  \
    {                                                                                              \
        name, offsetof(TrainState, member), type, false                                            \
    }
#define OPTIONAL(name, member, type)                                                               \
    {                                                                                              \
        name, offsetof(TrainState, member), type, true                                             \
    }

static const struct {
    const char *name;
    size_t offset;
    FieldType type;
    bool optional; // format 1 lacks it
} fields[] = {
    FIELD("minutes", settings.minutes, FIELD_DOUBLE),
    FIELD("epochs", settings.epochs, FIELD_INT),
    FIELD("step_budget", settings.steps, FIELD_INT),
    FIELD("batch", settings.batch, FIELD_INT),
    FIELD("micro_batch", micro_batch, FIELD_INT),
    FIELD("steps", steps, FIELD_INT64),
    FIELD("updates", updates, FIELD_INT64),
    FIELD("skipped_updates", record.skipped, FIELD_INT),
    FIELD("loss_scale", record.loss_scale, FIELD_INT),
    FIELD("good_steps", record.good_steps, FIELD_INT),
    FIELD("seconds", seconds, FIELD_DOUBLE),
    FIELD("setup_seconds", setup_seconds, FIELD_DOUBLE),
    FIELD("validations", validations, FIELD_INT),
    FIELD("box_loss_sum", loss_sums[LOSS_BOX], FIELD_DOUBLE),
    FIELD("object_loss_sum", loss_sums[LOSS_OBJECT], FIELD_DOUBLE),
    FIELD("class_loss_sum", loss_sums[LOSS_CLASS], FIELD_DOUBLE),
    FIELD("loss_count", loss_count, FIELD_INT64),
    FIELD("best_epoch", best.epoch, FIELD_INT),
    FIELD("best_seconds", best.seconds, FIELD_DOUBLE),
    FIELD("best_box_loss", best.box_loss, FIELD_DOUBLE),
    FIELD("best_object_loss", best.object_loss, FIELD_DOUBLE),
    FIELD("best_class_loss", best.class_loss, FIELD_DOUBLE),
    FIELD("best_map50", best.map50, FIELD_DOUBLE),
    FIELD("best_map50_95", best.map50_95, FIELD_DOUBLE),
    FIELD("finished", finished, FIELD_BOOL),
    OPTIONAL("val_photos", val_photos, FIELD_INT),
    OPTIONAL("self_training", self_training, FIELD_INT),
    OPTIONAL("pseudo_labelled", pseudo_labelled, FIELD_INT),
    OPTIONAL("teacher_fitness", teacher_fitness, FIELD_DOUBLE),
};

static json_t *field_to_json(const void *member, FieldType type)
{
    if (type == FIELD_DOUBLE)
        return isnan(*(const double *)member) ? json_null() : json_real(*(const double *)member);
    if (type == FIELD_BOOL)
        return json_boolean(*(const bool *)member);
    return json_integer(type == FIELD_INT ? *(const int *)member : *(const int64_t *)member);
}

static bool field_from_json(const json_t *json, void *member, FieldType type)
{
    const json_int_t whole = json_integer_value(json);
    if (type == FIELD_DOUBLE)
        *(double *)member = json_is_number(json) ? json_number_value(json) : NAN;
    else if (type == FIELD_BOOL)
        *(bool *)member = json_is_true(json);
    else if (type == FIELD_INT)
        *(int *)member = (int)whole;
    else
        *(int64_t *)member = whole;
    return json && whole >= 0 && whole <= G_MAXINT;
}

SafetensorsWriter *checkpoint_take(const Model *model, Weights *weights, const TrainState *state,
                                   Error *error)
{
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(model, writer);
    json_auto_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(json, fields[i].name,
                            field_to_json((const char *)state + fields[i].offset, fields[i].type));
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    safetensors_set_metadata(writer, STATE_KEY, text);

    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    g_autofree float *floats = g_new(float, layout_floats(&graph->layout));
    for (size_t i = 0; i < G_N_ELEMENTS(stored_buffers); i++) {
        if (!weights->device->backend->read(weights, stored_buffers[i].buffer, floats, error))
            return NULL;
        params_add_to(writer, stored_buffers[i].prefix, graph, floats);
    }
    return g_steal_pointer(&writer);
}

Model *checkpoint_load(const Safetensors *file, const char *path, TrainState *state, Error *error)
{
    g_autoptr(Model) model = model_read(file, path, error);
    if (!model)
        return NULL;
    const char *text = safetensors_metadata(file, STATE_KEY);
    json_auto_t *json = text ? json_loads(text, 0, NULL) : NULL;
    bool sound = true;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        sound &= field_from_json(json_object_get(json, fields[i].name),
                                 (char *)state + fields[i].offset, fields[i].type) ||
                 fields[i].optional;
    const TrainSettings *settings = &state->settings;
    if (!sound || state->micro_batch < 1 || settings->batch < 1 ||
        settings->batch > TRAIN_MAX_BATCH || settings->batch % state->micro_batch ||
        !(state->seconds >= 0) || !(state->setup_seconds >= 0) ||
        !(settings->epochs > 0 || settings->steps > 0 || settings->minutes > 0)) {
        error_set(error, ERROR_FAILURE,
                  "%s: it holds no sound state to resume from; start a new "
                  "run from it with --weights",
                  path);
        return NULL;
    }
    settle_shape(model, &state->settings);
    return g_steal_pointer(&model);
}

bool checkpoint_restore(const Safetensors *file, const Model *model, Weights *weights, Error *error)
{
    g_autoptr(Graph) graph = agyolo_params(&model->spec);
    g_autofree float *floats = g_new0(float, layout_floats(&graph->layout));
    for (size_t i = 0; i < G_N_ELEMENTS(stored_buffers); i++)
        if (!params_read(file, stored_buffers[i].prefix, graph, floats, error) ||
            !weights->device->backend->write(weights, stored_buffers[i].buffer, floats, error))
            return false;
    return true;
}

// The safetensors container, and what a weights file says of its network and its training.
#include "base/files.h"
#include "fuzz/fuzz.h"
#include "model/contents.h"
#include "model/starter/starter.h"
#include "model/train/checkpoint.h"

#include <jansson.h>

// A file of this header, and the data if there is any.
static GBytes *join(const char *header, GBytes *data)
{
    const uint64_t length = strlen(header);
    GByteArray *file = g_byte_array_append(g_byte_array_new(), (guint8 *)&length, sizeof length);
    g_byte_array_append(file, (const guint8 *)header, length);
    g_byte_array_append(file, g_bytes_get_data(data, NULL), g_bytes_get_size(data));
    return g_byte_array_free_to_bytes(file);
}

static void check_container(GBytes *bytes)
{
    Error error = {0};
    g_autoptr(Safetensors) file = safetensors_open_bytes(bytes, "input", &error);
    for (int rank = 0; fuzz_succeeded(file, &error) && rank <= SAFETENSOR_MAX_RANK; rank++) {
        SafetensorShape shape = {SAFETENSOR_F32, rank, {-1, -1, -1, -1}};
        const char *values = safetensors_get(file, "a", &shape, &error);
        double size = sizeof(float);
        for (int i = 0; i < rank; i++)
            size *= (double)shape.shape[i];
        const char *start = g_bytes_get_data(bytes, NULL), *end = start + g_bytes_get_size(bytes);
        g_assert(!values || (values > start && size >= 0 && size <= end - values));
    }
}

// As a whole file, and as a header, since few mutations would keep its length right.
void fuzz_safetensors(GBytes *input)
{
    g_autofree char *header = fuzz_text(input);
    g_autoptr(GBytes) file = join(header, input);
    check_container(input);
    check_container(file);
}

static json_t *starter_header;
static GBytes *starter_data;

void start_weights(void)
{
    Error error;
    g_autoptr(Model) starter = starter_load(&error);
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    model_add_to(starter, writer);
    g_autoptr(GBytes) file = safetensors_write(writer, "starter", &error)
                                 ? file_read("starter", G_MAXSSIZE, &error)
                                 : NULL;
    g_assert(file);
    const char *bytes = g_bytes_get_data(file, NULL);
    uint64_t length = 0;
    memcpy(&length, bytes, sizeof length);
    const size_t start = sizeof length + length;
    starter_header = json_loadb(bytes + sizeof length, length, 0, NULL);
    starter_data = g_bytes_new_from_bytes(file, start, g_bytes_get_size(file) - start);
    const json_t *metadata = json_object_get(starter_header, "__metadata__");
    g_file_set_contents("corpus/starter", json_string_value(json_object_get(metadata, "cit")), -1,
                        NULL);
}

// The starter model with the input under this key of its metadata. NULL if the input is not JSON,
// which spares copying megabytes for most.
static Safetensors *starter_with(const char *key, GBytes *input)
{
    g_autofree char *text = fuzz_text(input);
    json_auto_t *parsed = json_loads(text, 0, NULL);
    if (!parsed)
        return NULL;
    json_object_set_new(json_object_get(starter_header, "__metadata__"), key, json_string(text));
    g_autofree char *header = json_dumps(starter_header, JSON_COMPACT);
    g_autoptr(GBytes) bytes = join(header, starter_data);
    return safetensors_open_bytes(bytes, "input", &(Error){0});
}

void fuzz_weights(GBytes *input)
{
    Error error = {0};
    g_autoptr(Safetensors) file = starter_with("cit", input);
    g_autoptr(Model) model = file ? model_read(file, "input", &error) : NULL;
    if (file && fuzz_succeeded(model, &error))
        g_assert(model_classes(model)[0] && model->scale.tile <= model->scale.size &&
                 model_threshold(model) >= 0 && model_threshold(model) <= 1);
}

void fuzz_checkpoint(GBytes *input)
{
    Error error = {0};
    TrainState state = {0};
    g_autoptr(Safetensors) file = starter_with("cit_training", input);
    g_autoptr(Model) model = file ? checkpoint_load(file, "input", &state, &error) : NULL;
    if (file && fuzz_succeeded(model, &error))
        g_assert(state.micro_batch >= 1 && state.micro_batch <= state.settings.batch &&
                 state.steps >= 0 && state.seconds >= 0);
}

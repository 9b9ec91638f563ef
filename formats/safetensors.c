#include "formats/safetensors.h"

#include "base/files.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

// Parsed, a header can take a hundred times its size.
enum { MAX_HEADER_BYTES = 4 << 20 };
#define METADATA "__metadata__"

static const struct {
    const char *name;
    size_t bytes;
} types[] = {
    [SAFETENSOR_F32] = {"F32", 4}, [SAFETENSOR_I64] = {"I64", 8}, [SAFETENSOR_U8] = {"U8", 1}};

struct Safetensors {
    char *path;
    GBytes *bytes;
    json_t *header;
    const char *data;
    size_t data_bytes;
};

static bool map_file(const char *path, GBytes **bytes, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "%s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: not a regular file; name a .safetensors file", path);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, &cause);
    if (!mapped)
        return fail(error, "%s", cause->message);
    *bytes = g_mapped_file_get_bytes(mapped);
    return true;
}

static bool read_header(Safetensors *file, Error *error)
{
    const char *bytes = g_bytes_get_data(file->bytes, NULL);
    const size_t size = g_bytes_get_size(file->bytes);
    uint64_t length = 0;
    if (size > sizeof length)
        memcpy(&length, bytes, sizeof length);
    if (length > 0 && length <= MAX_HEADER_BYTES && length <= size - sizeof length)
        file->header = json_loadb(bytes + sizeof length, length, 0, NULL);
    if (!json_is_object(file->header))
        return fail(error, "%s: not a safetensors file, or cut short", file->path);
    file->data = bytes + sizeof length + length;
    file->data_bytes = size - sizeof length - length;
    return true;
}

Safetensors *safetensors_open_bytes(GBytes *bytes, const char *name, Error *error)
{
    g_autoptr(Safetensors) file = g_new0(Safetensors, 1);
    file->path = g_strdup(name);
    file->bytes = g_bytes_ref(bytes);
    return read_header(file, error) ? g_steal_pointer(&file) : NULL;
}

Safetensors *safetensors_open(const char *path, Error *error)
{
    g_autoptr(GBytes) bytes = NULL;
    return map_file(path, &bytes, error) ? safetensors_open_bytes(bytes, path, error) : NULL;
}

void safetensors_close(Safetensors *file)
{
    g_bytes_unref(file->bytes);
    json_decref(file->header);
    g_free(file->path);
    g_free(file);
}

const char *safetensors_metadata(const Safetensors *file, const char *key)
{
    return json_string_value(json_object_get(json_object_get(file->header, METADATA), key));
}

bool safetensors_has(const Safetensors *file, const char *name)
{
    return json_object_get(file->header, name);
}

size_t safetensors_data_bytes(const Safetensors *file)
{
    return file->data_bytes;
}

// G_MAXSIZE if it overflows.
static size_t tensor_bytes(const SafetensorShape *shape)
{
    size_t bytes = types[shape->type].bytes;
    for (int i = 0; i < shape->rank; i++)
        if (__builtin_mul_overflow(bytes, shape->shape[i], &bytes))
            return G_MAXSIZE;
    return bytes;
}

static bool shape_matches(const json_t *stored, SafetensorShape *shape)
{
    if (json_array_size(stored) != (size_t)shape->rank)
        return false;
    for (int i = 0; i < shape->rank; i++) {
        const json_int_t length = json_integer_value(json_array_get(stored, i));
        if (length < 0 || (shape->shape[i] >= 0 && shape->shape[i] != length))
            return false;
        shape->shape[i] = length;
    }
    return true;
}

static bool locate(const Safetensors *file, const char *name, SafetensorShape *shape,
                   json_int_t *start, Error *error)
{
    const char *type;
    json_t *stored_shape;
    json_int_t end;
    if (json_unpack(json_object_get(file->header, name), "{s:s, s:o, s:[II]}", "dtype", &type,
                    "shape", &stored_shape, "data_offsets", start, &end) != 0)
        return fail(error, "%s: it has no tensor %s", file->path, name);
    if (!g_str_equal(type, types[shape->type].name))
        return fail(error, "%s: %s is %.16s; save it as %s", file->path, name, type,
                    types[shape->type].name);
    if (!shape_matches(stored_shape, shape))
        return fail(error, "%s: %s has the wrong shape for this network", file->path, name);
    if (*start < 0 || end < *start || (size_t)end > file->data_bytes ||
        (size_t)(end - *start) != tensor_bytes(shape))
        return fail(error, "%s: cut short or damaged at %s; copy it again", file->path, name);
    return true;
}

const void *safetensors_get(const Safetensors *file, const char *name, SafetensorShape *shape,
                            Error *error)
{
    json_int_t start = 0;
    return locate(file, name, shape, &start, error) ? file->data + start : NULL;
}

struct SafetensorsWriter {
    json_t *header;
    GString *data;
};

SafetensorsWriter *safetensors_writer_new(void)
{
    SafetensorsWriter *writer = g_new(SafetensorsWriter, 1);
    *writer = (SafetensorsWriter){json_pack("{s:{}}", METADATA), g_string_new(NULL)};
    return writer;
}

void safetensors_writer_free(SafetensorsWriter *writer)
{
    json_decref(writer->header);
    g_string_free(writer->data, TRUE);
    g_free(writer);
}

void safetensors_set_metadata(SafetensorsWriter *writer, const char *key, const char *value)
{
    json_object_set_new(json_object_get(writer->header, METADATA), key, json_string(value));
}

void *safetensors_add(SafetensorsWriter *writer, const char *name, SafetensorShape shape)
{
    json_t *lengths = json_array();
    for (int i = 0; i < shape.rank; i++)
        json_array_append_new(lengths, json_integer(shape.shape[i]));
    const size_t start = writer->data->len, end = start + tensor_bytes(&shape);
    json_object_set_new(writer->header, name,
                        json_pack("{s:s, s:o, s:[II]}", "dtype", types[shape.type].name, "shape",
                                  lengths, "data_offsets", (json_int_t)start, (json_int_t)end));
    return g_string_set_size(writer->data, end)->str + start;
}

bool safetensors_write(SafetensorsWriter *writer, const char *path, Error *error)
{
    char *json = json_dumps(writer->header, JSON_COMPACT);
    // Spaces bring the tensors to an 8-byte boundary.
    const uint64_t length = (strlen(json) + 7) / 8 * 8;
    g_autoptr(GString) header = g_string_new_len((const char *)&length, sizeof length);
    g_string_append_printf(header, "%-*s", (int)length, json);
    free(json);
    g_string_prepend_len(writer->data, header->str, (gssize)header->len);
    return file_write(path, writer->data->str, writer->data->len, error);
}

#include "formats/onnx.h"

#include "base/files.h"

#include <onnx.pb-c.h>
#include <string.h>
#include <xxhash.h>

enum { IR_VERSION = 7, OPERATOR_SET = 13, MAX_FILE_BYTES = G_MAXINT };

struct Onnx {
    GPtrArray *blocks; // all the memory that the messages point to
    GPtrArray *nodes, *constants, *inputs, *outputs, *metadata;
    char *name;
    const char *prefix; // of the names that are made up, which no two graphs may share
    Onnx *body;
};

static void *keep(Onnx *onnx, void *block)
{
    g_ptr_array_add(onnx->blocks, block);
    return block;
}

static char *keep_text(Onnx *onnx, const char *text)
{
    return keep(onnx, g_strdup(text));
}

static void *keep_copy(Onnx *onnx, const void *bytes, size_t size)
{
    return keep(onnx, g_memdup2(bytes, size));
}

static void *message_new(Onnx *onnx, const ProtobufCMessageDescriptor *kind)
{
    void *message = keep(onnx, g_malloc(kind->sizeof_message));
    protobuf_c_message_init(kind, message);
    return message;
}

Onnx *onnx_new(const char *name)
{
    Onnx *onnx = g_new(Onnx, 1);
    *onnx = (Onnx){.blocks = g_ptr_array_new_with_free_func(g_free),
                   .nodes = g_ptr_array_new(),
                   .constants = g_ptr_array_new(),
                   .inputs = g_ptr_array_new(),
                   .outputs = g_ptr_array_new(),
                   .metadata = g_ptr_array_new(),
                   .prefix = ""};
    onnx->name = keep_text(onnx, name);
    return onnx;
}

Onnx *onnx_body_new(Onnx *outer, const char *name)
{
    outer->body = onnx_new(name);
    outer->body->prefix = keep(outer, g_strconcat(name, "_", NULL));
    return outer->body;
}

void onnx_free(Onnx *onnx)
{
    if (onnx->body)
        onnx_free(onnx->body);
    GPtrArray *lists[] = {onnx->blocks, onnx->nodes,   onnx->constants,
                          onnx->inputs, onnx->outputs, onnx->metadata};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(onnx);
}

static Onnx__TensorShapeProto *shape_new(Onnx *onnx, const char *text)
{
    g_auto(GStrv) sides = g_strsplit(text, ",", 0);
    Onnx__TensorShapeProto *shape = message_new(onnx, &onnx__tensor_shape_proto__descriptor);
    shape->n_dim = g_strv_length(sides);
    shape->dim = keep(onnx, g_new(void *, shape->n_dim));
    for (size_t i = 0; i < shape->n_dim; i++) {
        Onnx__TensorShapeProto__Dimension *side = shape->dim[i] =
            message_new(onnx, &onnx__tensor_shape_proto__dimension__descriptor);
        if (g_ascii_isdigit(*sides[i])) {
            side->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            side->dim_value = g_ascii_strtoll(sides[i], NULL, 10);
        } else {
            side->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            side->dim_param = keep_text(onnx, sides[i]);
        }
    }
    return shape;
}

static char *declare(Onnx *onnx, GPtrArray *list, const char *name, OnnxType type,
                     const char *shape, const char *meaning)
{
    Onnx__TypeProto__Tensor *tensor = message_new(onnx, &onnx__type_proto__tensor__descriptor);
    tensor->has_elem_type = true;
    tensor->elem_type = type;
    tensor->shape = shape_new(onnx, shape);
    Onnx__ValueInfoProto *value = message_new(onnx, &onnx__value_info_proto__descriptor);
    value->name = keep_text(onnx, name);
    value->doc_string = keep_text(onnx, meaning);
    value->type = message_new(onnx, &onnx__type_proto__descriptor);
    value->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    value->type->tensor_type = tensor;
    g_ptr_array_add(list, value);
    return value->name;
}

const char *onnx_input(Onnx *onnx, const char *name, OnnxType type, const char *shape,
                       const char *meaning)
{
    return declare(onnx, onnx->inputs, name, type, shape, meaning);
}

static Onnx__NodeProto *newest_node(const Onnx *onnx)
{
    return onnx->nodes->pdata[onnx->nodes->len - 1];
}

void onnx_output(Onnx *onnx, const char *value, const char *name, OnnxType type, const char *shape,
                 const char *meaning)
{
    onnx_node(onnx, "Identity", value);
    newest_node(onnx)->output[0] = declare(onnx, onnx->outputs, name, type, shape, meaning);
}

void onnx_metadata(Onnx *onnx, const char *key, const char *text)
{
    Onnx__StringStringEntryProto *entry =
        message_new(onnx, &onnx__string_string_entry_proto__descriptor);
    entry->key = keep_text(onnx, key);
    entry->value = keep_text(onnx, text);
    g_ptr_array_add(onnx->metadata, entry);
}

static char *add_constant(Onnx *onnx, const char *name, OnnxType type, Ints shape,
                          const void *values)
{
    Onnx__TensorProto *tensor = message_new(onnx, &onnx__tensor_proto__descriptor);
    tensor->name =
        keep(onnx, name ? g_strdup(name)
                        : g_strdup_printf("%sconstant_%u", onnx->prefix, onnx->constants->len));
    tensor->has_data_type = tensor->has_raw_data = true;
    tensor->data_type = type;
    tensor->n_dims = shape.count;
    tensor->dims = keep_copy(onnx, shape.items, shape.count * sizeof(int64_t));
    size_t bytes = type == ONNX_FLOAT ? sizeof(float) : sizeof(int64_t);
    for (int i = 0; i < shape.count; i++)
        bytes *= shape.items[i];
    tensor->raw_data = (ProtobufCBinaryData){bytes, keep_copy(onnx, values, bytes)};
    g_ptr_array_add(onnx->constants, tensor);
    return tensor->name;
}

const char *onnx_floats(Onnx *onnx, const char *name, Ints shape, const float *values)
{
    return add_constant(onnx, name, ONNX_FLOAT, shape, values);
}

const char *onnx_float(Onnx *onnx, float value)
{
    return onnx_floats(onnx, NULL, NO_INTS, &value);
}

const char *onnx_integers(Onnx *onnx, Ints shape, const int64_t *values)
{
    return add_constant(onnx, NULL, ONNX_INT64, shape, values);
}

const char *onnx_add_node(Onnx *onnx, const char *op, const char *const *inputs)
{
    Onnx__NodeProto *node = message_new(onnx, &onnx__node_proto__descriptor);
    node->op_type = keep_text(onnx, op);
    node->name = keep(onnx, g_strdup_printf("%s%s_%u", onnx->prefix, op, onnx->nodes->len));
    node->n_input = g_strv_length((char **)inputs);
    node->input = keep_copy(onnx, inputs, node->n_input * sizeof *inputs);
    char *output = keep(onnx, g_ascii_strdown(node->name, -1));
    node->n_output = 1;
    node->output = keep_copy(onnx, &output, sizeof output);
    g_ptr_array_add(onnx->nodes, node);
    return output;
}

static Onnx__AttributeProto *add_attribute(Onnx *onnx, const char *name,
                                           Onnx__AttributeProto__AttributeType type)
{
    Onnx__AttributeProto *attribute = message_new(onnx, &onnx__attribute_proto__descriptor);
    attribute->name = keep_text(onnx, name);
    attribute->has_type = true;
    attribute->type = type;
    Onnx__NodeProto *node = newest_node(onnx);
    Onnx__AttributeProto **longer = keep(onnx, g_new(void *, node->n_attribute + 1));
    for (size_t i = 0; i < node->n_attribute; i++)
        longer[i] = node->attribute[i];
    longer[node->n_attribute++] = attribute;
    node->attribute = longer;
    return attribute;
}

void onnx_set_int(Onnx *onnx, const char *name, int64_t value)
{
    Onnx__AttributeProto *attribute =
        add_attribute(onnx, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT);
    attribute->has_i = true;
    attribute->i = value;
}

void onnx_set_ints(Onnx *onnx, const char *name, Ints values)
{
    Onnx__AttributeProto *attribute =
        add_attribute(onnx, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS);
    attribute->n_ints = values.count;
    attribute->ints = keep_copy(onnx, values.items, values.count * sizeof(int64_t));
}

void onnx_set_text(Onnx *onnx, const char *name, const char *text)
{
    Onnx__AttributeProto *attribute =
        add_attribute(onnx, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING);
    attribute->has_s = true;
    attribute->s = (ProtobufCBinaryData){strlen(text), (uint8_t *)keep_text(onnx, text)};
}

static Onnx__GraphProto graph_of(const Onnx *onnx)
{
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = onnx->name;
    graph.n_node = onnx->nodes->len;
    graph.node = (Onnx__NodeProto **)onnx->nodes->pdata;
    graph.n_initializer = onnx->constants->len;
    graph.initializer = (Onnx__TensorProto **)onnx->constants->pdata;
    graph.n_input = onnx->inputs->len;
    graph.input = (Onnx__ValueInfoProto **)onnx->inputs->pdata;
    graph.n_output = onnx->outputs->len;
    graph.output = (Onnx__ValueInfoProto **)onnx->outputs->pdata;
    return graph;
}

const char *onnx_add_loop(Onnx *onnx, const char *const *inputs)
{
    const char *first = onnx_add_node(onnx, "Loop", inputs);
    Onnx__NodeProto *node = newest_node(onnx);
    node->n_output = node->n_input - 2;
    node->output = keep(onnx, g_new(char *, node->n_output));
    for (size_t i = 0; i < node->n_output; i++)
        node->output[i] = keep(onnx, g_strdup_printf("%s_%zu", first, i));
    const Onnx__GraphProto body = graph_of(onnx->body);
    add_attribute(onnx, "body", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH)->g =
        keep_copy(onnx, &body, sizeof body);
    return node->output[0];
}

static GByteArray *append_packed(GByteArray *bytes, const Onnx__ModelProto *model)
{
    const guint start = bytes->len;
    g_byte_array_set_size(bytes, start + onnx__model_proto__get_packed_size(model));
    onnx__model_proto__pack(model, bytes->data + start);
    return bytes;
}

// What follows `body` in a file: one more entry of metadata, since readers merge messages that are
// laid end to end. Its length is always the same.
static GByteArray *seal_for(const void *body, size_t size)
{
    char key[] = "cit_checksum";
    g_autofree char *checksum =
        g_strdup_printf("%016" G_GINT64_MODIFIER "x", XXH3_64bits(body, size));
    Onnx__StringStringEntryProto entry = ONNX__STRING_STRING_ENTRY_PROTO__INIT;
    entry.key = key;
    entry.value = checksum;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.n_metadata_props = 1;
    model.metadata_props = (Onnx__StringStringEntryProto *[]){&entry};
    return append_packed(g_byte_array_new(), &model);
}

static bool may_replace(const char *path, size_t seal_size, Error *error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GBytes) file = file_read(path, MAX_FILE_BYTES, error);
    if (!file)
        return false;
    gsize size;
    const uint8_t *bytes = g_bytes_get_data(file, &size);
    g_autoptr(GByteArray) seal = size > seal_size ? seal_for(bytes, size - seal_size) : NULL;
    return (seal && memcmp(seal->data, bytes + size - seal_size, seal_size) == 0) ||
           fail(error,
                "%s: cit did not write this file, or it has changed since; move it, or "
                "choose another name",
                path);
}

bool onnx_save(const Onnx *onnx, const char *path, Error *error)
{
    Onnx__GraphProto graph = graph_of(onnx);
    Onnx__OperatorSetIdProto operators = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    operators.has_version = true;
    operators.version = OPERATOR_SET;

    char producer[] = "cit";
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = IR_VERSION;
    model.producer_name = producer;
    model.n_opset_import = 1;
    model.opset_import = (Onnx__OperatorSetIdProto *[]){&operators};
    model.graph = &graph;
    model.n_metadata_props = onnx->metadata->len;
    model.metadata_props = (Onnx__StringStringEntryProto **)onnx->metadata->pdata;
    if (onnx__model_proto__get_packed_size(&model) >= MAX_FILE_BYTES)
        return fail(error, "%s: the model is over ONNX's limit of 2 GB", path);

    g_autoptr(GByteArray) bytes = append_packed(g_byte_array_new(), &model);
    g_autoptr(GByteArray) seal = seal_for(bytes->data, bytes->len);
    g_byte_array_append(bytes, seal->data, seal->len);
    g_autofree char *folder = g_path_get_dirname(path);
    return may_replace(path, seal->len, error) && folder_make(folder, error) &&
           file_write(path, bytes->data, bytes->len, error);
}

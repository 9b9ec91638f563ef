#include "tests/onnx/runtime.h"

#include <criterion/criterion.h>

enum { MAX_INPUTS = 8 };

static void model_release(Onnx__ModelProto *model)
{
    onnx__model_proto__free_unpacked(model, NULL);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Onnx__ModelProto, model_release)

static Onnx__ModelProto *model_open(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize size;
    cr_assert(g_file_get_contents(path, &bytes, &size, NULL));
    Onnx__ModelProto *model = onnx__model_proto__unpack(NULL, size, (uint8_t *)bytes);
    cr_assert(model && model->opset_import[0]->version == 13);
    return model;
}

Array *array_new(int rank, const int64_t *sides)
{
    Array shape = {rank, .count = 1};
    for (int i = 0; i < rank; i++) {
        shape.sides[i] = sides[i];
        shape.count *= sides[i];
    }
    Array *array = g_malloc0(sizeof(Array) + shape.count * sizeof(double));
    *array = shape;
    return array;
}

static Array *constant(const Onnx__TensorProto *tensor)
{
    Array *array = array_new((int)tensor->n_dims, tensor->dims);
    array->integral = tensor->data_type == ONNX__TENSOR_PROTO__DATA_TYPE__INT64;
    const void *bytes = tensor->raw_data.data;
    cr_assert_eq(tensor->raw_data.len, array->count * (array->integral ? 8 : 4));
    for (size_t i = 0; i < array->count; i++)
        array->items[i] =
            array->integral ? (double)((const int64_t *)bytes)[i] : ((const float *)bytes)[i];
    return array;
}

static void define(GHashTable *values, const char *name, Array *value)
{
    cr_assert(g_hash_table_insert(values, g_strdup(name), value), "%s is defined twice", name);
}

static void assert_declared_shape(GHashTable *values, const Onnx__ValueInfoProto *declared)
{
    const Array *value = g_hash_table_lookup(values, declared->name);
    const Onnx__TensorShapeProto *shape = declared->type->tensor_type->shape;
    cr_assert_eq((size_t)value->rank, shape->n_dim);
    for (int i = 0; i < value->rank; i++)
        if (shape->dim[i]->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
            cr_assert_eq(value->sides[i], shape->dim[i]->dim_value, "%s", declared->name);
}

static GHashTable *values_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static Array *copy_of(const Array *array)
{
    g_assert(array);
    return g_memdup2(array, sizeof(Array) + array->count * sizeof(double));
}

// All but a Loop.
static void run_plain(const Onnx__NodeProto *node, GHashTable *values)
{
    const Array *in[MAX_INPUTS] = {0};
    for (size_t i = 0; i < node->n_input; i++) {
        in[i] = g_hash_table_lookup(values, node->input[i]);
        cr_assert(in[i] || !*node->input[i], "%s lacks %s", node->name, node->input[i]);
    }
    define(values, node->output[0], run_node(node, in));
}

static void run_graph(const Onnx__GraphProto *graph, GHashTable *values);

int trips_run;

// Its inputs are the most trips, the condition and the carried variables.
static void run_loop(const Onnx__NodeProto *node, GHashTable *outer)
{
    const Onnx__GraphProto *body = node->attribute[0]->g;
    Array *state[MAX_INPUTS] = {0};
    g_assert(node->n_input >= 2 && body->n_input == node->n_input);
    for (size_t i = 0; i < node->n_input; i++)
        state[i] = copy_of(g_hash_table_lookup(outer, node->input[i]));
    const double most = state[0]->items[0];
    for (trips_run = 0; trips_run < most && state[1]->items[0] != 0; trips_run++) {
        g_autoptr(GHashTable) values = values_new();
        GHashTableIter each;
        g_hash_table_iter_init(&each, outer);
        for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);)
            define(values, name, copy_of(value));
        state[0]->items[0] = trips_run;
        for (size_t i = 0; i < body->n_input; i++)
            define(values, body->input[i]->name, copy_of(state[i]));
        run_graph(body, values);
        for (size_t i = 0; i < body->n_output; i++) {
            g_free(state[1 + i]);
            state[1 + i] = copy_of(g_hash_table_lookup(values, body->output[i]->name));
        }
    }
    for (size_t i = 0; i < node->n_output; i++)
        define(outer, node->output[i], state[2 + i]);
    g_free(state[0]);
    g_free(state[1]);
}

static void run_graph(const Onnx__GraphProto *graph, GHashTable *values)
{
    for (size_t i = 0; i < graph->n_input; i++)
        assert_declared_shape(values, graph->input[i]);
    for (size_t i = 0; i < graph->n_initializer; i++)
        define(values, graph->initializer[i]->name, constant(graph->initializer[i]));
    for (size_t n = 0; n < graph->n_node; n++)
        (g_str_equal(graph->node[n]->op_type, "Loop") ? run_loop : run_plain)(graph->node[n],
                                                                              values);
    for (size_t i = 0; i < graph->n_output; i++)
        assert_declared_shape(values, graph->output[i]);
}

GHashTable *run_file(const char *path, Array *input)
{
    g_autoptr(Onnx__ModelProto) model = model_open(path);
    GHashTable *values = values_new();
    define(values, model->graph->input[0]->name, input);
    run_graph(model->graph, values);
    return values;
}

char *file_metadata(const char *path, const char *key)
{
    g_autoptr(Onnx__ModelProto) model = model_open(path);
    for (size_t i = 0; i < model->n_metadata_props; i++)
        if (g_str_equal(model->metadata_props[i]->key, key))
            return g_strdup(model->metadata_props[i]->value);
    return NULL;
}

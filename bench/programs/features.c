// Runs model s in fp32 on one square picture and writes its maps, for bench/checks/timm.py.
// Usage: features WEIGHTS SIDE PIXELS OUT. WEIGHTS holds the backbone, or a whole network of two
// classes; PIXELS holds raw blue, green, red and a spare byte.
#include "base/files.h"
#include "model/nets/nextvit.h"
#include "model/session.h"
#include "model/train/start.h"

#include <stdio.h>
#include <string.h>

static size_t count_backbone_params(const Graph *graph)
{
    size_t count = 0;
    for (int i = 0; i < (int)graph->params->len; i++) {
        const Param *param = graph_param(graph, i);
        if (param->name && is_nextvit_param(param->name) && param->kind != PARAM_STATISTIC)
            count += param_stored_floats(param);
    }
    return count;
}

static bool add_map(SafetensorsWriter *writer, Plan *plan, const char *kind, int level, int tensor,
                    Error *error)
{
    const Tensor *t = graph_tensor(plan->graph, tensor);
    const void *values = cpu_backend.fetch(plan, tensor, error);
    g_autofree char *name = g_strdup_printf("%s.%d", kind, level);
    const SafetensorShape shape = {SAFETENSOR_F32, 3, {t->height, t->width, t->padded}};
    if (values)
        memcpy(safetensors_add(writer, name, shape), values, tensor_bytes(t));
    return values;
}

static bool write_maps(Plan *plan, const Network *net, char **argv, Error *error)
{
    const size_t bytes = tensor_bytes(graph_tensor(net->graph, net->photos));
    g_autoptr(GBytes) pixels = file_read(argv[3], bytes, error);
    void *input = pixels ? cpu_backend.stage(plan, net->photos, error) : NULL;
    if (!input)
        return false;
    memcpy(input, g_bytes_get_data(pixels, NULL), g_bytes_get_size(pixels));
    g_autoptr(SafetensorsWriter) writer = safetensors_writer_new();
    bool ok = cpu_backend.run(plan, error);
    for (int i = 0; ok && i < HEAD_LEVELS; i++)
        ok = add_map(writer, plan, "feature", i, net->features[i], error) &&
             add_map(writer, plan, "head", i, net->levels[i], error);
    return ok && safetensors_write(writer, argv[4], error);
}

static bool run(char **argv, Error *error)
{
    g_autoptr(Model) model = model_new(architecture_named("s"), (const char *[]){"a", "b", NULL});
    model->values = agyolo_initial_values(&model->spec, 0);
    const int side = (int)strtol(argv[2], NULL, 10);
    const Network net = agyolo(&model->spec, (NetworkShape){1, side, side, 0}, TYPE_F32);
    g_autoptr(Graph) graph = net.graph;
    printf("%zu\n", count_backbone_params(graph));

    g_autoptr(Safetensors) file = safetensors_open(argv[1], error);
    if (!file || !(safetensors_has(file, "head.0.weight")
                       ? params_read(file, "", graph, model->values, error)
                       : load_backbone(model, file, error)))
        return false;
    g_autoptr(Device) device = cpu_backend.open(0, PRECISION_FP32, error);
    g_autoptr(Weights) weights =
        device ? detection_weights_new(device, &model->spec, model->values, error) : NULL;
    if (!weights)
        return false;
    for (int i = 0; i < HEAD_LEVELS; i++)
        graph_tensor(graph, net.features[i])->role = graph_tensor(graph, net.levels[i])->role =
            ROLE_OUTPUT;
    graph_fold_norms(graph, NULL);
    graph_prepare(graph, cpu_backend.accepts);
    Plan *plan = cpu_backend.compile(weights, graph, error);
    if (!plan)
        return false;
    const bool ok = write_maps(plan, &net, argv, error);
    cpu_backend.plan_free(plan);
    return ok;
}

int main(int argc, char **argv)
{
    Error error = {.message = "Usage: features WEIGHTS SIDE PIXELS OUT"};
    if (argc == 5 && run(argv, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}

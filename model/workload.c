#include "model/workload.h"

#include "model/contents.h"

#include <omp.h>

#define MULTIPLY_ADDS_A_CORE_SECOND 100e9

// The two gradients cost about as much as the forward pass each.
enum { TRAINING_PASSES = 3 };

static double forward_seconds(const Architecture *architecture, int side, double pictures)
{
    enum { SIDE = 256 };
    const NetworkSpec spec = {architecture, {.classes = 1}};
    g_autoptr(Graph) graph = agyolo(&spec, (NetworkShape){1, SIDE, SIDE, 0}, TYPE_F32).graph;
    double multiply_adds = 0;
    for (int n = 0; n < graph_node_count(graph); n++)
        multiply_adds += node_multiply_adds(graph, graph_node(graph, n));
    return pictures * multiply_adds * pow((double)side / SIDE, 2) /
           (MULTIPLY_ADDS_A_CORE_SECOND * omp_get_max_threads());
}

double detection_cpu_seconds(const Model *model, int size, int photos)
{
    return forward_seconds(&model->architecture, size ? size : model->scale.size, photos);
}

double training_cpu_seconds(const Architecture *architecture, int side, double pictures)
{
    return TRAINING_PASSES * forward_seconds(architecture, side, pictures);
}

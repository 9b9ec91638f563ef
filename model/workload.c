#include "model/workload.h"

#include "model/contents.h"
#include "model/detect/search.h"

#include <omp.h>

#define MULTIPLY_ADDS_A_CORE_SECOND 100e9

// The two gradients cost about as much as the forward pass each.
enum { TRAINING_PASSES = 3 };

enum { SAMPLED_PHOTOS = 8 };

static double forward_seconds(const Architecture *architecture, double pixels)
{
    enum { SIDE = 256 };
    const NetworkSpec spec = {architecture, {.classes = 1}};
    g_autoptr(Graph) graph = agyolo(&spec, (NetworkShape){1, SIDE, SIDE, 0}, TYPE_F32).graph;
    double multiply_adds = 0;
    for (int n = 0; n < graph_node_count(graph); n++)
        multiply_adds += node_multiply_adds(graph, graph_node(graph, n));
    return multiply_adds * pixels / (SIDE * SIDE) /
           (MULTIPLY_ADDS_A_CORE_SECOND * omp_get_max_threads());
}

static SearchRules rules_of(const Model *model, DetectOptions options)
{
    const ScalePrior prior = {model_trained_scale(model), model->threshold,
                              model->spec.head.classes};
    return (SearchRules){model->scale, prior, options};
}

double detection_cpu_seconds_at(const Model *model, DetectOptions options, int width, int height,
                                double count)
{
    const SearchRules rules = rules_of(model, options);
    return forward_seconds(&model->architecture,
                           search_likely_pixels(&rules, width, height) * count);
}

double detection_cpu_seconds(const Model *model, DetectOptions options, const char *const *paths,
                             int count)
{
    const SearchRules rules = rules_of(model, options);
    const int sampled = MIN(count, SAMPLED_PHOTOS);
    double pixels = 0;
    for (int i = 0; i < sampled; i++) {
        const Image shape = photo_stored_shape(paths[(int)((i + 0.5) * count / sampled)]);
        // One that cannot be read says nothing of the others, so it counts as a small square.
        pixels += search_likely_pixels(&rules, MAX(shape.width, 1), MAX(shape.height, 1));
    }
    return forward_seconds(&model->architecture, pixels * count / MAX(sampled, 1));
}

double training_cpu_seconds(const Architecture *architecture, int side, double pictures)
{
    return TRAINING_PASSES * forward_seconds(architecture, pictures * side * side);
}

#include "model/check/samples.h"

#include "model/graph/elements.h"
#include "model/maths/loss.h"

static Init sample_init(const Param *param)
{
    if (param->kind != PARAM_WEIGHT)
        return (Init){INIT_UNIFORM, 0.4F};
    return (Init){INIT_UNIFORM, sqrtf(3 / (float)(param->in * param->kernel * param->kernel))};
}

float *sample_values(const Graph *graph)
{
    float *values = g_new0(float, layout_floats(&graph->layout));
    for (guint i = 0; i < graph->params->len; i++) {
        Param param = *graph_param(graph, (int)i);
        if (!param.name)
            continue;
        Random random = random_stream(1, i);
        param.init = sample_init(&param);
        param_initialise(&param, &random, values);
        if (param.kind == PARAM_GAIN || g_str_has_suffix(param.name, "running_var"))
            for (int c = 0; c < param.out; c++)
                values[param.offset + c] += 1;
    }
    return values;
}

// The node of that operation which has the tensor as an operand, or NULL.
static const Node *reader(const Graph *graph, int tensor, Op op)
{
    for (int n = 0; n < graph_node_count(graph); n++)
        for (int i = 0; i < MAX_OPERANDS; i++)
            if (graph_node(graph, n)->op == op && graph_node(graph, n)->in[i] == tensor)
                return graph_node(graph, n);
    return NULL;
}

// The first photo fills its rows, the second ends early and the third is empty. Rows after the end
// look real. Every third box crowds the one before, so that anchors have several matches.
static void sample_truths(const Graph *graph, const Node *loss, Random *random, double *row)
{
    const Tensor *truths = graph_tensor(graph, loss->in[HEAD_LEVELS]);
    const Tensor *finest = graph_tensor(graph, loss->in[0]);
    const double sides[] = {finest->width * head_stride(0), finest->height * head_stride(0)};
    for (int b = 0; b < truths->batch; b++) {
        const int end = truths->width * (2 - b % 3) / 2;
        for (int t = 0; t < truths->width; t++, row += TRUTH_FLOATS) {
            const double size = exp(random_uniform(random, log(3), log(70)));
            for (int i = 0; i < 2; i++) {
                row[i] = (float)random_uniform(random, 0, sides[i]);
                row[2 + i] = (float)(size * random_uniform(random, 0.7, 1.4));
            }
            for (int i = 0; t % 3 == 2 && i < 4; i++)
                row[i] = (float)(row[i - TRUTH_FLOATS] * random_uniform(random, 0.95, 1));
            row[4] = random_below(random, graph->head.classes);
            row[5] = t == end ? TRUTH_END : t % 5 == 3 ? TRUTH_IGNORED : TRUTH_TARGET;
        }
    }
}

double *sample_input(const Graph *graph, int tensor, int run)
{
    const Tensor *input = graph_tensor(graph, tensor);
    double *elements = g_new0(double, tensor_elements(input));
    Random random = random_stream(2 + run, tensor);
    const Node *loss = reader(graph, tensor, OP_LOSS);
    if (loss && loss->in[HEAD_LEVELS] == tensor) {
        sample_truths(graph, loss, &random, elements);
        return elements;
    }
    // Wide enough to reach below the score floor.
    const double spread = reader(graph, tensor, OP_DECODE) ? 5 : 1;
    for (size_t i = 0; i < tensor_elements(input); i++) {
        if (input->type == TYPE_U8)
            elements[i] = random_below(&random, 256);
        else if (tensor == graph->drop)
            elements[i] = 0.75 * (double)((i + i / input->channels + run) % 3);
        else if ((int)(i % input->padded) < input->channels)
            elements[i] = element_round(
                TYPE_F16, element_round(TYPE_BF16, spread * random_normal(&random) + 0.2));
    }
    return elements;
}

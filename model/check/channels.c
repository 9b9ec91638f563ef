// The reference's operations that treat each channel alone: epilogues, norms and copies.
#include "model/check/operations.h"

static double activate(Activation activation, double x)
{
    return activation == ACTIVATION_RELU   ? fmax(x, 0)
           : activation == ACTIVATION_SILU ? x * logistic(x)
                                           : x;
}

static double activation_slope(Activation activation, double x)
{
    return activation == ACTIVATION_RELU   ? x > 0
           : activation == ACTIVATION_SILU ? logistic(x) * (1 + x * logistic(-x))
                                           : 1;
}

static double drop_factor(const ReferenceCall *call, int photo)
{
    return call->in[IN_DROP].data ? at(call->in[IN_DROP], 0, call->node->drop_site)[photo] : 1;
}

void reference_epilogue(const ReferenceCall *call)
{
    const Operand y = call->out[0], addend = call->in[IN_ADDEND];
    const bool is_gradient = call->in[IN_DY].data != NULL;
    EACH_ELEMENT (y) {
        double *value = &at(y, b, p)[c];
        if (!is_gradient)
            *value = drop_factor(call, b) * activate(call->node->activation, *value);
        if (addend.data)
            *value += at(addend, b, p)[c];
    }
}

void reference_elementwise(const ReferenceCall *call)
{
    EACH_ELEMENT (call->out[0])
        at(call->out[0], b, p)[c] = at(call->in[0], b, p)[c];
}

void reference_elementwise_grad(const ReferenceCall *call)
{
    const Operand x = call->in[0], dy = call->in[IN_DY], dx = call->out[0];
    EACH_ELEMENT (dy) {
        const double slope = x.data ? activation_slope(call->node->activation, at(x, b, p)[c]) : 1;
        const double gradient = at(dy, b, p)[c] * drop_factor(call, b) * slope;
        if (dx.data)
            at(dx, b, p)[c] = gradient;
        if (call->bias_gradient)
            call->bias_gradient[c] += gradient;
    }
}

void reference_norm(const ReferenceCall *call)
{
    const Operand x = call->in[0], y = call->out[0], statistics = call->out[1];
    const double count = x.batch * x.pixels, momentum = call->node->momentum;
    for (int c = 0; c < x.channels; c++) {
        double mean = call->mean[c], variance = call->variance[c];
        if (call->reference->graph->training) {
            mean = variance = 0;
            EACH_PIXEL (x)
                mean += at(x, b, p)[c] / count;
            EACH_PIXEL (x)
                variance += (at(x, b, p)[c] - mean) * (at(x, b, p)[c] - mean) / count;
            call->mean[c] += momentum * (mean - call->mean[c]);
            call->variance[c] +=
                momentum * (variance * count / fmax(count - 1, 1) - call->variance[c]);
        }
        const double inverse = 1 / sqrt(variance + call->node->epsilon);
        at(statistics, 0, 0)[c] = mean;
        at(statistics, 0, 1)[c] = inverse;
        EACH_PIXEL (x)
            at(y, b, p)[c] = call->weight[c] * (at(x, b, p)[c] - mean) * inverse + call->bias[c];
    }
}

void reference_norm_grad(const ReferenceCall *call)
{
    const Operand x = call->in[0], statistics = call->in[1], dy = call->in[IN_DY];
    const Operand dx = call->out[0];
    const double count = x.batch * x.pixels;
    for (int c = 0; c < x.channels; c++) {
        const double mean = at(statistics, 0, 0)[c], inverse = at(statistics, 0, 1)[c];
        double by_bias = 0, by_weight = 0;
        EACH_PIXEL (x) {
            const double normal = (at(x, b, p)[c] - mean) * inverse;
            const double before = call->weight[c] * normal + call->bias[c];
            at(dx, b, p)[c] = at(dy, b, p)[c] * activation_slope(call->node->activation, before);
            by_bias += at(dx, b, p)[c];
            by_weight += at(dx, b, p)[c] * normal;
        }
        EACH_PIXEL (x) {
            const double normal = (at(x, b, p)[c] - mean) * inverse;
            at(dx, b, p)[c] = call->weight[c] * inverse *
                              (at(dx, b, p)[c] - by_bias / count - normal * by_weight / count);
        }
        call->bias_gradient[c] += by_bias;
        call->weight_gradient[c] += by_weight;
    }
}

void reference_concat(const ReferenceCall *call)
{
    for (int i = 0, first = 0; i < MAX_OPERANDS; first += call->in[i++].channels)
        EACH_ELEMENT (call->in[i])
            at(call->out[0], b, p)[first + c] = at(call->in[i], b, p)[c];
}

void reference_slice(const ReferenceCall *call)
{
    EACH_ELEMENT (call->out[0])
        at(call->out[0], b, p)[c] = at(call->in[0], b, p)[call->node->first_channel + c];
}

void reference_range(const ReferenceCall *call)
{
    double *low = at(call->out[0], 0, 0), *high = at(call->out[0], 0, 1);
    EACH_ELEMENT (call->in[0]) {
        low[c] = fmin(low[c], at(call->in[0], b, p)[c]);
        high[c] = fmax(high[c], at(call->in[0], b, p)[c]);
    }
}

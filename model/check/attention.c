// The reference's attention, and the two halves of the global context fusion module.
#include "model/check/operations.h"

enum { HEAD = ATTENTION_HEAD_CHANNELS };

static void softmax(double *values, int count)
{
    double top = -INFINITY, total = 0;
    for (int i = 0; i < count; i++)
        top = fmax(top, values[i]);
    for (int i = 0; i < count; i++)
        total += values[i] = exp(values[i] - top);
    for (int i = 0; i < count; i++)
        values[i] /= total;
}

// Turns the gradient at a softmax's outputs into that at its inputs.
static void softmax_grad(const double *probabilities, double *gradient, int count)
{
    double mean = 0;
    for (int i = 0; i < count; i++)
        mean += probabilities[i] * gradient[i];
    for (int i = 0; i < count; i++)
        gradient[i] = probabilities[i] * (gradient[i] - mean);
}

// For g_free: the product of `vector` with each pixel of a photo, from channel `first` on.
static double *products(const double *vector, int length, Operand x, int b, int first)
{
    double *result = g_new0(double, x.pixels);
    for (int p = 0; p < x.pixels; p++)
        for (int c = first; c < first + length; c++)
            result[p] += vector[c] * at(x, b, p)[c];
    return result;
}

// For g_free: the probability of each key in one query of the head that starts at channel `first`.
static double *key_probabilities(Operand q, Operand k, int b, int query, int first)
{
    double *probabilities = products(at(q, b, query), HEAD, k, b, first);
    for (int key = 0; key < k.pixels; key++)
        probabilities[key] /= sqrt(HEAD);
    softmax(probabilities, k.pixels);
    return probabilities;
}

void reference_attention(const ReferenceCall *call)
{
    const Operand q = call->in[0], k = call->in[1], v = call->in[2], y = call->out[0];
    EACH_PIXEL (q) {
        for (int first = 0; first < q.channels; first += HEAD) {
            g_autofree double *probabilities = key_probabilities(q, k, b, p, first);
            for (int key = 0; key < k.pixels; key++)
                for (int c = first; c < first + HEAD; c++)
                    at(y, b, p)[c] += probabilities[key] * at(v, b, key)[c];
        }
    }
}

void reference_attention_grad(const ReferenceCall *call)
{
    const Operand q = call->in[0], k = call->in[1], v = call->in[2], dy = call->in[IN_DY];
    const Operand dq = call->out[0], dk = call->out[1], dv = call->out[2];
    EACH_PIXEL (q) {
        for (int first = 0; first < q.channels; first += HEAD) {
            g_autofree double *probabilities = key_probabilities(q, k, b, p, first);
            g_autofree double *by_score = products(at(dy, b, p), HEAD, v, b, first);
            softmax_grad(probabilities, by_score, k.pixels);
            for (int key = 0; key < k.pixels; key++) {
                for (int c = first; c < first + HEAD; c++) {
                    at(dq, b, p)[c] += by_score[key] * at(k, b, key)[c] / sqrt(HEAD);
                    at(dk, b, key)[c] += by_score[key] * at(q, b, p)[c] / sqrt(HEAD);
                    at(dv, b, key)[c] += probabilities[key] * at(dy, b, p)[c];
                }
            }
        }
    }
}

// For g_free: the probability of each of a photo's pixels.
static double *pixel_probabilities(Operand logits, int b)
{
    const double one = 1;
    double *probabilities = products(&one, 1, logits, b, 0);
    softmax(probabilities, logits.pixels);
    return probabilities;
}

void reference_context(const ReferenceCall *call)
{
    const Operand x = call->in[0], y = call->out[0];
    for (int b = 0; b < x.batch; b++) {
        g_autofree double *probabilities = pixel_probabilities(call->in[1], b);
        for (int p = 0; p < x.pixels; p++)
            for (int c = 0; c < x.channels; c++)
                at(y, b, 0)[c] += probabilities[p] * at(x, b, p)[c];
    }
}

void reference_context_grad(const ReferenceCall *call)
{
    const Operand x = call->in[0], dy = call->in[IN_DY];
    for (int b = 0; b < x.batch; b++) {
        g_autofree double *probabilities = pixel_probabilities(call->in[1], b);
        g_autofree double *by_logit = products(at(dy, b, 0), x.channels, x, b, 0);
        softmax_grad(probabilities, by_logit, x.pixels);
        for (int p = 0; p < x.pixels; p++) {
            at(call->out[1], b, p)[0] = by_logit[p];
            for (int c = 0; c < x.channels; c++)
                at(call->out[0], b, p)[c] = probabilities[p] * at(dy, b, 0)[c];
        }
    }
}

void reference_gate(const ReferenceCall *call)
{
    EACH_ELEMENT (call->in[0]) {
        const double x = at(call->in[0], b, p)[c], t = at(call->in[1], b, 0)[c];
        const double l = at(call->in[2], b, p)[c], g = at(call->in[3], b, 0)[c];
        at(call->out[0], b, p)[c] = (x + t) * logistic(l) + x * logistic(g);
    }
}

void reference_gate_grad(const ReferenceCall *call)
{
    EACH_ELEMENT (call->in[0]) {
        const double x = at(call->in[0], b, p)[c], t = at(call->in[1], b, 0)[c];
        const double l = at(call->in[2], b, p)[c], g = at(call->in[3], b, 0)[c];
        const double dy = at(call->in[IN_DY], b, p)[c];
        at(call->out[0], b, p)[c] = dy * (logistic(l) + logistic(g));
        at(call->out[1], b, 0)[c] += dy * logistic(l);
        at(call->out[2], b, p)[c] = dy * (x + t) * logistic(l) * logistic(-l);
        at(call->out[3], b, 0)[c] += dy * x * logistic(g) * logistic(-g);
    }
}

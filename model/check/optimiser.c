#include "model/check/optimiser.h"

enum { FLOATS = 2720, STEPS = 6, EARLIER_SKIPS = 5 };

static const Layout layout = {{2512, 2560, 2640, FLOATS}};

// Wide, tall, square and a lone row; the first is larger than a tile of any kernel.
static const Matrix matrices[] = {
    {0, 36, 48, 1.5F}, {1728, 32, 16, 0.7F}, {2240, 16, 16, 2}, {2496, 1, 16, 1}};

typedef struct {
    double of[BUFFER_COUNT][FLOATS];
} Buffers;

static void plain_step(Buffers *buffers, const UpdateStep *step, size_t i, double gradient)
{
    double *value = &buffers->of[BUFFER_VALUES][i], *momentum = &buffers->of[BUFFER_MOMENTUM][i];
    double *variance = &buffers->of[BUFFER_VARIANCE][i];
    const double rate = i < layout.end[PARAM_GAIN] ? step->rate : step->bias_rate;
    const double decay = i < layout.end[PARAM_WEIGHT] ? step->weight_decay : 0;
    if (step->optimiser == OPTIMISER_NESTEROV) {
        gradient += decay * *value;
        *momentum = step->momentum * *momentum + gradient;
        *value -= rate * (gradient + step->momentum * *momentum);
        return;
    }
    const double beta1 = step->momentum, beta2 = step->variance_momentum;
    *momentum = beta1 * *momentum + (1 - beta1) * gradient;
    *variance = beta2 * *variance + (1 - beta2) * gradient * gradient;
    *value *= 1 - rate * decay;
    *value -= rate * (*momentum / step->momentum_correction) /
              (sqrt(*variance / step->variance_correction) + 1e-8);
}

// to = X X' y, where y has the shape of X.
static void times_gram(const Matrix *matrix, const double *x, const double *y, double *to)
{
    const int rows = matrix->rows, columns = matrix->columns;
    memset(to, 0, sizeof(double) * rows * columns);
    for (int row = 0; row < rows; row++) {
        for (int other = 0; other < rows; other++) {
            double gram = 0;
            for (int i = 0; i < columns; i++)
                gram += x[row * columns + i] * x[other * columns + i];
            for (int i = 0; i < columns; i++)
                to[row * columns + i] += gram * y[other * columns + i];
        }
    }
}

static void plain_muon(Buffers *buffers, const UpdateStep *step, const Matrix *matrix, double clip)
{
    const int count = matrix->rows * matrix->columns;
    double *momentum = buffers->of[BUFFER_MOMENTUM] + matrix->offset;
    double x[FLOATS] = {0}, once[FLOATS], twice[FLOATS], length = 0;
    for (int i = 0; i < count; i++) {
        const double gradient = clip * buffers->of[BUFFER_GRADIENTS][matrix->offset + i];
        momentum[i] = MUON_MOMENTUM * momentum[i] + gradient;
        x[i] = gradient + MUON_MOMENTUM * momentum[i];
        length = hypot(length, x[i]);
    }
    for (int i = 0; i < count; i++)
        x[i] /= length;
    for (int round = 0; round < MUON_ROUNDS; round++) {
        times_gram(matrix, x, x, once);
        times_gram(matrix, x, once, twice);
        for (int i = 0; i < count; i++)
            x[i] = MUON_A * x[i] + MUON_B * once[i] + MUON_C * twice[i];
    }
    double *values = buffers->of[BUFFER_VALUES] + matrix->offset;
    for (int i = 0; i < count; i++)
        values[i] -= step->rate * (step->weight_decay * values[i] + matrix->gain * x[i]);
}

static void plain_update(Buffers *buffers, const UpdateStep *step)
{
    double *gradients = buffers->of[BUFFER_GRADIENTS], *average = buffers->of[BUFFER_AVERAGE];
    double length = 0;
    for (size_t i = 0; i < FLOATS; i++)
        length = hypot(length, gradients[i]);
    const double clip = fmin(1, step->max_gradient_norm / length);
    const bool muon = step->optimiser == OPTIMISER_MUON;
    for (int i = 0; muon && isfinite(length) && i < step->matrix_count; i++)
        plain_muon(buffers, step, &step->matrices[i], clip);
    for (size_t i = 0; i < FLOATS && isfinite(length); i++) {
        if (i < layout.end[PARAM_BIAS] && !(muon && i < layout.end[PARAM_WEIGHT]))
            plain_step(buffers, step, i, gradients[i] * clip);
        average[i] = step->average_decay * average[i] +
                     (1.0 - step->average_decay) * buffers->of[BUFFER_VALUES][i];
    }
    memset(gradients, 0, FLOATS * sizeof(double));
}

static bool send(Weights *weights, const Buffers *buffers, WeightBuffer buffer, Error *error)
{
    float floats[FLOATS];
    for (size_t i = 0; i < FLOATS; i++)
        floats[i] = (float)buffers->of[buffer][i];
    return weights->device->backend->write(weights, buffer, floats, error);
}

static bool compare(Weights *weights, const Buffers *buffers, int step, Error *error)
{
    static const char *const names[] = {"value", "average", "momentum", "variance", "gradient"};
    for (WeightBuffer buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        float found[FLOATS];
        if (!weights->device->backend->read(weights, buffer, found, error))
            return false;
        for (size_t i = 0; i < FLOATS; i++) {
            const double expected = buffers->of[buffer][i];
            if (!(fabs(found[i] - expected) <= 2e-6 + 1e-5 * fabs(expected)))
                return fail(error, "after the optimiser's step %d, %s %zu is %g instead of %g",
                            step + 1, names[buffer], i, found[i], expected);
        }
    }
    return true;
}

// Two steps have had gradients that are not finite.
static bool check_record(Weights *weights, Error *error)
{
    UpdateRecord record;
    if (!weights->device->backend->read_record(weights, &record, error))
        return false;
    return record.skipped == EARLIER_SKIPS + 2 ||
           fail(error, "the optimiser counts %d skipped steps instead of %d", record.skipped,
                EARLIER_SKIPS + 2);
}

static bool take_steps(Weights *weights, Optimiser optimiser, Error *error)
{
    g_autofree Buffers *buffers = g_new0(Buffers, 1);
    Random random = random_stream(3, optimiser);
    for (size_t i = 0; i < FLOATS; i++)
        buffers->of[BUFFER_VALUES][i] = (float)random_normal(&random);
    if (!send(weights, buffers, BUFFER_VALUES, error) ||
        !weights->device->backend->write_record(weights, &(UpdateRecord){.skipped = EARLIER_SKIPS},
                                                error))
        return false;
    for (int n = 0; n < STEPS; n++) {
        const UpdateStep step = {optimiser,
                                 .rate = 0.02F,
                                 .bias_rate = 0.07F,
                                 .weight_decay = 0.05F,
                                 .momentum = 0.9F,
                                 .variance_momentum = 0.99F,
                                 .momentum_correction = 1 - powf(0.9F, (float)n + 1),
                                 .variance_correction = 1 - powf(0.99F, (float)n + 1),
                                 .max_gradient_norm = n % 2 ? 1000 : 10,
                                 .average_decay = 0.8F,
                                 .matrices = matrices,
                                 .matrix_count = G_N_ELEMENTS(matrices)};
        double *gradients = buffers->of[BUFFER_GRADIENTS];
        for (size_t i = 0; i < layout.end[PARAM_BIAS]; i++)
            gradients[i] = (float)random_normal(&random);
        if (n == 2)
            gradients[layout.end[PARAM_BIAS] - 1] = NAN;
        if (n == 3)
            gradients[7] = -INFINITY;
        if (!send(weights, buffers, BUFFER_GRADIENTS, error) ||
            !weights->device->backend->update(weights, &step, error))
            return false;
        plain_update(buffers, &step);
        if (!compare(weights, buffers, n, error))
            return false;
    }
    return check_record(weights, error);
}

bool check_optimiser(Device *device, Error *error)
{
    bool ok = true;
    for (Optimiser optimiser = OPTIMISER_NESTEROV; ok && optimiser <= OPTIMISER_MUON; optimiser++) {
        Weights *weights = device->backend->weights_new(device, &layout, true, error);
        if (!weights)
            return false;
        ok = take_steps(weights, optimiser, error);
        device->backend->weights_free(weights);
    }
    return ok;
}

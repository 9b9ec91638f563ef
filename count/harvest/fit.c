#include "count/harvest/fit.h"

#include "reports/interval.h"

#include <float.h>
#include <math.h>

// A tree's variance grows as a power of its fruit: 1 if each fruit hid by chance alone, and 2 if
// each tree hid a fraction of its own. A few residuals say little of it, so it has a normal prior,
// chosen on the first set of orchards in bench/checks/harvest.py.
#define POWER_MEAN 2.1
#define POWER_DEVIATION 0.5
// Of the mean count, added to each tree's, so that a bare tree is not taken for free of noise.
#define NOISE_FLOOR 0.1

typedef struct {
    int count;
    double weight;
    double weighted_camera, weighted_hand; // means, about which the slope is fitted
    double camera, hand;                   // plain means, through which the line passes
    double shapes, pulls;                  // the sums of shape, and of shape * pull
} Line;

struct Fit {
    Pair *pairs;
    Line *lines;
    int count, line_count;
    double floor;        // added to a camera count for its weight
    double spread;       // the weighted sum of the camera counts' squared deviations
    double pull_squares; // the sum of shape * pull^2
    double power, scale; // a tree's variance is scale * shape, and shape is fruit^power
    FitSummary summary;
};

static double weight(const Fit *fit, Pair pair)
{
    return 1 / (pair.camera + fit->floor);
}

static double weighted_offset(const Fit *fit, Pair pair)
{
    return pair.camera - fit->lines[pair.line].weighted_camera;
}

// How much the slope grows with this hand count.
static double pull(const Fit *fit, Pair pair)
{
    return weight(fit, pair) * weighted_offset(fit, pair) / fit->spread;
}

double fit_predict(const Fit *fit, int line, Stand stand)
{
    const Line *own = &fit->lines[line];
    return !own->count ? NAN
                       : stand.trees * own->hand +
                             fit->summary.slope * (stand.camera - stand.trees * own->camera);
}

static double residual(const Fit *fit, Pair pair)
{
    return pair.hand - fit_predict(fit, pair.line, (Stand){1, pair.camera});
}

// One tree's variance, but for the factor `scale`.
static double shape(const Fit *fit, int line, double camera)
{
    const double fruit = fmax(fit_predict(fit, line, (Stand){1, camera}), 0);
    return pow(fruit + NOISE_FLOOR * fit->lines[line].hand + 1, fit->power);
}

// On the weighted fit that gives the slope.
static double leverage(const Fit *fit, Pair pair)
{
    return weight(fit, pair) / fit->lines[pair.line].weight +
           pull(fit, pair) * weighted_offset(fit, pair);
}

// Whether the others predict it without it.
static bool can_be_left_out(const Fit *fit, Pair pair)
{
    return leverage(fit, pair) < 1 - 1e-9;
}

// The variance of a line's mean times `trees`, and twice its covariance with slope times `lever`.
static double line_shape(const Fit *fit, int line, double trees, double lever)
{
    const Line *own = &fit->lines[line];
    const double share = trees / own->count;
    return share * (share * own->shapes + 2 * lever * own->pulls);
}

// A residual varies less than the noise, since the line has moved towards it.
static double residual_shape(const Fit *fit, Pair pair)
{
    const Line *line = &fit->lines[pair.line];
    const double lever = pair.camera - line->camera;
    const double moved = 1.0 / line->count + lever * pull(fit, pair);
    return shape(fit, pair.line, pair.camera) * (1 - 2 * moved) +
           line_shape(fit, pair.line, 1, lever) + lever * lever * fit->pull_squares;
}

static void find_means(Fit *fit)
{
    for (int i = 0; i < fit->count; i++)
        fit->floor += NOISE_FLOOR * fit->pairs[i].camera / fit->count;
    fit->floor++;
    fit->summary.freedom = fit->count - 1;
    for (int i = 0; i < fit->count; i++) {
        const Pair pair = fit->pairs[i];
        Line *line = &fit->lines[pair.line];
        fit->summary.freedom -= !line->count++;
        line->weight += weight(fit, pair);
        const double share = weight(fit, pair) / line->weight;
        line->weighted_camera += (pair.camera - line->weighted_camera) * share;
        line->weighted_hand += (pair.hand - line->weighted_hand) * share;
        line->camera += (pair.camera - line->camera) / line->count;
        line->hand += (pair.hand - line->hand) / line->count;
    }
}

static void find_slope(Fit *fit)
{
    double together = 0, products = 0, cameras = 0, hands = 0;
    for (int i = 0; i < fit->count; i++) {
        const Pair pair = fit->pairs[i];
        const Line *line = &fit->lines[pair.line];
        fit->spread += weight(fit, pair) * pow(weighted_offset(fit, pair), 2);
        together +=
            weight(fit, pair) * weighted_offset(fit, pair) * (pair.hand - line->weighted_hand);
        products += (pair.camera - line->camera) * (pair.hand - line->hand);
        cameras += pow(pair.camera - line->camera, 2);
        hands += pow(pair.hand - line->hand, 2);
    }
    fit->summary.slope = together / fit->spread;
    fit->summary.correlation = hands ? products / sqrt(cameras * hands) : 0;
}

// Fits the noise's scale for that power, and returns the log likelihood of the residuals.
static double try_power(Fit *fit, double power)
{
    fit->power = power;
    fit->pull_squares = 0;
    for (int line = 0; line < fit->line_count; line++)
        fit->lines[line].shapes = fit->lines[line].pulls = 0;
    for (int i = 0; i < fit->count; i++) {
        const Pair pair = fit->pairs[i];
        const double own = shape(fit, pair.line, pair.camera);
        fit->lines[pair.line].shapes += own;
        fit->lines[pair.line].pulls += own * pull(fit, pair);
        fit->pull_squares += own * pow(pull(fit, pair), 2);
    }
    double seen = 0, expected = 0, squares = 0, logs = 0, count = 0;
    for (int i = 0; i < fit->count; i++) {
        const Pair pair = fit->pairs[i];
        if (!can_be_left_out(fit, pair))
            continue;
        const double own = shape(fit, pair.line, pair.camera), left = residual_shape(fit, pair);
        seen += pow(residual(fit, pair), 2) / own;
        expected += left / own;
        squares += pow(residual(fit, pair), 2) / left;
        logs += log(left);
        count++;
    }
    fit->scale = seen / expected;
    return -(logs / count + log(squares + DBL_MIN)) * fit->summary.freedom / 2;
}

// Takes the posterior mean of the power.
static void find_noise(Fit *fit)
{
    enum { STEPS = 13 };
    double powers[STEPS], scores[STEPS], best = -DBL_MAX, sum = 0, mass = 0;
    for (int i = 0; i < STEPS; i++) {
        const double deviations = (i - (STEPS - 1) / 2.0) / 2;
        powers[i] = POWER_MEAN + POWER_DEVIATION * deviations;
        scores[i] = try_power(fit, powers[i]) - deviations * deviations / 2;
        best = fmax(best, scores[i]);
    }
    for (int i = 0; i < STEPS; i++) {
        mass += exp(scores[i] - best);
        sum += exp(scores[i] - best) * powers[i];
    }
    try_power(fit, sum / mass);
}

static void leave_one_out(Fit *fit)
{
    double errors = 0, fruit = 0, count = 0;
    for (int i = 0; i < fit->count; i++) {
        const Pair pair = fit->pairs[i];
        if (!can_be_left_out(fit, pair))
            continue;
        const Line *line = &fit->lines[pair.line];
        const double off =
            pair.hand - line->weighted_hand - fit->summary.slope * weighted_offset(fit, pair);
        const double slope = fit->summary.slope - pull(fit, pair) * off / (1 - leverage(fit, pair));
        errors += fabs(pair.hand - line->hand - slope * (pair.camera - line->camera)) *
                  line->count / (line->count - 1);
        fruit += pair.hand;
        count++;
    }
    fit->summary.left_out_error = errors / count;
    fit->summary.left_out_fraction = errors / fruit;
}

Fit *fit_new(const Pair *pairs, int count, int lines)
{
    g_autoptr(Fit) fit = g_new(Fit, 1);
    *fit = (Fit){g_memdup2(pairs, count * sizeof *pairs), g_new0(Line, lines), count, lines,
                 .floor = 0};
    find_means(fit);
    find_slope(fit);
    if (fit->spread == 0 || fit->summary.freedom < 1)
        return NULL;
    find_noise(fit);
    leave_one_out(fit);
    return g_steal_pointer(&fit);
}

void fit_free(Fit *fit)
{
    g_free(fit->pairs);
    g_free(fit->lines);
    g_free(fit);
}

FitSummary fit_summary(const Fit *fit)
{
    return fit->summary;
}

double fit_noise(const Fit *fit, int line, Stand stand)
{
    return stand.trees * fit->scale * shape(fit, line, stand.camera / stand.trees);
}

double fit_variance(const Fit *fit, const Stand *stands)
{
    double lever = 0;
    for (int line = 0; line < fit->line_count; line++)
        lever += stands[line].camera - stands[line].trees * fit->lines[line].camera;
    double sum = lever * lever * fit->pull_squares;
    for (int line = 0; line < fit->line_count; line++)
        sum += stands[line].trees ? line_shape(fit, line, stands[line].trees, lever) : 0;
    return fit->scale * sum;
}

int fit_outlier(const Fit *fit, double *expected)
{
    int worst = -1;
    double farthest = 0;
    for (int i = 0; i < fit->count; i++) {
        const Pair pair = fit->pairs[i];
        const double distance = pow(residual(fit, pair), 2) / residual_shape(fit, pair);
        if (can_be_left_out(fit, pair) && distance > farthest) {
            farthest = distance;
            worst = i;
        }
    }
    if (worst < 0)
        return -1;
    g_autofree Pair *others = g_memdup2(fit->pairs, fit->count * sizeof *others);
    others[worst] = others[fit->count - 1];
    g_autoptr(Fit) without = fit_new(others, fit->count - 1, fit->line_count);
    if (!without)
        return -1;
    const Pair pair = fit->pairs[worst];
    g_autofree Stand *stands = g_new0(Stand, fit->line_count);
    const Stand tree = stands[pair.line] = (Stand){1, pair.camera};
    *expected = fmax(fit_predict(without, pair.line, tree), 0);
    const double reach = student_quantile(without->summary.freedom) *
                         sqrt(fit_noise(without, pair.line, tree) + fit_variance(without, stands));
    // With little noise, many times that is still no slip.
    return fabs(pair.hand - *expected) > fmax(2.5 * reach, 0.3 * *expected + 1) ? worst : -1;
}

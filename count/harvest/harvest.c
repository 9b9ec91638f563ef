#include "count/harvest/harvest.h"

#include "reports/interval.h"

// A load this many times the highest that was counted by hand is beyond what the fit has seen.
#define FAR_BEYOND 2.0
// Of a 95% interval's reach. About 2% of sound surveys lie further out.
#define BEYOND_CHANCE 1.25

// A sum over blocks, and the three sources of its error, as variances.
typedef struct {
    double known, predicted;       // counted by hand, and the rest
    double fit;                    // the lines are estimates
    double noise;                  // the other trees lie off the lines
    double filming;                // the filmed trees are a sample of the block's
    double filming_unsteadiness;   // the sum of its parts' squares over their degrees of freedom
    double hand_counts, uncounted; // trees on those lines
    int freedom;
} Errors;

static Stand stand_of(const Survey *survey, const Plot *plot)
{
    return (Stand){survey_trees(survey, plot), plot_fruit(plot)};
}

// The trees that nobody counted. Those not filmed are taken to be like the filmed.
static Stand rest_of(const SurveyedBlock *block)
{
    Stand rest = {block->trees - block->counted->len,
                  plot_fruit(block->plot) * block->trees / block->filmed_trees};
    for (guint i = 0; i < block->counted->len; i++)
        rest.camera -= plot_fruit(block->counted->pdata[i]);
    return rest.trees > 0 ? rest : (Stand){0};
}

// `unit` is what one fruit is worth.
static void add_block(const Harvest *harvest, const SurveyedBlock *block, double unit,
                      Errors *errors, Stand *stands)
{
    const Stand rest = rest_of(block);
    stands[block->line].trees += unit * rest.trees;
    stands[block->line].camera += unit * rest.camera;
    errors->predicted += unit * fit_predict(harvest->fit, block->line, rest);
    for (guint i = 0; i < block->counted->len; i++)
        errors->known += unit * ((const Plot *)block->counted->pdata[i])->hand_count;

    const double slope = fit_summary(harvest->fit).slope;
    const double mean = plot_fruit(block->plot) / block->filmed_trees;
    double noise = 0, squares = 0, sizes = 0;
    for (guint i = 0; i < block->filmed->len; i++) {
        const Stand stand = stand_of(harvest->survey, block->filmed->pdata[i]);
        noise += fit_noise(harvest->fit, block->line, stand);
        squares += pow(slope * (stand.camera - stand.trees * mean), 2);
        sizes += stand.trees * stand.trees;
    }
    errors->noise += unit * unit * noise * rest.trees / block->filmed_trees;
    if (block->trees > block->filmed_trees) {
        // Kish's effective number, since a single tree says less than a row.
        const double filmed = pow(block->filmed_trees, 2) / sizes;
        const double growth = block->trees / block->filmed_trees;
        const double filming =
            unit * unit * growth * (growth - 1) * squares * filmed / (filmed - 1);
        errors->filming += filming;
        errors->filming_unsteadiness += filming * filming / (filmed - 1);
    }
}

static Errors errors_of(const Harvest *harvest, int first, int count, bool in_kg)
{
    const Survey *survey = harvest->survey;
    Errors errors = {.freedom = fit_summary(harvest->fit).freedom};
    g_autofree Stand *stands = g_new0(Stand, survey->line_count);
    for (const SurveyedBlock *block = survey->blocks + first;
         block < survey->blocks + first + count; block++)
        add_block(harvest, block, in_kg ? block->grams / 1000 : 1, &errors, stands);
    errors.fit = fit_variance(harvest->fit, stands);
    const bool shared = survey->line_count == 1;
    for (int i = shared ? 0 : first; i < (shared ? survey->block_count : first + count); i++) {
        errors.hand_counts += survey->blocks[i].counted->len;
        errors.uncounted += survey->blocks[i].trees - survey->blocks[i].counted->len;
    }
    return errors;
}

// Half the interval's width, as it would be with `more` hand counts, shared out as the others are.
static double reach(Errors errors, double more)
{
    const double left = more ? 1 - more / errors.uncounted : 1;
    const double counting =
        left * left * errors.fit / (1 + more / errors.hand_counts) + left * errors.noise;
    const double variance = counting + errors.filming;
    // Welch and Satterthwaite's degrees of freedom.
    const double unsteadiness =
        counting * counting / (errors.freedom + more) + errors.filming_unsteadiness;
    return variance > 0
               ? sqrt(variance) * student_quantile(variance * variance / unsteadiness + 1e-9)
               : 0;
}

// Loads are skewed, so the interval is even about the prediction's logarithm.
static Amount amount_of(Errors errors)
{
    if (isnan(errors.predicted))
        return (Amount){NAN, NAN, NAN};
    const double rest = fmax(errors.predicted, 0), half = reach(errors, 0);
    // That would run away where the rest is small beside its error.
    const double above = half < rest ? rest * expm1(half / rest) : half * expm1(1);
    const double low = half < rest ? rest * exp(-half / rest) : 0;
    return (Amount){errors.known + rest, errors.known + low, errors.known + rest + above};
}

static double more_to_halve(Errors errors)
{
    const double wanted = reach(errors, 0) / 2;
    double too_few = 0, enough = ceil(errors.uncounted);
    if (isnan(errors.predicted) || !(wanted > 0) || reach(errors, enough) > wanted)
        return NAN;
    while (enough - too_few > 1) {
        const double middle = floor((too_few + enough) / 2);
        *(reach(errors, middle) > wanted ? &too_few : &enough) = middle;
    }
    return enough;
}

static Yield yield_of(const Harvest *harvest, int first, int count)
{
    const Errors errors = errors_of(harvest, first, count, false);
    Yield yield = {.fruit = amount_of(errors),
                   .kg = amount_of(errors_of(harvest, first, count, true)),
                   .more_to_halve = more_to_halve(errors)};
    for (int i = first; i < first + count; i++) {
        const SurveyedBlock *block = &harvest->survey->blocks[i];
        yield.trees += block->trees;
        yield.hand_counts += block->counted->len;
        yield.camera += plot_fruit(block->plot);
    }
    return yield;
}

static void predict_plots(Harvest *harvest)
{
    const Survey *survey = harvest->survey;
    double usual = 0; // the highest camera count that needs no word
    for (guint i = 0; i < survey->counted->len; i++)
        usual = fmax(usual, FAR_BEYOND * plot_fruit(survey->counted->pdata[i]));
    for (Level level = LEVEL_ROW; level < LEVELS; level++)
        for (guint i = 0; i < survey->orchard->plots[level]->len; i++) {
            Plot *plot = survey->orchard->plots[level]->pdata[i];
            if (!plot->filmed)
                continue;
            const Stand stand = stand_of(survey, plot);
            const double fruit =
                fit_predict(harvest->fit, survey->blocks[plot->block->index].line, stand);
            plot->predicted = fruit < 0 ? 0 : fruit;
            if (stand.camera > usual * stand.trees) {
                harvest->beyond = plot;
                usual = stand.camera / stand.trees;
            }
            Plot *row = plot->row;
            if (row && !row->filmed)
                row->predicted = (isnan(row->predicted) ? 0 : row->predicted) + plot->predicted;
        }
}

static bool check_rows(const Survey *survey, Error *error)
{
    for (int i = 0; i < survey->block_count; i++) {
        g_autofree char *words = place_words(survey->blocks[i].plot->names);
        if (rest_of(&survey->blocks[i]).camera < 0)
            return fail(
                error,
                "no harvest: in %s the camera counted fewer fruit in the rows than on their "
                "hand-counted trees alone; film those as the rows, without their neighbours",
                words);
    }
    return true;
}

// Trees that were chosen by lot show as many fruit as their rows do, on average. If their videos
// show their neighbours too, the line is wrong for the rows, however well it fits.
static bool check_trees_like_rows(const Survey *survey, Error *error)
{
    double sum = 0, squares = 0, count = 0;
    for (guint i = 0; i < survey->counted->len; i++) {
        const Plot *tree = survey->counted->pdata[i];
        const SurveyedBlock *block = &survey->blocks[tree->block->index];
        if (!tree->apart || !plot_fruit(block->plot))
            continue;
        const double ratio = plot_fruit(tree) * block->filmed_trees / plot_fruit(block->plot);
        sum += ratio;
        squares += ratio * ratio;
        count++;
    }
    if (count <= FEWEST_SPARE_COUNTS || !sum)
        return true;
    // The spread is taken over the mean, since a lot that lacks heavy trees has little of either.
    const double mean = sum / count;
    const double spread = sqrt(fmax(squares - sum * mean, 0) / (count - 1)) / mean;
    return fabs(mean - 1) <= BEYOND_CHANCE * student_quantile(count - 1) * spread / sqrt(count) ||
           fail(error,
                "no harvest: the camera counted %.2f times as many fruit on a single tree as on a "
                "tree of the rows, so they were not filmed alike, or --trees-per-row is wrong. If "
                "a tree's video shows its neighbours, leave out the rows' videos and give --trees",
                mean);
}

static const SurveyedBlock *find_unlike(const Survey *survey)
{
    double least = INFINITY, most = 0;
    for (guint i = 0; i < survey->counted->len; i++) {
        least = fmin(least, plot_fruit(survey->counted->pdata[i]));
        most = fmax(most, plot_fruit(survey->counted->pdata[i]));
    }
    for (const SurveyedBlock *block = survey->blocks; block < survey->blocks + survey->block_count;
         block++) {
        const double mean = plot_fruit(block->plot) / block->filmed_trees;
        if (mean < least || mean > most)
            return block;
    }
    return NULL;
}

static bool check_tallies(const GPtrArray *inputs, Error *error)
{
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = inputs->pdata[i];
        if (input->tally->damaged)
            return fail(error,
                        "no harvest: %s is damaged, so its count may be too low; film it again, "
                        "or leave it out and give --trees",
                        input->path);
    }
    Error unlike;
    return inputs_check_alike(inputs, &unlike) ||
           fail(error, "no harvest: %s; count all alike", unlike.message);
}

char *harvest_outlier_words(const Harvest *harvest)
{
    if (!harvest->outlier)
        return g_strdup("");
    g_autofree char *words = place_words(harvest->outlier->names);
    return g_strdup_printf("Check %s: its hand count is %.10g, but the others suggest about %.0f.",
                           words, harvest->outlier->hand_count, harvest->outlier_expected);
}

static bool fit_hand_counts(Harvest *harvest, Error *error)
{
    const Survey *survey = harvest->survey;
    const int count = (int)survey->counted->len;
    g_autofree Pair *pairs = g_new(Pair, count);
    for (int i = 0; i < count; i++) {
        const Plot *plot = survey->counted->pdata[i];
        pairs[i] =
            (Pair){survey->blocks[plot->block->index].line, plot_fruit(plot), plot->hand_count};
    }
    harvest->fit = fit_new(pairs, count, survey->line_count);
    if (!harvest->fit)
        return fail(error, "no harvest: the camera counted the same on the hand-counted trees, so "
                           "there is no line to fit; check with --draw that it finds the fruit");
    const int outlier = fit_outlier(harvest->fit, &harvest->outlier_expected);
    harvest->outlier = outlier < 0 ? NULL : survey->counted->pdata[outlier];
    const FitSummary fit = fit_summary(harvest->fit);
    g_autofree char *advice = harvest_outlier_words(harvest);
    const double t = student_quantile(fit.freedom), by_chance = t / sqrt(t * t + fit.freedom);
    return (fit.slope > 0 && fit.correlation > by_chance) ||
           fail(error,
                "no harvest: the %d hand counts do not rise with the camera's counts more than "
                "chance explains (r = %.2f). %s",
                count, fit.correlation,
                *advice ? advice
                        : "Check that the names match the trees, and count more of them, with "
                          "light and with heavy loads");
}

Harvest *harvest_new(const Survey *survey, Error *error)
{
    g_autoptr(Harvest) harvest = g_new(Harvest, 1);
    *harvest = (Harvest){survey, .blocks = g_new(Yield, survey->block_count)};
    if (!check_tallies(survey->orchard->inputs, error) || !check_rows(survey, error) ||
        !check_trees_like_rows(survey, error) || !fit_hand_counts(harvest, error))
        return NULL;
    for (int i = 0; i < survey->block_count; i++)
        harvest->blocks[i] = yield_of(harvest, i, 1);
    harvest->all = yield_of(harvest, 0, survey->block_count);
    harvest->unlike = find_unlike(survey);
    predict_plots(harvest);
    return g_steal_pointer(&harvest);
}

void harvest_free(Harvest *harvest)
{
    g_clear_pointer(&harvest->fit, fit_free);
    g_free(harvest->blocks);
    g_free(harvest);
}

#include "reports/errors.h"

const char *const MATCH_NAMES[] = {"found",       "missed",     "duplicate", "badly_placed",
                                   "wrong_class", "background", "ignored"};

int tally_false_alarms(const ErrorTally *tally)
{
    int sum = 0;
    for (MatchType type = MATCH_DUPLICATE; type <= MATCH_BACKGROUND; type++)
        sum += tally->types[type];
    return sum;
}

double tally_count_error(const ErrorTally *tally)
{
    return tally->photos ? (double)tally->miscount / tally->photos : NAN;
}

double tally_count_bias(const ErrorTally *tally)
{
    const double surplus = tally_false_alarms(tally) - tally->types[MATCH_MISSED];
    return tally->photos ? surplus / tally->photos : NAN;
}

static void tally_add(ErrorTally *sum, const ErrorTally *one)
{
    sum->photos += one->photos;
    sum->grouped += one->grouped;
    sum->detected += one->detected;
    sum->miscount += one->miscount;
    for (MatchType type = 0; type < MATCH_COUNT; type++)
        sum->types[type] += one->types[type];
}

static int mistakes(const PhotoErrors *photo)
{
    return tally_false_alarms(&photo->tally) + photo->tally.types[MATCH_MISSED];
}

static int worst_first(const void *a, const void *b)
{
    return mistakes(b) - mistakes(a);
}

static int most_confident_first(const void *a, const void *b)
{
    const double first = ((const Suspect *)a)->finding.score,
                 second = ((const Suspect *)b)->finding.score;
    return (first < second) - (first > second);
}

static void photo_errors_clear(void *photo)
{
    g_array_unref(((PhotoErrors *)photo)->findings);
}

static void add_photo(Errors *errors, int index)
{
    const Evaluation *evaluation = errors->evaluation;
    const int classes = evaluation->dataset->class_count;
    PhotoErrors one = {evaluation->photos[index],
                       diagnose_photo(&evaluation->samples[index], evaluation->counted[index],
                                      classes, (MatchRules){evaluation->protocol, evaluation->iou},
                                      evaluation->threshold),
                       {.photos = 1, .grouped = evaluation->grouped[index]}};
    for (guint i = 0; i < one.findings->len; i++) {
        const Finding finding = g_array_index(one.findings, Finding, i);
        one.tally.types[finding.type]++;
        one.tally.detected += !isnan(finding.score);
        if (finding.labelled_as >= 0 || finding.detected_as >= 0)
            errors->confusion[(finding.labelled_as < 0 ? classes : finding.labelled_as) *
                                  (classes + 1) +
                              (finding.detected_as < 0 ? classes : finding.detected_as)]++;
        if (finding.type == MATCH_BACKGROUND && finding.score >= CONFIDENT_SCORE)
            g_array_append_vals(errors->suspects, &(Suspect){one.photo, finding}, 1);
    }
    one.tally.miscount = abs(tally_false_alarms(&one.tally) - one.tally.types[MATCH_MISSED]);
    tally_add(&errors->all, &one.tally);
    tally_add(&errors->by_subset[scored_subset(one.photo)], &one.tally);
    errors->flawed += mistakes(&one) > 0;
    if (!one.tally.grouped)
        tally_add(&errors->ungrouped, &one.tally);
    if (mistakes(&one))
        g_array_append_val(errors->photos, one);
    else
        photo_errors_clear(&one);
}

Errors *errors_new(const Evaluation *evaluation)
{
    const size_t side = evaluation->dataset->class_count + 1;
    Errors *errors = g_new(Errors, 1);
    *errors = (Errors){evaluation, .confusion = g_malloc0_n(side * side, sizeof(int)),
                       .photos = g_array_new(FALSE, FALSE, sizeof(PhotoErrors)),
                       .suspects = g_array_new(FALSE, FALSE, sizeof(Suspect))};
    g_array_set_clear_func(errors->photos, photo_errors_clear);
    for (int i = 0; i < evaluation->count; i++)
        add_photo(errors, i);
    g_array_sort(errors->photos, worst_first);
    g_array_sort(errors->suspects, most_confident_first);
    return errors;
}

void errors_free(Errors *errors)
{
    g_free(errors->confusion);
    g_array_unref(errors->photos);
    g_array_unref(errors->suspects);
    g_free(errors);
}

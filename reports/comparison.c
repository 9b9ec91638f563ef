#include "reports/comparison.h"

const char *const MEASURE_KEYS[] = {"map50",    "map50_95",  "precision", "recall",
                                    "ap_small", "ap_medium", "ap_large"};

static double measure_of(const Scores *scores, Measure measure)
{
    const double values[] = {scores->map50, scores->map50_95, scores->precision, scores->recall};
    return measure < MEASURE_AP_SMALL ? values[measure]
                                      : scores->ap_by_size[SIZE_SMALL + measure - MEASURE_AP_SMALL];
}

static const ReportRow *row_of(const Comparison *comparison, int report, int slice)
{
    return &g_array_index(comparison_report(comparison, report)->rows, ReportRow, slice);
}

static Standing standing_new(const Comparison *comparison, const Contender *contender, int slice)
{
    const int first = contender->first, count = contender->count;
    Standing standing = {contender, .row = row_of(comparison, first, slice)};
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        double sum = 0, squares = 0;
        for (int i = first; i < first + count; i++)
            sum += measure_of(&row_of(comparison, i, slice)->scores, measure);
        for (int i = first; i < first + count; i++)
            squares +=
                pow(measure_of(&row_of(comparison, i, slice)->scores, measure) - sum / count, 2);
        standing.mean[measure] = sum / count;
        standing.spread[measure] = count > 1 ? sqrt(squares / (count - 1)) : NAN;
    }
    if (standing.row->resampled) {
        standing.resampled = g_new0(Resampled, 1);
        standing.resampled->groups = standing.row->resampled->groups;
    }
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        for (int i = first; standing.resampled && i < first + count; i++)
            for (int draw = 0; draw < RESAMPLE_COUNT; draw++)
                standing.resampled->values[kind][draw] +=
                    row_of(comparison, i, slice)->resampled->values[kind][draw] / count;
        standing.interval[kind] = resampled_interval(standing.resampled, kind);
    }
    return standing;
}

ReportBand contender_band(const Comparison *comparison, const Contender *contender, guint band)
{
    ReportBand mean = *band_at(comparison, contender->first, band);
    mean.recall = 0;
    mean.recall_interval = (Interval){0, 0};
    for (int run = 0; run < contender->count; run++) {
        const ReportBand *one = band_at(comparison, contender->first + run, band);
        mean.recall += one->recall / contender->count;
        mean.recall_interval.low += one->recall_interval.low / contender->count;
        mean.recall_interval.high += one->recall_interval.high / contender->count;
    }
    return mean;
}

// Half of Welch's interval for the difference of two means. A single run has no spread to add.
static double training_reach(const Difference *difference, MapKind kind)
{
    double variance = 0, unsteadiness = 0;
    for (int side = 0; side < 2; side++) {
        const Standing *standing = side ? difference->of : difference->against;
        const int runs = standing->contender->count;
        if (runs < 2)
            continue;
        const double of_mean = pow(standing->spread[kind], 2) / runs;
        variance += of_mean;
        unsteadiness += of_mean * of_mean / (runs - 1);
    }
    return unsteadiness > 0
               ? sqrt(variance) * student_quantile(variance * variance / unsteadiness + 1e-9)
               : 0;
}

void difference_measure(Difference *difference)
{
    const Resampled *of = difference->of->resampled, *against = difference->against->resampled;
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        const double value = difference->of->mean[kind] - difference->against->mean[kind];
        difference->value[kind] = value;
        difference->interval[kind] = (Interval){NAN, NAN};
        if (!of)
            continue;
        Resampled paired = {.groups = of->groups};
        for (int draw = 0; draw < RESAMPLE_COUNT; draw++)
            paired.values[kind][draw] = of->values[kind][draw] - against->values[kind][draw];
        const Interval photos = resampled_interval(&paired, kind);
        const double training = training_reach(difference, kind);
        difference->interval[kind] =
            (Interval){value - hypot(fmax(value - photos.low, 0), training),
                       value + hypot(fmax(photos.high - value, 0), training)};
    }
}

char *difference_name(const Difference *difference, const char *joint)
{
    return g_strconcat(difference->of->contender->name, joint, difference->against->contender->name,
                       NULL);
}

bool difference_is_real(const Difference *difference, MapKind kind)
{
    const Difference *apart = difference->ungrouped;
    if (difference->confounds || !apart)
        return false;
    return beyond_chance(difference, kind) && beyond_chance(apart, kind) &&
           difference->value[kind] * apart->value[kind] > 0;
}

static Repeats repeats_of(const Comparison *comparison, const Standing *standing)
{
    const Evaluation *const *all = (const Evaluation *const *)comparison->evaluations->pdata;
    return (Repeats){all + standing->contender->first, standing->contender->count};
}

static unsigned find_confounds(const Comparison *comparison, const Difference *difference)
{
    const Repeats of = repeats_of(comparison, difference->of),
                  against = repeats_of(comparison, difference->against);
    unsigned confounds = 0;
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        confounds |= difference->value[kind] > 0 ? confounds_between(of, against)
                                                 : confounds_between(against, of);
    return confounds;
}

static void add_differences(Comparison *comparison, int slice)
{
    const int count = comparison->contender_count;
    for (int against = 0; against < (count <= MOST_COMPARED_IN_PAIRS ? count : 1); against++) {
        for (int of = against + 1; of < count; of++) {
            Difference difference = {.of = standing_at(comparison, slice, of),
                                     .against = standing_at(comparison, slice, against)};
            difference_measure(&difference);
            difference.confounds = find_confounds(comparison, &difference);
            g_array_append_val(comparison->differences, difference);
        }
    }
}

static void link_ungrouped(Comparison *comparison)
{
    const Comparison *apart = comparison->ungrouped ? comparison->ungrouped : comparison;
    const int pairs = pair_count(comparison);
    for (int slice = 0; slice < comparison->slice_count; slice++) {
        const ReportRow *row = row_of(comparison, 0, slice)->ungrouped;
        if (!row)
            continue;
        const int other = (int)(row - row_of(apart, 0, 0));
        for (int i = 0; i < comparison->contender_count; i++)
            comparison->standings[slice * comparison->contender_count + i].ungrouped =
                standing_at(apart, other, i);
        for (int i = 0; i < pairs; i++)
            g_array_index(comparison->differences, Difference, slice * pairs + i).ungrouped =
                &g_array_index(apart->differences, Difference, other * pairs + i);
    }
}

// Takes the array of reports.
static Comparison *compare_reports(const GArray *contenders, GPtrArray *reports)
{
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.contenders = (const Contender *)contenders->data,
                               .contender_count = (int)contenders->len,
                               .evaluations = g_ptr_array_new(),
                               .reports = reports,
                               .differences = g_array_new(FALSE, FALSE, sizeof(Difference))};
    for (guint i = 0; i < reports->len; i++)
        g_ptr_array_add(comparison->evaluations,
                        (void *)comparison_report(comparison, (int)i)->evaluation);
    comparison->slice_count = (int)comparison_report(comparison, 0)->rows->len;
    comparison->standings = g_new(Standing, (size_t)comparison->slice_count * contenders->len);
    for (int slice = 0, at = 0; slice < comparison->slice_count; slice++) {
        for (guint i = 0; i < contenders->len; i++)
            comparison->standings[at++] =
                standing_new(comparison, &comparison->contenders[i], slice);
        add_differences(comparison, slice);
    }
    if (comparison_report(comparison, 0)->ungrouped) {
        GPtrArray *apart = g_ptr_array_new();
        for (guint i = 0; i < reports->len; i++)
            g_ptr_array_add(apart, comparison_report(comparison, (int)i)->ungrouped);
        comparison->ungrouped = compare_reports(contenders, apart);
    }
    link_ungrouped(comparison);
    return comparison;
}

Comparison *comparison_new(const GArray *contenders, const GPtrArray *evaluations,
                           ReportOptions options)
{
    GPtrArray *reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    for (guint i = 0; i < evaluations->len; i++)
        g_ptr_array_add(reports, report_new(evaluations->pdata[i], options));
    return compare_reports(contenders, reports);
}

void comparison_free(Comparison *comparison)
{
    for (int i = 0; i < comparison->slice_count * comparison->contender_count; i++)
        g_free(comparison->standings[i].resampled);
    g_free(comparison->standings);
    g_clear_pointer(&comparison->ungrouped, comparison_free);
    g_ptr_array_unref(comparison->evaluations);
    g_array_unref(comparison->differences);
    g_ptr_array_unref(comparison->reports);
    g_free(comparison);
}

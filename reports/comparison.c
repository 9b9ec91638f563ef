#include "reports/comparison.h"

const char *const MEASURE_KEYS[] = {"map50", "map50_95", "map_at_iou", "precision", "recall",
                                    "f1",    "ap_small", "ap_medium",  "ap_large"};

static double measure_of(const Scores *scores, Measure measure)
{
    const double values[] = {scores->map50,     scores->map50_95, scores->map_at_iou,
                             scores->precision, scores->recall,   scores->f1};
    return measure < MEASURE_AP_SMALL ? values[measure]
                                      : scores->ap_by_size[SIZE_SMALL + measure - MEASURE_AP_SMALL];
}

static const ReportRow *row_of(const Comparison *comparison, int report, int slice)
{
    return slice < comparison->slice_count
               ? report_row(comparison_report(comparison, report), slice)
               : &band_at(comparison, report, slice - comparison->slice_count)->row;
}

static GroupScores group_scores_new(const Comparison *comparison, const RunGroup *run_group,
                                    int slice)
{
    const int first = run_group->first, count = run_group->count;
    GroupScores group_scores = {run_group, .row = row_of(comparison, first, slice)};
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        double sum = 0, squares = 0;
        for (int i = first; i < first + count; i++)
            sum += measure_of(&row_of(comparison, i, slice)->scores, measure);
        for (int i = first; i < first + count; i++)
            squares +=
                pow(measure_of(&row_of(comparison, i, slice)->scores, measure) - sum / count, 2);
        group_scores.mean[measure] = sum / count;
        group_scores.spread[measure] = count > 1 ? sqrt(squares / (count - 1)) : NAN;
    }
    if (group_scores.row->resampled) {
        group_scores.resampled = g_new0(Resampled, 1);
        group_scores.resampled->groups = group_scores.row->resampled->groups;
    }
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        for (int i = first; group_scores.resampled && i < first + count; i++)
            for (int draw = 0; draw < RESAMPLE_COUNT; draw++)
                group_scores.resampled->values[kind][draw] +=
                    row_of(comparison, i, slice)->resampled->values[kind][draw] / count;
        group_scores.interval[kind] = resampled_interval(group_scores.resampled, kind);
    }
    return group_scores;
}

GroupBand group_band(const Comparison *comparison, const RunGroup *run_group, guint band)
{
    GroupBand mean = {0};
    for (int run = 0; run < run_group->count; run++) {
        const ReportBand *one = band_at(comparison, run_group->first + run, band);
        mean.normalised_map += one->normalised_map / run_group->count;
        mean.recall_interval.low += one->recall_interval.low / run_group->count;
        mean.recall_interval.high += one->recall_interval.high / run_group->count;
    }
    return mean;
}

// Half of Welch's interval for the difference of two means. A single run has no spread to add.
static double training_reach(const ScoreDifference *difference, MapKind kind)
{
    double variance = 0, unsteadiness = 0;
    for (int side = 0; side < 2; side++) {
        const GroupScores *group_scores = side ? difference->of : difference->against;
        const int runs = group_scores->run_group->count;
        if (runs < 2)
            continue;
        const double of_mean = pow(group_scores->spread[kind], 2) / runs;
        variance += of_mean;
        unsteadiness += of_mean * of_mean / (runs - 1);
    }
    return unsteadiness > 0
               ? sqrt(variance) * student_quantile(variance * variance / unsteadiness + 1e-9)
               : 0;
}

void difference_measure(ScoreDifference *difference)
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

char *difference_name(const ScoreDifference *difference, const char *joint)
{
    return g_strconcat(difference->of->run_group->name, joint, difference->against->run_group->name,
                       NULL);
}

bool difference_is_real(const ScoreDifference *difference, MapKind kind)
{
    const ScoreDifference *apart = difference->ungrouped;
    if (difference->confounds || !apart)
        return false;
    return beyond_chance(difference, kind) && beyond_chance(apart, kind) &&
           difference->value[kind] * apart->value[kind] > 0;
}

static Repeats repeats_of(const Comparison *comparison, const GroupScores *group_scores)
{
    const Evaluation *const *all = (const Evaluation *const *)comparison->evaluations->pdata;
    return (Repeats){all + group_scores->run_group->first, group_scores->run_group->count};
}

NamedRepeats *comparison_models(const Comparison *comparison)
{
    NamedRepeats *models = g_new(NamedRepeats, comparison->group_count);
    for (int i = 0; i < comparison->group_count; i++)
        models[i] = (NamedRepeats){comparison->run_groups[i].name,
                                   repeats_of(comparison, group_scores_at(comparison, 0, i))};
    return models;
}

static unsigned find_confounds(const Comparison *comparison, const ScoreDifference *difference)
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
    const int count = comparison->group_count;
    for (int against = 0; against < (count <= MOST_COMPARED_IN_PAIRS ? count : 1); against++) {
        for (int of = against + 1; of < count; of++) {
            ScoreDifference difference = {.of = group_scores_at(comparison, slice, of),
                                          .against = group_scores_at(comparison, slice, against)};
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
    for (int slice = 0; slice < comparison->slice_count + comparison->band_count; slice++) {
        const ReportRow *row = row_of(comparison, 0, slice)->ungrouped;
        if (!row)
            continue;
        const int band = slice - comparison->slice_count;
        const int other = band < 0 ? (int)(row - row_of(apart, 0, 0)) : apart->slice_count + band;
        for (int i = 0; i < comparison->group_count; i++)
            comparison->group_scores[slice * comparison->group_count + i].ungrouped =
                group_scores_at(apart, other, i);
        for (int i = 0; i < pairs; i++)
            g_array_index(comparison->differences, ScoreDifference, slice * pairs + i).ungrouped =
                &g_array_index(apart->differences, ScoreDifference, other * pairs + i);
    }
}

// Takes the array of reports.
static Comparison *compare_reports(const GArray *run_groups, GPtrArray *reports)
{
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.run_groups = (const RunGroup *)run_groups->data,
                               .group_count = (int)run_groups->len,
                               .evaluations = g_ptr_array_new(),
                               .reports = reports,
                               .differences = g_array_new(FALSE, FALSE, sizeof(ScoreDifference))};
    for (guint i = 0; i < reports->len; i++)
        g_ptr_array_add(comparison->evaluations,
                        (void *)comparison_report(comparison, (int)i)->evaluation);
    comparison->slice_count = (int)comparison_report(comparison, 0)->rows->len;
    comparison->band_count = (int)comparison_report(comparison, 0)->bands->len;
    const int slices = comparison->slice_count + comparison->band_count;
    comparison->group_scores = g_new(GroupScores, (size_t)slices * run_groups->len);
    for (int slice = 0, at = 0; slice < slices; slice++) {
        for (guint i = 0; i < run_groups->len; i++)
            comparison->group_scores[at++] =
                group_scores_new(comparison, &comparison->run_groups[i], slice);
        add_differences(comparison, slice);
    }
    if (comparison_report(comparison, 0)->ungrouped) {
        GPtrArray *apart = g_ptr_array_new();
        for (guint i = 0; i < reports->len; i++)
            g_ptr_array_add(apart, comparison_report(comparison, (int)i)->ungrouped);
        comparison->ungrouped = compare_reports(run_groups, apart);
    }
    link_ungrouped(comparison);
    return comparison;
}

Comparison *comparison_new(const GArray *run_groups, const GPtrArray *evaluations,
                           ReportOptions options)
{
    GPtrArray *reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    for (guint i = 0; i < evaluations->len; i++)
        g_ptr_array_add(reports, report_new(evaluations->pdata[i], options));
    return compare_reports(run_groups, reports);
}

void comparison_free(Comparison *comparison)
{
    const int slices = comparison->slice_count + comparison->band_count;
    for (int i = 0; i < slices * comparison->group_count; i++)
        g_free(comparison->group_scores[i].resampled);
    g_free(comparison->group_scores);
    g_clear_pointer(&comparison->ungrouped, comparison_free);
    g_ptr_array_unref(comparison->evaluations);
    g_array_unref(comparison->differences);
    g_ptr_array_unref(comparison->reports);
    g_free(comparison);
}

#include "reports/scores_json.h"

#include "formats/json_values.h"
#include "reports/bands.h"

enum { SCORE_DECIMALS = 9 };

static json_t *json_score(double value)
{
    return json_rounded(value, SCORE_DECIMALS);
}

// 0 is unknown.
static json_t *json_known(int64_t number)
{
    return number ? json_integer(number) : json_null();
}

static json_t *json_interval(Interval interval)
{
    return isnan(interval.low)
               ? json_null()
               : json_pack("[oo]", json_score(interval.low), json_score(interval.high));
}

static json_t *add_intervals(json_t *object, const Interval intervals[MAP_KINDS])
{
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        g_autofree char *key = g_strconcat(MEASURE_KEYS[kind], "_interval", NULL);
        json_object_set_new(object, key, json_interval(intervals[kind]));
    }
    return object;
}

static json_t *add_maps(json_t *object, const Scores *scores)
{
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        json_object_set_new(object, MEASURE_KEYS[kind], json_score(scores_map(scores, kind)));
    return object;
}

static json_t *json_box_style(const BoxStyle *style)
{
    if (!style->photos)
        return json_null();
    return json_pack("{si so so}", "photos", style->photos, "label_side",
                     json_rounded(1 / style->side, 3), "resized",
                     add_maps(json_object(), &style->resized));
}

static json_t *json_provenance(const Provenance *provenance)
{
    const ModelCost *cost = &provenance->cost;
    const Speed *speed = &provenance->speed;
    json_t *timed =
        speed->photos ? json_pack("{so si so so}", "seconds_per_photo", json_score(speed->seconds),
                                  "photos", speed->photos, "device", json_text(speed->device),
                                  "computed_in", json_text(speed->computed_in))
                      : json_null();
    return json_pack(
        "{so so so so so so so so so so}", "network", json_text(provenance->network),
        "started_from", json_text(provenance->start), "size", json_known(provenance->size), "steps",
        json_known(provenance->steps), "batch", json_known(provenance->batch), "train_photos",
        json_known(provenance->photos), "parameters", json_known(cost->parameters), "flops",
        json_known((int64_t)cost->flops), "weights_bytes", json_known(cost->bytes), "speed", timed);
}

static json_t *json_heading(const Report *report)
{
    static const char *const sources[] = {[THRESHOLD_FROM_VAL] = "val",
                                          [THRESHOLD_FROM_WEIGHTS] = "weights",
                                          [THRESHOLD_GIVEN] = "given",
                                          [THRESHOLD_DEFAULT] = "default",
                                          [THRESHOLD_FROM_SCORED] = "scored"};
    const Evaluation *evaluation = report->evaluation;
    json_t *object = json_pack(
        "{so so so sb ss ss sf ss}", "run", json_text(evaluation->run->name), "computed_in",
        json_text(evaluation->computed_in), "counted_in", json_text(evaluation->counted_in),
        "finished", evaluation->run->finished, "split", report_part_name(report), "protocol",
        PROTOCOL_NAMES[evaluation->protocol], "threshold", evaluation->threshold, "threshold_from",
        sources[evaluation->threshold_source]);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"iou", json_score(evaluation->iou)},
        {"box_style", json_box_style(&evaluation->box_style)},
        {"cap", json_known(matches_cap(evaluation->matches))},
        {"cut_score", json_score(evaluation->cut_score > 0 ? evaluation->cut_score : NAN)},
        {"cut_count", json_known(evaluation->cut_count)},
        {"grouped_with_train", json_integer(evaluation->grouped_with_train)},
        {"leaked", json_integer(evaluation->leaked)},
        {"repeated", json_integer(evaluation->repeated)},
        {"undetected", json_integer(evaluation->undetected)},
        {"relabelled", json_integer(evaluation->relabelled)},
        {"relabelled_in_training", json_integer(evaluation->relabelled_in_training)},
        {"from_prelabels", json_integer(scored_from_prelabels(evaluation))},
        {"pseudo_labelled", json_integer(evaluation->run->pseudo_labelled)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    return object;
}

static json_t *json_figures(const ReportRow *row)
{
    const Scores *scores = &row->scores;
    return json_pack("{si si si sb so so so so so so so so so}", "photos", row->photos, "groups",
                     row->groups, "fruit", scores->fruit, "too_small", too_small(row->photos),
                     "precision", json_score(scores->precision), "recall",
                     json_score(scores->recall), "f1", json_score(scores->f1), "map50",
                     json_score(scores->map50), "map50_95", json_score(scores->map50_95),
                     "map_at_iou", json_score(scores->map_at_iou), "ap_small",
                     json_score(scores->ap_by_size[SIZE_SMALL]), "ap_medium",
                     json_score(scores->ap_by_size[SIZE_MEDIUM]), "ap_large",
                     json_score(scores->ap_by_size[SIZE_LARGE]));
}

static json_t *add_scores(json_t *object, const Report *report, const ReportRow *row)
{
    json_object_update_new(object, json_figures(row));
    json_object_update_new(object,
                           json_pack("{sf si so}", "threshold", report->evaluation->threshold,
                                     "grouped_with_train", row->grouped, "ungrouped",
                                     row->ungrouped ? json_figures(row->ungrouped) : json_null()));
    return object;
}

json_t *scores_json(const Report *report)
{
    return add_scores(json_heading(report), report, &g_array_index(report->rows, ReportRow, 0));
}

static json_t *json_row(const Report *report, const ReportRow *row)
{
    json_t *object = json_pack("{so so}", "by", json_text(row->by), "slice", json_text(row->slice));
    return add_intervals(add_scores(object, report, row), row->interval);
}

static json_t *json_band(const ReportBand *band)
{
    const ReportRow *row = &band->row;
    json_t *object = json_pack(
        "{ss ss si si si sb si si so so so}", "by", FRACTION_NAMES[band->kind], "band", row->slice,
        "photos", row->photos, "groups", row->groups, "fruit", row->scores.fruit, "too_small",
        too_small(row->photos), "given", band->given, "found", band->found, "recall",
        json_score(row->scores.recall), "recall_interval", json_interval(band->recall_interval),
        "map_normalised", json_score(band->normalised_map));
    return add_intervals(add_maps(object, &row->scores), row->interval);
}

static json_t *json_bands(const Report *report)
{
    json_t *bands = json_array();
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = report_band(report, i);
        json_t *object = json_band(band);
        json_object_set_new(object, "grouped_with_train", json_integer(band->row.grouped));
        json_object_set_new(object, "ungrouped", json_band(ungrouped_band(report, i)));
        json_array_append_new(bands, object);
    }
    return bands;
}

static json_t *json_tally(const char *key, const char *name, const ErrorTally *tally)
{
    json_t *object =
        json_pack("{so si si si si so so}", key, json_text(name), "photos", tally->photos,
                  "grouped_with_train", tally->grouped, "fruit", tally_fruit(tally), "detected",
                  tally->detected, "count_error", json_score(tally_count_error(tally)),
                  "count_bias", json_score(tally_count_bias(tally)));
    for (MatchType type = 0; type < MATCH_IGNORED; type++)
        json_object_set_new(object, MATCH_NAMES[type], json_integer(tally->types[type]));
    return object;
}

static json_t *json_confusion(const Errors *errors)
{
    const Dataset *dataset = errors->evaluation->dataset;
    const int side = dataset->class_count + 1;
    json_t *classes = json_array(), *counts = json_array();
    for (int row = 0; row < side; row++) {
        json_t *cells = json_array();
        for (int column = 0; column < side; column++)
            json_array_append_new(cells, json_integer(errors->confusion[row * side + column]));
        json_array_append_new(counts, cells);
        json_array_append_new(classes, json_text(row < side - 1 ? dataset->classes[row] : NULL));
    }
    return json_pack("{so so}", "classes", classes, "counts", counts);
}

static json_t *json_errors(const Errors *errors)
{
    json_t *subsets = json_array(), *worst = json_array(), *suspects = json_array();
    for (Subset subset = SUBSET_NONE; subset < SUBSET_COUNT; subset++)
        json_array_append_new(
            subsets, json_tally("subset", subset_or_all(subset), errors_of(errors, subset)));
    if (errors->all.grouped)
        json_array_append_new(subsets, json_tally("subset", "ungrouped", &errors->ungrouped));
    for (guint i = 0; i < errors->photos->len; i++) {
        const PhotoErrors *photo = &g_array_index(errors->photos, PhotoErrors, i);
        json_array_append_new(worst, json_tally("path", photo->photo->path, &photo->tally));
    }
    for (guint i = 0; i < errors->suspects->len; i++) {
        const Suspect *suspect = &g_array_index(errors->suspects, Suspect, i);
        const char *name = errors->evaluation->dataset->classes[suspect->finding.detected_as];
        json_t *box = json_pack("{so so so}", "path", json_text(suspect->photo->path), "class",
                                json_text(name), "score", json_rounded(suspect->finding.score, 6));
        json_add_box(box, suspect->finding.box, 2);
        json_array_append_new(suspects, box);
    }
    return json_pack("{so so so so}", "errors", subsets, "confusion", json_confusion(errors),
                     "worst_photos", worst, "likely_unlabelled", suspects);
}

json_t *report_json(const Report *report, const Errors *errors)
{
    json_t *object = json_heading(report), *rows = json_array();
    for (guint i = 0; i < report->rows->len; i++)
        json_array_append_new(rows, json_row(report, &g_array_index(report->rows, ReportRow, i)));
    json_object_update_new(object, json_provenance(&report->evaluation->provenance));
    json_object_set_new(object, "leads", json_string(bands_lead(report) ? "bands" : "rows"));
    json_object_set_new(object, "rows", rows);
    json_object_set_new(object, "bands", json_bands(report));
    if (errors)
        json_object_update_new(object, json_errors(errors));
    return object;
}

static json_t *json_slice(const GroupScores *group_scores, const Interval intervals[MAP_KINDS])
{
    const ReportRow *row = group_scores->row;
    json_t *object =
        json_pack("{so si so so si si si sb}", "run", json_text(group_scores->run_group->name),
                  "grouped_with_train", row->grouped, "by", json_text(row->by), "slice",
                  json_text(row->slice), "photos", row->photos, "groups", row->groups, "fruit",
                  row->scores.fruit, "too_small", too_small(row->photos));
    return add_intervals(object, intervals);
}

static json_t *json_group_scores(const Comparison *comparison, const GroupScores *group_scores)
{
    json_t *object = json_slice(group_scores, group_scores->interval), *spread = json_object();
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        json_object_set_new(object, MEASURE_KEYS[measure], json_score(group_scores->mean[measure]));
        json_object_set_new(spread, MEASURE_KEYS[measure],
                            json_score(group_scores->spread[measure]));
    }
    const RunGroup *run_group = group_scores->run_group;
    const Report *first = comparison_report(comparison, run_group->first);
    json_object_update_new(
        object, json_pack("{so si so}", "threshold",
                          json_score(run_group->count == 1 ? first->evaluation->threshold : NAN),
                          "runs", run_group->count, "spread", spread));
    return object;
}

static json_t *json_difference(const ScoreDifference *difference)
{
    json_t *object = json_slice(difference->of, difference->interval);
    json_object_set_new(object, "against", json_text(difference->against->run_group->name));
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        g_autofree char *real = g_strconcat(MEASURE_KEYS[kind], "_real", NULL);
        json_object_set_new(object, MEASURE_KEYS[kind], json_score(difference->value[kind]));
        json_object_set_new(object, real, json_boolean(difference_is_real(difference, kind)));
    }
    json_t *confounds = json_array();
    for (Confound confound = 0; confound < CONFOUND_COUNT; confound++)
        if (difference->confounds >> confound & 1)
            json_array_append_new(confounds, json_string(CONFOUND_NAMES[confound]));
    json_object_set_new(object, "differ_in", confounds);
    return object;
}

json_t *comparison_json(const Comparison *comparison)
{
    json_t *runs = json_array(), *rows = json_array(), *differences = json_array(),
           *band_differences = json_array();
    for (guint i = 0; i < comparison->reports->len; i++) {
        const Report *report = comparison_report(comparison, (int)i);
        json_t *run =
            add_scores(json_heading(report), report, &g_array_index(report->rows, ReportRow, 0));
        json_object_set_new(run, "unshared", json_integer(report->evaluation->unshared));
        json_object_update_new(run, json_provenance(&report->evaluation->provenance));
        json_object_set_new(run, "bands", json_bands(report));
        json_array_append_new(runs, run);
    }
    for (int i = 0; i < comparison->slice_count * comparison->group_count; i++) {
        const GroupScores *group_scores = &comparison->group_scores[i],
                          *apart = group_scores->ungrouped;
        json_t *row = json_group_scores(comparison, group_scores);
        json_object_set_new(row, "ungrouped",
                            apart ? json_group_scores(comparison, apart) : json_null());
        json_array_append_new(rows, row);
    }
    for (guint i = 0; i < comparison->differences->len; i++) {
        const ScoreDifference *difference =
                                  &g_array_index(comparison->differences, ScoreDifference, i),
                              *apart = difference->ungrouped;
        json_t *row = json_difference(difference);
        json_object_set_new(row, "ungrouped", apart ? json_difference(apart) : json_null());
        const bool of_band = (int)i >= comparison->slice_count * pair_count(comparison);
        json_array_append_new(of_band ? band_differences : differences, row);
    }
    return json_pack("{so so so so}", "runs", runs, "rows", rows, "differences", differences,
                     "band_differences", band_differences);
}

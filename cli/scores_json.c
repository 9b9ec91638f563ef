#include "cli/scores_json.h"

#include "cli/json.h"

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
    return json_pack("{si si sb so so so so so so so}", "photos", row->photos, "fruit",
                     scores->fruit, "too_small", too_small(row->photos), "precision",
                     json_score(scores->precision), "recall", json_score(scores->recall), "map50",
                     json_score(scores->map50), "map50_95", json_score(scores->map50_95),
                     "ap_small", json_score(scores->ap_by_size[SIZE_SMALL]), "ap_medium",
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

void print_scores_json(const Report *report)
{
    json_print_line(
        add_scores(json_heading(report), report, &g_array_index(report->rows, ReportRow, 0)));
}

static json_t *json_row(const Report *report, const ReportRow *row)
{
    json_t *object = json_pack("{so so}", "by", json_text(row->by), "slice", json_text(row->slice));
    add_scores(object, report, row);
    json_object_set_new(object, "map50_interval", json_interval(row->map50_interval));
    json_object_set_new(object, "map50_95_interval", json_interval(row->map50_95_interval));
    return object;
}

static json_t *json_band(const ReportBand *band)
{
    return json_pack("{ss ss si si sb si si so so}", "by", SHARE_NAMES[band->kind], "band",
                     band->name, "photos", band->photos, "fruit", band->fruit, "too_small",
                     too_small(band->photos), "given", band->given, "found", band->found, "recall",
                     json_score(band->recall), "recall_interval",
                     json_interval(band->recall_interval));
}

static json_t *json_bands(const Report *report)
{
    json_t *bands = json_array();
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = &g_array_index(report->bands, ReportBand, i),
                         *apart = ungrouped_band(report, i);
        json_t *object = json_band(band);
        json_object_set_new(object, "grouped_with_train",
                            json_integer(band->photos - apart->photos));
        json_object_set_new(object, "ungrouped", json_band(apart));
        json_array_append_new(bands, object);
    }
    return bands;
}

static json_t *json_tally(const char *key, const char *name, const FateTally *tally)
{
    json_t *object =
        json_pack("{so si si si si so so}", key, json_text(name), "photos", tally->photos,
                  "grouped_with_train", tally->grouped, "fruit", tally_fruit(tally), "detected",
                  tally->detected, "count_error", json_score(tally_count_error(tally)),
                  "count_bias", json_score(tally_count_bias(tally)));
    for (Fate fate = 0; fate < FATE_IGNORED; fate++)
        json_object_set_new(object, FATE_NAMES[fate], json_integer(tally->fates[fate]));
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

void print_report_json(const Report *report, const Errors *errors)
{
    json_t *object = json_heading(report), *rows = json_array();
    for (guint i = 0; i < report->rows->len; i++)
        json_array_append_new(rows, json_row(report, &g_array_index(report->rows, ReportRow, i)));
    json_object_set_new(object, "rows", rows);
    json_object_set_new(object, "bands", json_bands(report));
    if (errors)
        json_object_update_new(object, json_errors(errors));
    json_print_line(object);
}

static json_t *json_slice(const Standing *standing, const Interval intervals[MAP_KINDS])
{
    const ReportRow *row = standing->row;
    return json_pack("{so si so so si si sb so so}", "run", json_text(standing->contender->name),
                     "grouped_with_train", row->grouped, "by", json_text(row->by), "slice",
                     json_text(row->slice), "photos", row->photos, "fruit", row->scores.fruit,
                     "too_small", too_small(row->photos), "map50_interval",
                     json_interval(intervals[MAP50]), "map50_95_interval",
                     json_interval(intervals[MAP50_95]));
}

static json_t *json_standing(const Comparison *comparison, const Standing *standing)
{
    json_t *object = json_slice(standing, standing->interval), *spread = json_object();
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        json_object_set_new(object, MEASURE_KEYS[measure], json_score(standing->mean[measure]));
        json_object_set_new(spread, MEASURE_KEYS[measure], json_score(standing->spread[measure]));
    }
    const Contender *contender = standing->contender;
    const Report *first = comparison_report(comparison, contender->first);
    json_object_update_new(
        object, json_pack("{so si so}", "threshold",
                          json_score(contender->count == 1 ? first->evaluation->threshold : NAN),
                          "runs", contender->count, "spread", spread));
    return object;
}

static json_t *json_difference(const Difference *difference)
{
    json_t *object = json_slice(difference->of, difference->interval);
    json_object_set_new(object, "against", json_text(difference->against->contender->name));
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        json_object_set_new(object, MEASURE_KEYS[kind], json_score(difference->value[kind]));
    json_t *confounds = json_array();
    for (Confound confound = 0; confound < CONFOUND_COUNT; confound++)
        if (difference->confounds >> confound & 1)
            json_array_append_new(confounds, json_string(CONFOUND_NAMES[confound]));
    json_object_update_new(object, json_pack("{so sb sb}", "differ_in", confounds, "map50_real",
                                             difference_is_real(difference, MAP50), "map50_95_real",
                                             difference_is_real(difference, MAP50_95)));
    return object;
}

static json_t *json_provenance(const Provenance *provenance)
{
    return json_pack("{so so so so so so}", "network", json_text(provenance->network),
                     "started_from", json_text(provenance->start), "size",
                     json_known(provenance->size), "steps", json_known(provenance->steps), "batch",
                     json_known(provenance->batch), "train_photos", json_known(provenance->photos));
}

void print_comparison_json(const Comparison *comparison)
{
    json_t *runs = json_array(), *rows = json_array(), *differences = json_array();
    for (guint i = 0; i < comparison->reports->len; i++) {
        const Report *report = comparison_report(comparison, (int)i);
        json_t *run =
            add_scores(json_heading(report), report, &g_array_index(report->rows, ReportRow, 0));
        json_object_set_new(run, "unshared", json_integer(report->evaluation->unshared));
        json_object_update_new(run, json_provenance(&report->evaluation->provenance));
        json_object_set_new(run, "bands", json_bands(report));
        json_array_append_new(runs, run);
    }
    for (int i = 0; i < comparison->slice_count * comparison->contender_count; i++) {
        const Standing *standing = &comparison->standings[i], *apart = standing->ungrouped;
        json_t *row = json_standing(comparison, standing);
        json_object_set_new(row, "ungrouped",
                            apart ? json_standing(comparison, apart) : json_null());
        json_array_append_new(rows, row);
    }
    for (guint i = 0; i < comparison->differences->len; i++) {
        const Difference *difference = &g_array_index(comparison->differences, Difference, i),
                         *apart = difference->ungrouped;
        json_t *row = json_difference(difference);
        json_object_set_new(row, "ungrouped", apart ? json_difference(apart) : json_null());
        json_array_append_new(differences, row);
    }
    json_print_line(
        json_pack("{so so so}", "runs", runs, "rows", rows, "differences", differences));
}

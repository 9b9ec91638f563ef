// A comparison as one table, for a spreadsheet.
#include "reports/comparison.h"
#include "reports/wording.h"

static void add_provenance(Table *table, const Provenance *provenance)
{
    table_text(table, provenance->network);
    table_text(table, provenance->start);
    const int64_t numbers[] = {
        provenance->size,      provenance->steps,           provenance->batch,
        provenance->photos,    provenance->cost.parameters, (int64_t)provenance->cost.flops,
        provenance->cost.bytes};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        table_known(table, numbers[i]);
    table_number(table, provenance->speed.photos ? provenance->speed.seconds : NAN, CSV_DECIMALS);
}

static void add_verdict(Table *table, const ScoreDifference *difference)
{
    g_autofree char *confounds = difference ? confound_names(difference->confounds, " ") : NULL;
    table_text(table, confounds);
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        if (difference)
            table_truth(table, difference_is_real(difference, kind));
        else
            table_text(table, NULL);
    }
}

// `difference` is NULL for a run group's own scores.
static void add_row(Table *table, const Comparison *comparison, const GroupScores *group_scores,
                    const ScoreDifference *difference, const GroupBand *band)
{
    const Interval recall = band ? band->recall_interval : (Interval){NAN, NAN};
    const Report *report = comparison_report(comparison, 0);
    table_text(table, group_scores->run_group->name);
    table_text(table, difference ? difference->against->run_group->name : NULL);
    table_text(table, report_part_name(report));
    table_text(table, PROTOCOL_NAMES[report->evaluation->protocol]);
    table_text(table, group_scores->row->by);
    table_text(table, group_scores->row->slice);
    table_number(table, group_scores->run_group->count, 0);
    table_number(table, group_scores->row->photos, 0);
    table_number(table, group_scores->row->scores.fruit, 0);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        table_number(table, group_scores->mean[measure], CSV_DECIMALS);
        table_number(table, group_scores->spread[measure], CSV_DECIMALS);
    }
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        table_number(table, group_scores->interval[kind].low, CSV_DECIMALS);
        table_number(table, group_scores->interval[kind].high, CSV_DECIMALS);
    }
    table_number(table, recall.low, CSV_DECIMALS);
    table_number(table, recall.high, CSV_DECIMALS);
    table_truth(table, too_small(group_scores->row->photos));
    table_number(table, group_scores->row->grouped, 0);
    for (Measure measure = 0; measure < MEASURE_AP_SMALL; measure++)
        table_number(table, group_scores->ungrouped ? group_scores->ungrouped->mean[measure] : NAN,
                     CSV_DECIMALS);
    const Evaluation *first = comparison->evaluations->pdata[group_scores->run_group->first];
    add_provenance(table, difference ? &(Provenance){0} : &first->provenance);
    table_truth(table, is_cut(first));
    add_verdict(table, difference);
    table_number(table, group_scores->row->groups, 0);
    table_format(table, "%g", first->iou);
    table_number(table, band ? band->normalised_map : NAN, CSV_DECIMALS);
}

static GroupScores gap_of(const ScoreDifference *difference)
{
    GroupScores gap = *difference->of;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        gap.mean[measure] -= difference->against->mean[measure];
        gap.spread[measure] = NAN;
    }
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        gap.interval[kind] = difference->interval[kind];
    return gap;
}

static void add_difference(Table *table, const Comparison *comparison,
                           const ScoreDifference *difference)
{
    GroupScores gap = gap_of(difference), apart;
    if (difference->ungrouped) {
        apart = gap_of(difference->ungrouped);
        gap.ungrouped = &apart;
    }
    add_row(table, comparison, &gap, difference, NULL);
}

void comparison_print_csv(const Comparison *comparison, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_columns(table, "run,against,split,protocol,by,slice", ALIGN_LEFT);
    table_columns(table, "runs,photos,fruit", ALIGN_RIGHT);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        g_autofree char *titles =
            g_strdup_printf("%s,%s_sd", MEASURE_KEYS[measure], MEASURE_KEYS[measure]);
        table_columns(table, titles, ALIGN_RIGHT);
    }
    table_columns(table,
                  "map50_low,map50_high,map50_95_low,map50_95_high,map_at_iou_low,map_at_iou_high",
                  ALIGN_RIGHT);
    table_columns(table, "recall_low,recall_high,too_small,grouped_with_train", ALIGN_RIGHT);
    table_columns(table,
                  "map50_ungrouped,map50_95_ungrouped,map_at_iou_ungrouped,precision_ungrouped,"
                  "recall_ungrouped,f1_ungrouped",
                  ALIGN_RIGHT);
    table_columns(table,
                  "network,start,size,steps,batch,train_photos,parameters,flops,weights_bytes,"
                  "seconds_per_photo,cut_short",
                  ALIGN_RIGHT);
    table_columns(table,
                  "differ_in,map50_real,map50_95_real,map_at_iou_real,groups,iou,map_normalised",
                  ALIGN_RIGHT);
    for (int i = 0; i < comparison->slice_count * comparison->group_count; i++)
        add_row(table, comparison, &comparison->group_scores[i], NULL, NULL);
    for (int band = 0; band < comparison->band_count; band++) {
        for (int i = 0; i < comparison->group_count; i++) {
            const GroupBand means = group_band(comparison, &comparison->run_groups[i], band);
            add_row(table, comparison,
                    group_scores_at(comparison, comparison->slice_count + band, i), NULL, &means);
        }
    }
    for (guint i = 0; i < comparison->differences->len; i++)
        add_difference(table, comparison,
                       &g_array_index(comparison->differences, ScoreDifference, i));
    table_print_csv(table, to);
}

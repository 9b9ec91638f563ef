// A comparison's words and tables.
#include "base/words.h"
#include "formats/text.h"
#include "reports/bands.h"
#include "reports/comparison.h"
#include "reports/wording.h"

enum { NAME_ROOM = 18 };

#define UNCLEAR "unclear"

static const Evaluation *evaluation_at(const Comparison *comparison, int index)
{
    return comparison->evaluations->pdata[index];
}

static void add_mean(Table *table, const GroupScores *group_scores, Measure measure)
{
    if (isnan(group_scores->spread[measure]))
        table_percent(table, group_scores->mean[measure]);
    else
        table_format(table, "%.1f±%.1f", 100 * group_scores->mean[measure],
                     100 * group_scores->spread[measure]);
}

// Where they differ, the runs that have no threshold from val are named apart.
static bool thresholds_alike(const Comparison *comparison)
{
    bool alike = true;
    for (guint i = 1; i < comparison->reports->len; i++)
        alike &= evaluation_at(comparison, (int)i)->threshold_source ==
                 evaluation_at(comparison, 0)->threshold_source;
    return alike;
}

// The caller frees it.
static char *operating_points(const Comparison *comparison)
{
    return operating_points_words(evaluation_at(comparison, 0), thresholds_alike(comparison));
}

static void add_introduction(const Comparison *comparison, Document *document)
{
    const ReportRow *all = group_scores_at(comparison, 0, 0)->row;
    document_text(document, "Every run is scored on the same %s, with %d fruit%s.",
                  counted(all->photos, "photo"), all->scores.fruit,
                  too_small(all->photos) ? ": too few to support a conclusion" : "");
    const bool alike = thresholds_alike(comparison);
    g_autofree char *points = operating_points(comparison);
    document_text(document, "P, R and F1 are %s.", points);
    for (guint i = 0; i < comparison->reports->len; i++) {
        const Evaluation *evaluation = evaluation_at(comparison, (int)i);
        g_autofree char *prefix = g_strconcat(evaluation->run->name, ". ", NULL);
        if (!alike && evaluation->threshold_source == THRESHOLD_DEFAULT)
            document_text(document, "%sIts threshold is %g, %s.", prefix, evaluation->threshold,
                          threshold_reason(THRESHOLD_DEFAULT));
        if (!evaluation->run->finished)
            document_text(document, "%sIts training is unfinished.", prefix);
        add_photos_needing_care(document, evaluation, prefix);
    }
    explain_lead(document, comparison_report(comparison, 0));
}

// Runs that trained on the same photos and labels get the same letter.
static char data_letter(const Comparison *comparison, int index)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_int64_hash, g_int64_equal);
    const uint64_t data = evaluation_at(comparison, index)->provenance.data;
    for (int i = 0; evaluation_at(comparison, i)->provenance.data != data; i++)
        if (evaluation_at(comparison, i)->provenance.photos)
            g_hash_table_add(earlier, (void *)&evaluation_at(comparison, i)->provenance.data);
    return (char)('A' + g_hash_table_size(earlier) % 26);
}

// Whether another run began from other weights of the same name.
static bool stem_is_shared(const Comparison *comparison, const Provenance *own)
{
    for (int i = 0; own->start_digest && i < (int)comparison->evaluations->len; i++) {
        const Provenance *other = &evaluation_at(comparison, i)->provenance;
        if (other->start_digest && other->start_digest != own->start_digest &&
            g_strcmp0(other->start, own->start) == 0)
            return true;
    }
    return false;
}

static void add_provenances(const Comparison *comparison, Document *document)
{
    Table *table = document_table(document, "How each run was trained");
    table_columns(table, "run,network,start", ALIGN_LEFT);
    table_columns(table, "size,steps,batch,photos,data", ALIGN_RIGHT);
    bool imported = false, namesakes = false;
    for (int i = 0; i < (int)comparison->evaluations->len; i++) {
        const Run *run = evaluation_at(comparison, i)->run;
        const Provenance *provenance = &evaluation_at(comparison, i)->provenance;
        g_autofree char *start =
            provenance->start ? text_printable(provenance->start, 2 * NAME_ROOM) : NULL;
        imported |= run->imported;
        table_text(table, run->name);
        table_text(table, run->imported   ? "imported"
                          : run->built_in ? "built-in"
                                          : provenance->network);
        if (stem_is_shared(comparison, provenance)) {
            table_format(table, "%s (%04x)", start, (unsigned)(provenance->start_digest & 0xffff));
            namesakes = true;
        } else {
            table_text(table, start);
        }
        table_known(table, provenance->size);
        table_known(table, provenance->steps);
        table_known(table, provenance->batch);
        table_known(table, provenance->photos);
        table_text(table,
                   run->imported || run->built_in ? NULL : (char[]){data_letter(comparison, i), 0});
    }
    document_note(document, "Runs with the same letter trained on the same photos and labels, and "
                            "all or none of them also on unlabelled photos.");
    if (namesakes)
        document_note(document, "Starts with different codes differ: the weights were replaced, or "
                                "leaving GCFM out removed layers that they were trained with.");
    if (imported)
        document_note(document, "An imported run's start, size, steps and data are unknown, so its "
                                "gap is between these results, not between the methods.");
}

static void add_overall(const Comparison *comparison, bool ungrouped, Document *document)
{
    Table *table = scores_table(document, "Accuracy of each run", ungrouped);
    g_autofree char *points = operating_points(comparison);
    document_legend(document, "Scores are in percent, over %d fruit. P, R and F1 are %s.",
                    group_scores_at(comparison, 0, 0)->row->scores.fruit, points);
    table_column(table, "run", ALIGN_LEFT);
    if (has_repeats(comparison))
        table_column(table, "n", ALIGN_RIGHT);
    table_columns(table, "P,R,F1", ALIGN_RIGHT);
    table_map_columns(table, evaluation_at(comparison, 0), true);
    table_columns(table, "AP-S,AP-M,AP-L", ALIGN_RIGHT);
    table_spare_columns(table, SIZE_COUNT - SIZE_SMALL);
    for (int i = 0; i < comparison->group_count; i++) {
        const GroupScores *group_scores = group_scores_at(comparison, 0, i);
        table_text(table, group_scores->run_group->name);
        if (has_repeats(comparison))
            table_number(table, group_scores->run_group->count, 0);
        add_mean(table, group_scores, MEASURE_PRECISION);
        add_mean(table, group_scores, MEASURE_RECALL);
        add_mean(table, group_scores, MEASURE_F1);
        for (int shown = 0; shown < SHOWN_MAP_COUNT; shown++) {
            add_mean(table, group_scores, (Measure)SHOWN_MAPS[shown]);
            table_interval(table, group_scores->interval[SHOWN_MAPS[shown]]);
        }
        for (Measure measure = MEASURE_AP_SMALL; measure < MEASURE_COUNT; measure++)
            table_percent(table, group_scores->mean[measure]);
    }
    if (has_repeats(comparison))
        document_note(document, "Mean ± standard deviation over n runs.");
    if (comparison->ungrouped && evaluation_at(comparison->ungrouped, 0)->count == 0)
        document_note(document, NONE_UNGROUPED);
    document_note(document, SIZE_NOTE);
    note_intervals(document);
}

// The last rows of a table whose columns are these slices.
static void add_column_sizes(const Comparison *comparison, const GArray *slices, bool indented,
                             Table *table, Document *document)
{
    static const char *const titles[] = {"photos", "groups", "fruit"};
    bool marked = false;
    table_gap(table);
    for (size_t line = 0; line < G_N_ELEMENTS(titles); line++) {
        if (indented)
            table_text(table, "");
        table_text(table, titles[line]);
        for (guint i = 0; i < slices->len; i++) {
            const ReportRow *row =
                group_scores_at(comparison, g_array_index(slices, int, i), 0)->row;
            if (line == 0)
                marked |= table_photo_count(table, row->photos);
            else
                table_number(table, line == 1 ? row->groups : row->scores.fruit, 0);
        }
    }
    note_too_small(document, marked);
}

// A matrix of run groups by slices, from `first` for as many as fit a line. Returns the next.
static int add_matrix(const Comparison *comparison, MapKind kind, int first, bool ungrouped,
                      Document *document)
{
    g_autofree char *caption =
        g_strdup_printf("%s of each run, by slice", map_name(evaluation_at(comparison, 0), kind));
    Table *table = scores_table(document, caption, ungrouped);
    document_legend(document, "Scores are in percent%s.",
                    has_repeats(comparison) ? ", as mean ± standard deviation" : "");
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(int));
    table_column(table, "run", ALIGN_LEFT);
    const int narrowest = has_repeats(comparison) ? 10 : 6;
    int end = first;
    for (int width = NAME_ROOM; end < comparison->slice_count; end++) {
        g_autofree char *title =
            text_printable(group_scores_at(comparison, end, 0)->row->slice, 2 * NAME_ROOM);
        width += 2 + MAX(narrowest, text_width(title));
        if (width > LINE_WIDTH)
            break;
        table_column(table, title, ALIGN_RIGHT);
        g_array_append_val(slices, end);
    }
    for (int i = 0; i < comparison->group_count; i++) {
        table_text(table, comparison->run_groups[i].name);
        for (int slice = first; slice < end; slice++)
            add_mean(table, group_scores_at(comparison, slice, i), (Measure)kind);
    }
    add_column_sizes(comparison, slices, false, table, document);
    return end;
}

// One run group's rows, under columns that are these slices.
static void add_band_rows(const Comparison *comparison, int run_group, const GArray *slices,
                          Table *table)
{
    enum { RECALL, RECALL_INTERVAL, MAP, MAP_INTERVAL, STRICT_MAP, NORMALISED, LINES };
    const char *const titles[] = {
        "R",      "95% CI",   map_name(evaluation_at(comparison, 0), MAP_AT_IOU),
        "95% CI", "mAP50:95", "norm."};
    const RunGroup *runs = &comparison->run_groups[run_group];
    for (int line = 0; line < LINES; line++) {
        table_text(table, line ? "" : runs->name);
        table_text(table, titles[line]);
        for (guint i = 0; i < slices->len; i++) {
            const int slice = g_array_index(slices, int, i);
            const GroupScores *scores = group_scores_at(comparison, slice, run_group);
            const GroupBand band = group_band(comparison, runs, slice - comparison->slice_count);
            if (line == RECALL_INTERVAL || line == MAP_INTERVAL)
                table_interval(table, line == MAP_INTERVAL ? scores->interval[MAP_AT_IOU]
                                                           : band.recall_interval);
            else if (line == NORMALISED)
                table_percent(table, band.normalised_map);
            else
                add_mean(table, scores,
                         line == RECALL ? MEASURE_RECALL
                         : line == MAP  ? MEASURE_MAP_AT_IOU
                                        : MEASURE_MAP50_95);
        }
    }
}

// Run groups by the bands of one fraction, which start at `first`.
static void add_bands(const Comparison *comparison, int first, bool ungrouped, Document *document)
{
    const Report *report = comparison_report(comparison, 0);
    const FractionKind kind = report_band(report, first)->kind;
    g_autofree char *points = operating_points(comparison);
    g_autofree char *caption = g_strdup_printf(
        "Accuracy of each run, by each fruit's %s",
        kind == FRACTION_BEHIND ? "fraction behind other fruit" : FRACTION_NAMES[kind]);
    Table *table = scores_table(document, caption, ungrouped);
    document_legend(document, "Scores are in percent%s. R is %s.",
                    has_repeats(comparison) ? ", as mean ± standard deviation" : "", points);
    table_columns(table, "run,score", ALIGN_LEFT);
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(int));
    for (int band = first; band < first + BAND_COUNT; band++) {
        if (!band_is_shown(report, band))
            continue;
        table_column(table, report_band(report, band)->row.slice, ALIGN_RIGHT);
        g_array_append_vals(slices, &(int){comparison->slice_count + band}, 1);
    }
    for (int i = 0; i < comparison->group_count; i++) {
        if (i > 0)
            table_gap(table);
        add_band_rows(comparison, i, slices, table);
    }
    note_band_rules(document, report->evaluation);
    note_fraction_sources(document, report->evaluation);
    add_column_sizes(comparison, slices, true, table, document);
}

static const char *verdict_of(const ScoreDifference *difference, const Evaluation *evaluation)
{
    const char *const verdicts[] = {"neither", map_name(evaluation, MAP_AT_IOU), "mAP50:95",
                                    "both"};
    if (isnan(difference->interval[MAP50].low))
        return NULL;
    int real = 0;
    bool beyond = false;
    for (int i = 0; i < SHOWN_MAP_COUNT; i++) {
        real |= difference_is_real(difference, SHOWN_MAPS[i]) << i;
        beyond |= beyond_chance(difference, SHOWN_MAPS[i]);
    }
    return beyond && !real ? UNCLEAR : verdicts[real];
}

static void add_difference(Table *table, const ScoreDifference *difference, const char *verdict)
{
    g_autofree char *name = difference_name(difference, " minus ");
    table_text(table, name);
    for (int i = 0; i < SHOWN_MAP_COUNT; i++) {
        const Interval interval = difference->interval[SHOWN_MAPS[i]];
        table_format(table, "%+.1f", 100 * difference->value[SHOWN_MAPS[i]]);
        if (isnan(interval.low))
            table_text(table, NULL);
        else // rounded outwards
            table_format(table, "%+.1f to %+.1f", floor(1000 * interval.low) / 10,
                         ceil(1000 * interval.high) / 10);
    }
    g_autofree char *confounds = confound_names(difference->confounds, ", ");
    table_text(table, verdict);
    table_text(table, *confounds ? confounds : NULL);
}

static void note_verdicts(const Comparison *comparison, bool unclear, Document *document)
{
    document_note(document,
                  "Real: the interval leaves out 0, as 1 in 20 does by chance. It covers the "
                  "choice of photos, the same for both runs, %s.",
                  has_repeats(comparison) ? "and the spread of those that were repeated"
                                          : "but not the luck of one training");
    if (!has_repeats(comparison))
        document_advice(document, "`cit-study --seeds` measures that.");
    if (!unclear)
        return;
    document_note(document, "Unclear: the interval leaves out 0, but what the runs differ in may "
                            "explain the gap, or the photos in a group with train.");
    document_advice(document, "Train runs alike to compare their networks, as `cit-study` does.");
}

static void add_differences(const Comparison *comparison, int slice, bool ungrouped,
                            Document *document)
{
    const ReportRow *row = group_scores_at(comparison, slice, 0)->row;
    const int pairs = pair_count(comparison), band = slice - comparison->slice_count;
    if (row->scores.fruit == 0 ||
        (band >= 0 && !band_is_shown(comparison_report(comparison, 0), band)))
        return;
    g_autofree char *caption =
        slice ? g_strdup_printf("Differences in %s %s (%s, %s)", row->by, row->slice,
                                counted(row->photos, "photo"), counted(row->groups, "group"))
              : g_strdup("Differences on all photos");
    Table *table = scores_table(document, caption, ungrouped);
    document_legend(document, "Differences are in points, with paired intervals.");
    table_column(table, "runs", ALIGN_LEFT);
    table_map_columns(table, evaluation_at(comparison, 0), true);
    table_column(table, "real in", ALIGN_RIGHT);
    table_column(table, "differ in", ALIGN_LEFT);
    bool unclear = false;
    for (int i = 0; i < pairs; i++) {
        const ScoreDifference *difference =
            &g_array_index(comparison->differences, ScoreDifference, slice * pairs + i);
        const char *verdict = verdict_of(difference, evaluation_at(comparison, 0));
        add_difference(table, difference, verdict);
        unclear |= g_strcmp0(verdict, UNCLEAR) == 0;
    }
    if (slice == 0)
        note_verdicts(comparison, unclear, document);
}

static void add_all_differences(const Comparison *comparison, bool ungrouped, Document *document)
{
    for (int slice = 0; slice < comparison->slice_count + comparison->band_count; slice++)
        add_differences(comparison, slice, ungrouped, document);
}

static void add_matrices(const Comparison *comparison, bool ungrouped, Document *document)
{
    for (int i = 0; i < SHOWN_MAP_COUNT; i++)
        for (int slice = 1; slice < comparison->slice_count;)
            slice = add_matrix(comparison, SHOWN_MAPS[i], slice, ungrouped, document);
    if (comparison_report(comparison, 0)->has_subsets)
        note_fraction_sources(document, evaluation_at(comparison, 0));
}

static void add_scores(const Comparison *comparison, bool ungrouped, Document *document)
{
    const Report *first = comparison_report(comparison, 0);
    const bool bands_first = bands_lead(first);
    add_overall(comparison, ungrouped, document);
    if (!bands_first)
        add_matrices(comparison, ungrouped, document);
    for (int band = 0; band < comparison->band_count; band += BAND_COUNT)
        if (band_is_shown(first, band))
            add_bands(comparison, band, ungrouped, document);
    if (bands_first)
        add_matrices(comparison, ungrouped, document);
}

Document *comparison_document(const Comparison *comparison, const char *title, bool illustrated)
{
    const GPtrArray *evaluations = comparison->evaluations;
    Document *document = scored_document(title, (const Evaluation *const *)evaluations->pdata,
                                         (int)evaluations->len);
    const Comparison *apart = comparison->ungrouped;
    const bool any_apart = apart && evaluation_at(apart, 0)->count > 0;
    add_introduction(comparison, document);
    document_section(document, "Scores");
    add_provenances(comparison, document);
    g_autofree NamedRepeats *models = comparison_models(comparison);
    add_model_table(document, models, comparison->group_count);
    add_scores(comparison, false, document);
    if (any_apart)
        add_scores(apart, true, document);
    if (illustrated)
        comparison_add_figures(comparison, document);
    if (comparison->differences->len == 0)
        return document;
    document_section(document, "Differences");
    add_all_differences(comparison, false, document);
    if (any_apart)
        add_all_differences(apart, true, document);
    return document;
}

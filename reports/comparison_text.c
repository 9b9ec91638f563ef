// A comparison's words and tables.
#include "base/words.h"
#include "formats/text.h"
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

static void add_introduction(const Comparison *comparison, Document *document)
{
    const ReportRow *all = group_scores_at(comparison, 0, 0)->row;
    document_text(document, "Every run is scored on the same %s, with %d fruit%s.",
                  counted(all->photos, "photo"), all->scores.fruit,
                  too_small(all->photos) ? ": too few to support a conclusion" : "");
    const Evaluation *first = evaluation_at(comparison, 0);
    bool alike = true;
    for (guint i = 0; i < comparison->reports->len; i++)
        alike &= evaluation_at(comparison, (int)i)->threshold_source == first->threshold_source;
    document_text(document, "P and R are at IoU 0.5 and each run's threshold (%s).",
                  threshold_reason(alike ? first->threshold_source : THRESHOLD_FROM_VAL));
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
        table_text(table, run->imported ? "imported" : provenance->network);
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
        table_text(table, run->imported ? NULL : (char[]){data_letter(comparison, i), 0});
    }
    document_note(document, "Runs with the same letter trained on the same photos and labels, and "
                            "all or none of them also on unlabelled photos.");
    if (namesakes)
        document_note(document, "Starts with different codes differ: the weights were replaced, or "
                                "--no-gcfm took out layers that they were trained with.");
    if (imported)
        document_note(document, "An imported run's start, size, steps and data are unknown, so its "
                                "gap is between these results, not between the methods.");
}

static void add_overall(const Comparison *comparison, bool ungrouped, Document *document)
{
    Table *table = scores_table(document, "Scores on all photos", ungrouped);
    table_column(table, "run", ALIGN_LEFT);
    if (has_repeats(comparison))
        table_column(table, "n", ALIGN_RIGHT);
    table_columns(table, "P,R,mAP50,95% CI,mAP50:95,95% CI,AP-S,AP-M,AP-L", ALIGN_RIGHT);
    for (int i = 0; i < comparison->group_count; i++) {
        const GroupScores *group_scores = group_scores_at(comparison, 0, i);
        table_text(table, group_scores->run_group->name);
        if (has_repeats(comparison))
            table_number(table, group_scores->run_group->count, 0);
        add_mean(table, group_scores, MEASURE_PRECISION);
        add_mean(table, group_scores, MEASURE_RECALL);
        for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
            add_mean(table, group_scores, (Measure)kind);
            table_interval(table, group_scores->interval[kind]);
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

// A matrix of run groups by slices, from `first` for as many as fit a line. Returns the next.
static int add_matrix(const Comparison *comparison, MapKind kind, int first, bool ungrouped,
                      Document *document)
{
    g_autofree char *caption = g_strdup_printf("%s of each run, by slice", MAP_NAMES[kind]);
    Table *table = scores_table(document, caption, ungrouped);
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
    }
    for (int i = 0; i < comparison->group_count; i++) {
        table_text(table, comparison->run_groups[i].name);
        for (int slice = first; slice < end; slice++)
            add_mean(table, group_scores_at(comparison, slice, i), (Measure)kind);
    }
    bool marked = false;
    table_gap(table);
    table_text(table, "photos");
    for (int slice = first; slice < end; slice++)
        marked |= table_photo_count(table, group_scores_at(comparison, slice, 0)->row->photos);
    table_text(table, "fruit");
    for (int slice = first; slice < end; slice++)
        table_number(table, group_scores_at(comparison, slice, 0)->row->scores.fruit, 0);
    note_too_small(document, marked);
    return end;
}

// Contenders by the bands of one fraction, which start at `first`. Returns where they end.
static guint add_bands(const Comparison *comparison, guint first, guint count, bool ungrouped,
                       Document *document)
{
    const FractionKind kind = band_at(comparison, 0, first)->kind;
    g_autofree char *caption =
        g_strdup_printf("Recall of each run, by each fruit's %s", FRACTION_NAMES[kind]);
    Table *table = scores_table(document, caption, ungrouped);
    table_column(table, "run", ALIGN_LEFT);
    guint end = first;
    for (; end < count && band_at(comparison, 0, end)->kind == kind; end++)
        table_column(table, band_at(comparison, 0, end)->name, ALIGN_RIGHT);
    for (int i = 0; i < comparison->group_count; i++) {
        const RunGroup *run_group = &comparison->run_groups[i];
        table_text(table, run_group->name);
        for (guint band = first; band < end; band++)
            table_percent(table, group_band(comparison, run_group, band).recall);
        table_text(table, "  95% CI");
        for (guint band = first; band < end; band++)
            table_interval(table, group_band(comparison, run_group, band).recall_interval);
    }
    bool marked = false;
    table_gap(table);
    table_text(table, "photos");
    for (guint band = first; band < end; band++)
        marked |= table_photo_count(table, band_at(comparison, 0, band)->photos);
    table_text(table, "fruit");
    for (guint band = first; band < end; band++)
        table_number(table, band_at(comparison, 0, band)->fruit, 0);
    note_too_small(document, marked);
    return end;
}

static const char *verdict_of(const ScoreDifference *difference)
{
    static const char *const verdicts[] = {"neither", "mAP50", "mAP50:95", "both"};
    if (isnan(difference->interval[MAP50].low))
        return NULL;
    int real = 0;
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        real |= difference_is_real(difference, kind) << kind;
    const bool beyond = beyond_chance(difference, MAP50) || beyond_chance(difference, MAP50_95);
    return beyond && !real ? UNCLEAR : verdicts[real];
}

static void add_difference(Table *table, const ScoreDifference *difference)
{
    g_autofree char *name = difference_name(difference, " minus ");
    table_text(table, name);
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        const Interval interval = difference->interval[kind];
        table_format(table, "%+.1f", 100 * difference->value[kind]);
        if (isnan(interval.low))
            table_text(table, NULL);
        else // rounded outwards
            table_format(table, "%+.1f to %+.1f", floor(1000 * interval.low) / 10,
                         ceil(1000 * interval.high) / 10);
    }
    g_autofree char *confounds = confound_names(difference->confounds, ", ");
    table_text(table, verdict_of(difference));
    table_text(table, *confounds ? confounds : NULL);
}

static void add_differences(const Comparison *comparison, bool ungrouped, Document *document)
{
    Table *table = NULL;
    bool unclear = false;
    const ScoreDifference *all = (const ScoreDifference *)comparison->differences->data;
    const guint pairs = pair_count(comparison);
    for (guint i = 0; i < comparison->differences->len; i++) {
        const ReportRow *row = all[i].of->row;
        if (row->scores.fruit == 0)
            continue;
        if (i % pairs == 0) {
            g_autofree char *caption =
                i ? g_strdup_printf("Differences in %s %s (%s)", row->by, row->slice,
                                    counted(row->photos, "photo"))
                  : g_strdup("Differences on all photos");
            table = scores_table(document, caption, ungrouped);
            table_column(table, "runs", ALIGN_LEFT);
            table_columns(table, "mAP50,95% CI,mAP50:95,95% CI,real in", ALIGN_RIGHT);
            table_column(table, "differ in", ALIGN_LEFT);
        }
        add_difference(table, &all[i]);
        if (i + 1 == pairs)
            document_note(
                document,
                "Real: the interval leaves out 0, as 1 in 20 does by chance. It covers the "
                "choice of photos, the same for both runs, %s.",
                has_repeats(comparison)
                    ? "and the spread of those that were repeated"
                    : "but not the luck of one training, which `cit-study --seeds` measures");
        unclear |= i < pairs && g_strcmp0(verdict_of(&all[i]), UNCLEAR) == 0;
        if (i + 1 == pairs && unclear)
            document_note(document,
                          "Unclear: the interval leaves out 0, but what the runs differ in may "
                          "explain the gap, or the photos in a group with train. Train runs alike "
                          "to compare their networks, as `cit-study` does.");
    }
}

static void add_scores(const Comparison *comparison, bool ungrouped, Document *document)
{
    add_overall(comparison, ungrouped, document);
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        for (int slice = 1; slice < comparison->slice_count;)
            slice = add_matrix(comparison, kind, slice, ungrouped, document);
    const Report *first = comparison_report(comparison, 0);
    if (first->has_subsets)
        note_fraction_sources(document, first->evaluation);
    const guint bands = first->bands->len;
    for (guint band = 0; band < bands;)
        band = add_bands(comparison, band, bands, ungrouped, document);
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
    add_scores(comparison, false, document);
    if (any_apart)
        add_scores(apart, true, document);
    if (illustrated)
        comparison_add_figures(comparison, document);
    if (comparison->differences->len)
        document_section(document, "Differences");
    add_differences(comparison, false, document);
    if (any_apart)
        add_differences(apart, true, document);
    return document;
}

// A report's words and tables.
#include "base/words.h"
#include "reports/bands.h"
#include "reports/model_table.h"
#include "reports/wording.h"

static void note_score_without_grouped(const Report *report, Document *document)
{
    const ReportRow *all = g_array_index(report->rows, ReportRow, 0).ungrouped;
    if (all->photos == 0)
        document_note(document, NONE_UNGROUPED);
    else if (all->scores.fruit)
        document_note(document, "On the %s in no group with train: %s %.1f, mAP50:95 %.1f.",
                      counted(all->photos, "photo"), map_name(report->evaluation, MAP_AT_IOU),
                      100 * all->scores.map_at_iou, 100 * all->scores.map50_95);
}

// Such as "Accuracy by subset and class". The caller frees it.
static char *rows_caption(const Report *report)
{
    GString *caption = g_string_new("Accuracy");
    const char *last = report_row(report, report->rows->len - 1)->by;
    for (guint i = 1; i < report->rows->len; i++) {
        const ReportRow *row = report_row(report, i);
        if (i > 1 && g_str_equal(row->by, row[-1].by))
            continue;
        g_string_append(caption, i == 1 ? " by " : g_str_equal(row->by, last) ? " and " : ", ");
        g_auto(GStrv) keys = g_strsplit(row->by, ",", -1);
        g_autofree char *crossed = g_strjoinv(" with ", keys);
        g_string_append(caption, crossed);
    }
    return g_string_free(caption, FALSE);
}

// Returns whether it marked the row as too small.
static bool add_sizes(Table *table, const ReportRow *row)
{
    const bool marked = table_photo_count(table, row->photos);
    table_number(table, row->groups, 0);
    table_number(table, row->scores.fruit, 0);
    return marked;
}

static void add_maps(Table *table, const ReportRow *row, bool intervals)
{
    for (int i = 0; i < SHOWN_MAP_COUNT; i++) {
        table_percent(table, scores_map(&row->scores, SHOWN_MAPS[i]));
        if (intervals)
            table_interval(table, row->interval[SHOWN_MAPS[i]]);
    }
}

// The caller frees it.
static char *counting_sentence(const Evaluation *evaluation)
{
    g_autofree char *point = operating_point_words(evaluation);
    return g_strdup_printf("P, R and F1 are %s%s.",
                           protocol_is_ultralytics(evaluation->protocol) ? "class means " : "",
                           point);
}

static void add_rows(const Report *report, bool ungrouped, Document *document)
{
    g_autofree char *caption = rows_caption(report),
                    *counting = counting_sentence(report->evaluation);
    Table *table = scores_table(document, caption, ungrouped);
    document_legend(document, "Scores are in percent. %s", counting);
    table_column(table, "slice", ALIGN_LEFT);
    table_columns(table, "photos,groups,fruit,P,R,F1", ALIGN_RIGHT);
    table_map_columns(table, report->evaluation, report->has_intervals);
    table_columns(table, "AP-S,AP-M,AP-L", ALIGN_RIGHT);
    table_spare_columns(table, SIZE_COUNT - SIZE_SMALL);
    bool marked = false;
    for (guint i = 0; i < report->rows->len; i++) {
        const ReportRow *row = report_row(report, i);
        if (i > 0 && !g_str_equal(row->by, row[-1].by))
            table_gap(table);
        table_text(table, row->slice);
        marked |= add_sizes(table, row);
        table_percent(table, row->scores.precision);
        table_percent(table, row->scores.recall);
        table_percent(table, row->scores.f1);
        add_maps(table, row, report->has_intervals);
        for (FruitSize size = SIZE_SMALL; size < SIZE_COUNT; size++)
            table_percent(table, row->scores.ap_by_size[size]);
    }
    if (report->ungrouped)
        note_score_without_grouped(report, document);
    document_note(document, SIZE_NOTE);
    if (report->has_subsets)
        note_fraction_sources(document, report->evaluation);
    if (report->has_intervals)
        note_intervals(document);
    note_too_small(document, marked);
}

static void add_bands(const Report *report, bool ungrouped, Document *document)
{
    const ReportRow *all = report_row(report, 0);
    g_autofree char *point = operating_point_words(report->evaluation);
    Table *table = scores_table(document, "Accuracy by how hidden each fruit is", ungrouped);
    document_legend(
        document,
        "Occlusion is the fraction of a fruit behind leaves and branches; overlap, what it shares "
        "with other fruit; behind, what those hide. Scores are in percent. R is %s.",
        point);
    table_columns(table, "fruit's,fraction", ALIGN_LEFT);
    table_columns(table, "photos,groups,fruit,R,95% CI", ALIGN_RIGHT);
    table_map_columns(table, report->evaluation, true);
    table_column(table, "norm.", ALIGN_RIGHT);
    table_text(table, "all");
    table_text(table, "");
    bool marked = add_sizes(table, all), unknown_fruit = false;
    int found = 0;
    for (guint i = 0; i < BAND_COUNT; i++)
        found += report_band(report, i)->found;
    table_percent(table, (double)found / all->scores.fruit);
    table_text(table, "");
    add_maps(table, all, true);
    table_text(table, "");
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = report_band(report, i);
        if (!band_is_shown(report, i))
            continue;
        unknown_fruit |= band->index == BAND_UNKNOWN;
        if (band->index == 0)
            table_gap(table);
        table_text(table, band->index == 0 ? FRACTION_NAMES[band->kind] : "");
        table_text(table, band->row.slice);
        marked |= add_sizes(table, &band->row);
        table_percent(table, band->row.scores.recall);
        table_interval(table, band->recall_interval);
        add_maps(table, &band->row, true);
        table_percent(table, band->normalised_map);
    }
    note_band_rules(document, report->evaluation);
    note_fraction_sources(document, report->evaluation);
    if (unknown_fruit)
        document_advice(document, "Those that are unknown can be given with `cit-tag --from CSV`.");
    note_intervals(document);
    note_too_small(document, marked);
}

static void add_headlines(const Report *report, Document *document)
{
    const ReportRow *all = report_row(report, 0);
    const Scores *scores = &all->scores;
    g_autofree char *fruit =
        g_strdup_printf("of %d fruit in %s", scores->fruit, counted(all->photos, "photo"));
    for (int i = 0; i < SHOWN_MAP_COUNT; i++) {
        const MapKind kind = SHOWN_MAPS[i];
        g_autofree char *interval = interval_words(all->interval[kind]);
        document_headline(document, map_name(report->evaluation, kind), scores_map(scores, kind),
                          interval);
    }
    if (all->ungrouped != all)
        document_headline(document, map_name(report->evaluation, MAP_AT_IOU),
                          all->ungrouped->scores.map_at_iou, UNGROUPED);
    document_headline(document, "Precision", scores->precision, "of detections are right");
    document_headline(document, "Recall", scores->recall, fruit);
}

Document *report_introduction(const Report *report)
{
    const Evaluation *evaluation = report->evaluation;
    const Run *run = evaluation->run;
    g_autoptr(GString) subject = g_string_new(NULL);
    g_string_printf(subject, "%s %s", run->id ? "Run" : "Weights", run->name);
    if (run->subset != SUBSET_NONE)
        g_string_append_printf(subject, " (subset %s)", SUBSET_NAMES[run->subset]);
    if (run->imported || !run->finished)
        g_string_append(subject, run->imported ? " (imported)" : " (unfinished)");
    Document *document = scored_document(subject->str, &evaluation, 1);
    g_autofree char *counting = counting_sentence(evaluation);
    document_text(document, "%s", counting);
    if (evaluation->counted_in && g_strcmp0(evaluation->counted_in, evaluation->computed_in) != 0)
        document_text(
            document,
            "The network computed in %s for AP, and in %s for the rest, as it does in use.",
            evaluation->computed_in, evaluation->counted_in);
    else if (evaluation->computed_in)
        document_text(document, "The network computed in %s.", evaluation->computed_in);
    add_photos_needing_care(document, evaluation, "");
    if (evaluation->count == 0) {
        document_text(document, "That leaves nothing to score.");
        document_advice(document, "Make a split without leaks with `cit-split --new`, and train on "
                                  "it from weights that have not seen these photos.");
    }
    explain_lead(document, report);
    add_headlines(report, document);
    return document;
}

static void add_twice(void (*add)(const Report *, bool, Document *), const Report *report,
                      Document *document)
{
    add(report, false, document);
    if (report->ungrouped && report->ungrouped->evaluation->count > 0)
        add(report->ungrouped, true, document);
}

void report_add_tables(const Report *report, Document *document)
{
    document_section(document, "Scores");
    const bool bands_first = bands_lead(report);
    if (bands_first)
        add_twice(add_bands, report, document);
    add_twice(add_rows, report, document);
    if (report->bands->len && !bands_first)
        add_twice(add_bands, report, document);
    add_model_table(document, &(NamedRepeats){NULL, {&report->evaluation, 1}}, 1);
}

Document *report_document(const Report *report)
{
    Document *document = report_introduction(report);
    report_add_tables(report, document);
    return document;
}

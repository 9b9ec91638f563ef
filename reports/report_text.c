// A report's words and tables.
#include "base/words.h"
#include "reports/report.h"
#include "reports/wording.h"

static void note_score_without_grouped(const Report *report, Document *document)
{
    const ReportRow *all = g_array_index(report->rows, ReportRow, 0).ungrouped;
    if (all->photos == 0)
        document_note(document, NONE_UNGROUPED);
    else if (all->scores.fruit)
        document_note(document, "On the %s in no group with train: mAP50 %.1f, mAP50:95 %.1f.",
                      counted(all->photos, "photo"), 100 * all->scores.map50,
                      100 * all->scores.map50_95);
}

static void add_rows(const Report *report, bool ungrouped, Document *document)
{
    Table *table = scores_table(document, "Scores of each slice", ungrouped);
    table_column(table, "slice", ALIGN_LEFT);
    table_columns(table,
                  report->has_intervals
                      ? "photos,fruit,P,R,mAP50,95% CI,mAP50:95,95% CI,AP-S,AP-M,AP-L"
                      : "photos,fruit,P,R,mAP50,mAP50:95,AP-S,AP-M,AP-L",
                  ALIGN_RIGHT);
    table_spare_columns(table, SIZE_COUNT - SIZE_SMALL);
    bool marked = false;
    for (guint i = 0; i < report->rows->len; i++) {
        const ReportRow *row = &g_array_index(report->rows, ReportRow, i);
        if (i > 0 && !g_str_equal(row->by, row[-1].by))
            table_gap(table);
        table_text(table, row->slice);
        marked |= table_photo_count(table, row->photos);
        table_number(table, row->scores.fruit, 0);
        table_percent(table, row->scores.precision);
        table_percent(table, row->scores.recall);
        table_percent(table, row->scores.map50);
        if (report->has_intervals)
            table_interval(table, row->map50_interval);
        table_percent(table, row->scores.map50_95);
        if (report->has_intervals)
            table_interval(table, row->map50_95_interval);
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
    Table *table = scores_table(document, "Recall by how hidden each fruit is", ungrouped);
    table_columns(table, "each fruit's,fraction", ALIGN_LEFT);
    table_columns(table, "photos,fruit,found,R,95% CI,given,estimated", ALIGN_RIGHT);
    bool marked = false, unknown_fruit = false;
    for (guint i = 0; i < report->bands->len; i++) {
        const ReportBand *band = &g_array_index(report->bands, ReportBand, i);
        const bool first = i == 0 || band->kind != band[-1].kind;
        const bool unknown = g_str_equal(band->name, "unknown");
        unknown_fruit |= unknown && band->fruit;
        if (first && i > 0)
            table_gap(table);
        table_text(table, first ? FRACTION_NAMES[band->kind] : "");
        table_text(table, band->name);
        marked |= table_photo_count(table, band->photos);
        table_number(table, band->fruit, 0);
        table_number(table, band->found, 0);
        table_percent(table, band->recall);
        table_interval(table, band->recall_interval);
        table_number(table, unknown ? NAN : band->given, 0);
        table_number(table, unknown ? NAN : band->fruit - band->given, 0);
    }
    if (unknown_fruit)
        document_note(document,
                      "Fractions that are unknown can be given with `cit-tag --from CSV`.");
    note_too_small(document, marked);
}

static void add_headlines(const ReportRow *all, Document *document)
{
    const Scores *scores = &all->scores;
    g_autofree char *map50 = interval_words(all->map50_interval);
    g_autofree char *map50_95 = interval_words(all->map50_95_interval);
    g_autofree char *fruit =
        g_strdup_printf("of %d fruit in %s", scores->fruit, counted(all->photos, "photo"));
    document_headline(document, "mAP50", scores->map50, map50);
    document_headline(document, "mAP50:95", scores->map50_95, map50_95);
    if (all->ungrouped != all)
        document_headline(document, "mAP50", all->ungrouped->scores.map50, UNGROUPED);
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
    document_text(document, "P and R are %sat IoU 0.5 and a score of %.*g or more (%s).",
                  protocol_is_ultralytics(evaluation->protocol) ? "class means " : "",
                  evaluation->threshold_source == THRESHOLD_FROM_SCORED ? 3 : 12,
                  evaluation->threshold, threshold_reason(evaluation->threshold_source));
    if (evaluation->counted_in && g_strcmp0(evaluation->counted_in, evaluation->computed_in) != 0)
        document_text(
            document,
            "The network computed in %s for AP, and in %s for the rest, as in cit-detect.",
            evaluation->computed_in, evaluation->counted_in);
    else if (evaluation->computed_in)
        document_text(document, "The network computed in %s.", evaluation->computed_in);
    add_photos_needing_care(document, evaluation, "");
    if (evaluation->count == 0)
        document_text(
            document,
            "That leaves nothing to score. Make a split without leaks with "
            "`cit-split --new`, and train on it from weights that have not seen these photos.");
    add_headlines(&g_array_index(report->rows, ReportRow, 0), document);
    return document;
}

void report_add_tables(const Report *report, Document *document)
{
    document_section(document, "Scores");
    const Report *apart = report->ungrouped;
    const bool any_apart = apart && apart->evaluation->count > 0;
    add_rows(report, false, document);
    if (any_apart)
        add_rows(apart, true, document);
    if (report->bands->len)
        add_bands(report, false, document);
    if (report->bands->len && any_apart)
        add_bands(apart, true, document);
}

Document *report_document(const Report *report)
{
    Document *document = report_introduction(report);
    report_add_tables(report, document);
    return document;
}

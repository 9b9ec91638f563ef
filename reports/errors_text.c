// The tables and charts of why a run fails.
#include "formats/text.h"
#include "reports/charts.h"
#include "reports/errors.h"
#include "reports/wording.h"

enum { LISTED = 10, MOST_CONFUSED_CLASSES = 30 };

#define MATCH_TITLES "found,missed,duplicate,misplaced,wrong class,background"

static void add_error_types(Table *table, const ErrorTally *tally)
{
    for (MatchType type = 0; type < MATCH_IGNORED; type++)
        table_number(table, tally->photos ? tally->types[type] : NAN, 0);
}

// Detections that a difficult box excuses.
static int excused(const ErrorTally *tally)
{
    return tally->detected - tally->types[MATCH_FOUND] - tally_false_alarms(tally);
}

// Returns whether it marked the row as too small.
static bool add_tally(Table *kinds, Table *counts, const char *name, const ErrorTally *tally)
{
    table_text(kinds, name);
    table_number(kinds, tally_fruit(tally), 0);
    add_error_types(kinds, tally);
    table_text(counts, name);
    const bool marked = table_photo_count(counts, tally->photos);
    table_number(counts, tally_fruit(tally), 0);
    table_number(counts, tally->detected, 0);
    table_number(counts, tally_count_error(tally), 2);
    table_number(counts, tally_count_bias(tally), 2);
    return marked;
}

static void add_subset_tables(const Errors *errors, Document *document)
{
    Table *kinds = document_table(document, "Errors by kind");
    legend_counts(document, errors->evaluation);
    document_note(document,
                  "A false detection is a duplicate or of the wrong class if it fits a fruit at "
                  "IoU %g, misplaced from IoU %g, and otherwise background.",
                  errors->evaluation->iou, LOWEST_IOU);
    Table *counts = document_table(document, "Count error, in fruit a photo");
    legend_counts(document, errors->evaluation);
    document_note(document, "Bias is detections minus fruit: below 0, the run counts too few.");
    if (excused(&errors->all))
        document_note(document, "Of the detections, %d lie on difficult boxes, and are no error.",
                      excused(&errors->all));
    table_column(kinds, "subset", ALIGN_LEFT);
    table_columns(kinds, "fruit," MATCH_TITLES, ALIGN_RIGHT);
    table_column(counts, "subset", ALIGN_LEFT);
    table_columns(counts, "photos,fruit,detected,mean error,bias", ALIGN_RIGHT);
    bool marked = add_tally(kinds, counts, "all", &errors->all);
    if (errors->all.grouped) {
        marked |= add_tally(kinds, counts, "ungrouped", &errors->ungrouped);
        document_note(document, "Ungrouped is all, " UNGROUPED ".");
    }
    table_gap(kinds);
    table_gap(counts);
    for (Subset subset = 0; subset < SUBSET_COUNT; subset++)
        if (subset < SUBSET_UNKNOWN || errors->by_subset[subset].photos)
            marked |= add_tally(kinds, counts, SUBSET_NAMES[subset], &errors->by_subset[subset]);
    note_too_small(document, marked);
}

static void add_confusion_chart(const Errors *errors, const char *const *names, int side,
                                Document *document)
{
    g_autofree double *values = g_new(double, (size_t)side *side);
    g_autofree double *shades = g_new(double, (size_t)side *side);
    for (int row = 0; row < side; row++) {
        int sum = 0;
        for (int at = row * side; at < (row + 1) * side; at++)
            sum += errors->confusion[at];
        // Nothing has no total of its own, so its row is shaded against all fruit.
        sum = MAX(1, row == side - 1 ? tally_fruit(&errors->all) : sum);
        for (int at = row * side; at < (row + 1) * side; at++) {
            values[at] = at == side * side - 1 ? NAN : errors->confusion[at];
            shades[at] = (double)errors->confusion[at] / sum;
        }
    }
    document_figure(document, "confusion", "Confusion matrix",
                    chart_grid(&(Grid){.row_names = names,
                                       .column_names = names,
                                       .rows = side,
                                       .columns = side,
                                       .row_title = "Labelled as",
                                       .column_title = "Detected as",
                                       .values = values,
                                       .shades = shades,
                                       .decimals = 0}));
}

static void add_kind_chart(const ErrorTally *all, Document *document)
{
    g_auto(GStrv) names = g_strsplit(MATCH_TITLES, ",", -1);
    Estimate estimates[MATCH_IGNORED];
    const int total = MAX(1, tally_false_alarms(all) + all->types[MATCH_MISSED]);
    for (MatchType type = MATCH_MISSED; type < MATCH_IGNORED; type++)
        estimates[type] = (Estimate){names[type],
                                     (double)all->types[type] / total,
                                     {NAN, NAN},
                                     .colour = type == MATCH_MISSED ? 3 : 2};
    document_figure(document, "error-kinds", "Each kind's fraction of the errors",
                    chart_estimates(estimates + MATCH_MISSED, MATCH_IGNORED - MATCH_MISSED,
                                    "Percent of errors", false));
}

static void add_confusion_table(const Errors *errors, const char *const *names, int side,
                                Document *document)
{
    const int room = MAX(5, (LINE_WIDTH - 12) / side - 2);
    Table *table =
        document_table(document, "Confusion matrix: labels in rows, detections in columns");
    legend_counts(document, errors->evaluation);
    table_column(table, "labelled as", ALIGN_LEFT);
    for (int column = 0; column < side; column++) {
        g_autofree char *title = text_printable(names[column], room);
        table_column(table, title, ALIGN_RIGHT);
    }
    for (int at = 0; at < side * side; at++) {
        if (at % side == 0)
            table_text(table, names[at / side]);
        table_number(table, at == side * side - 1 ? NAN : errors->confusion[at], 0);
    }
}

static int most_frequent_first(const void *a, const void *b, void *confusion)
{
    return ((const int *)confusion)[*(const int *)b] - ((const int *)confusion)[*(const int *)a];
}

// In place of a matrix that nobody could read.
static void add_commonest_confusions(const Errors *errors, const char *const *names, int side,
                                     Document *document)
{
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(int));
    for (int at = 0; at < side * side; at++)
        if (errors->confusion[at] && at / side != at % side)
            g_array_append_val(cells, at);
    g_array_sort_with_data(cells, most_frequent_first, errors->confusion);
    Table *table = document_table(document, "Commonest confusions");
    table_columns(table, "labelled as,detected as", ALIGN_LEFT);
    table_column(table, "times", ALIGN_RIGHT);
    for (guint i = 0; i < MIN(cells->len, MOST_CONFUSED_CLASSES); i++) {
        const int at = g_array_index(cells, int, i);
        table_text(table, names[at / side]);
        table_text(table, names[at % side]);
        table_number(table, errors->confusion[at], 0);
    }
    document_note(document, "At most %d are listed.", MOST_CONFUSED_CLASSES);
    document_advice(document, "--json has the whole matrix.");
}

static void add_worst_photos(const Errors *errors, Document *document)
{
    Table *table = document_table(document, "Worst photos");
    table_column(table, "photo", ALIGN_LEFT);
    table_columns(table, MATCH_TITLES, ALIGN_RIGHT);
    for (guint i = 0; i < MIN(errors->photos->len, LISTED); i++) {
        const PhotoErrors *photo = &g_array_index(errors->photos, PhotoErrors, i);
        table_text(table, photo->photo->path);
        add_error_types(table, &photo->tally);
    }
}

static void add_suspects(const Errors *errors, Document *document)
{
    Table *table =
        document_table(document, "Likely labelling misses: confident detections far from any box");
    table_columns(table, "photo,class", ALIGN_LEFT);
    table_columns(table, "score,xmin,ymin,xmax,ymax", ALIGN_RIGHT);
    for (guint i = 0; i < MIN(errors->suspects->len, LISTED); i++) {
        const Suspect *suspect = &g_array_index(errors->suspects, Suspect, i);
        const Box box = suspect->finding.box;
        table_text(table, suspect->photo->path);
        table_text(table, errors->evaluation->dataset->classes[suspect->finding.detected_as]);
        table_number(table, suspect->finding.score, 2);
        const double corners[] = {box.xmin, box.ymin, box.xmax, box.ymax};
        for (size_t j = 0; j < G_N_ELEMENTS(corners); j++)
            table_number(table, corners[j], 0);
    }
    if (errors->suspects->len > LISTED) {
        document_note(document, "These are the surest %d.", LISTED);
        document_advice(document, "--json lists all %u.", errors->suspects->len);
    }
}

void errors_add_to(const Errors *errors, bool illustrated, Document *document)
{
    const Dataset *dataset = errors->evaluation->dataset;
    const int side = dataset->class_count + 1;
    g_autofree const char **names = g_memdup2(dataset->classes, side * sizeof *names);
    names[side - 1] = "nothing";
    document_section(document, "Why it fails");
    const bool has_matrix = side <= MOST_CONFUSED_CLASSES + 1;
    if (illustrated && has_matrix)
        add_confusion_chart(errors, names, side, document);
    if (illustrated)
        add_kind_chart(&errors->all, document);
    add_subset_tables(errors, document);
    note_fraction_sources(document, errors->evaluation);
    if (!has_matrix)
        add_commonest_confusions(errors, names, side, document);
    if (illustrated)
        return;
    if (has_matrix)
        add_confusion_table(errors, names, side, document);
    if (errors->photos->len)
        add_worst_photos(errors, document);
    if (errors->suspects->len)
        add_suspects(errors, document);
}

static void add_csv_row(Table *table, const Evaluation *evaluation, const char *name,
                        const ErrorTally *tally)
{
    table_text(table, evaluation->run->name);
    table_text(table, PROTOCOL_NAMES[evaluation->protocol]);
    table_text(table, name);
    table_number(table, tally->photos, 0);
    table_format(table, "%.12g", evaluation->threshold);
    table_number(table, tally_count_error(tally), CSV_DECIMALS);
    table_number(table, tally_count_bias(tally), CSV_DECIMALS);
    add_error_types(table, tally);
    table_number(table, tally->detected, 0);
    table_number(table, tally->grouped, 0);
    table_format(table, "%g", evaluation->iou);
}

void errors_print_csv(const Errors *errors, FILE *to)
{
    g_autoptr(Table) table = table_new();
    table_columns(table, "run,protocol,subset", ALIGN_LEFT);
    table_columns(table, "photos,threshold,count_error,count_bias", ALIGN_RIGHT);
    for (MatchType type = 0; type < MATCH_IGNORED; type++)
        table_column(table, MATCH_NAMES[type], ALIGN_RIGHT);
    table_columns(table, "detected,grouped_with_train,iou", ALIGN_RIGHT);
    for (Subset subset = SUBSET_NONE; subset < SUBSET_COUNT; subset++)
        add_csv_row(table, errors->evaluation, subset_or_all(subset), errors_of(errors, subset));
    if (errors->all.grouped)
        add_csv_row(table, errors->evaluation, "ungrouped", &errors->ungrouped);
    table_print_csv(table, to);
}

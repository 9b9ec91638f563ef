#include "cli/reporting.h"

#include "cli/scoring.h"
#include "ingest/scan.h"
#include "reports/page.h"

enum { KEY_CSV = 900, KEY_LATEX, KEY_HTML, KEY_FIGURES };

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Forms *forms = state->input;
    switch (key) {
    case KEY_CSV:
        forms->csv = true;
        return 0;
    case KEY_LATEX:
        forms->latex = true;
        return 0;
    case KEY_HTML:
        forms->html = value;
        return 0;
    case KEY_FIGURES:
        forms->figures = value;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option form_options[] = {
    {"csv", KEY_CSV, NULL, 0, "Print the scores as CSV", 0},
    {"latex", KEY_LATEX, NULL, 0, "Print the tables as LaTeX", 0},
    {"html", KEY_HTML, "FILE", 0, "Also write one self-contained page, with charts", 0},
    {"figures", KEY_FIGURES, "DIR", 0, "Also write each chart as PNG, PDF and SVG", 0},
    {0},
};
const struct argp FORM_PARSER = {.options = form_options, .parser = parse};

bool forms_check(const Forms *forms, Error *error)
{
    if (forms->json + forms->csv + forms->latex > 1)
        return fail_usage(error, "choose one of --json, --csv and --latex");
    if (forms->figures && (!*forms->figures || g_file_test(forms->figures, G_FILE_TEST_IS_REGULAR)))
        return fail_usage(error, "--figures takes a folder, not '%s'", forms->figures);
    return !forms->html || page_check_path(forms->html, error);
}

static bool write_figures(const Document *document, const char *folder, Error *error)
{
    // Scans skip a folder that is cit's alone, and so never take its charts for photos.
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    const bool ours = !entries || !g_dir_read_name(entries);
    return (!ours || scan_mark_output(folder, error)) &&
           document_write_figures(document, folder, error);
}

static bool write_files(const Document *document, const Forms *forms, Error *error)
{
    fflush(stdout); // so that the notes follow the tables
    if (forms->html && !page_write(document, forms->html, error))
        return false;
    if (forms->html)
        progress_note(terminal_progress(), "The page is %s.", forms->html);
    if (forms->figures && !write_figures(document, forms->figures, error))
        return false;
    if (forms->figures)
        progress_note(terminal_progress(), "The charts are in %s.", forms->figures);
    return true;
}

static void print_report(const Report *report, const Errors *errors, const Forms *forms)
{
    if (forms->json) {
        print_report_json(report, errors);
    } else if (forms->csv && errors) {
        errors_print_csv(errors, stdout);
    } else if (forms->csv) {
        report_print_csv(report, stdout);
    } else {
        g_autoptr(Document) document = report_document(report);
        if (errors)
            errors_add_to(errors, false, document);
        (forms->latex ? document_print_latex : document_print)(document, stdout);
    }
}

bool report_run(Db *db, Dataset *dataset, const EvalRequest *request, ReportOptions options,
                bool errors, const Forms *forms, Error *error)
{
    g_autoptr(Evaluation) evaluation = evaluate(db, dataset, request, terminal_progress(), error);
    if (!evaluation)
        return false;
    const bool illustrated = options.curves = forms->html || forms->figures;
    g_autoptr(Report) report = report_new(evaluation, options);
    g_autoptr(Errors) found = errors || illustrated ? errors_new(evaluation) : NULL;
    print_report(report, errors ? found : NULL, forms);
    if (!illustrated)
        return true;
    g_autoptr(GArray) training = run_load_points(db, evaluation->run->id, error);
    if (!training)
        return false;
    g_autoptr(Document) document = report_introduction(report);
    report_add_figures(report, training, document);
    report_add_tables(report, document);
    errors_add_to(found, true, document);
    if (forms->html)
        errors_add_galleries(found, document);
    return write_files(document, forms, error);
}

bool compare_runs(Db *db, Dataset *dataset, const Lineup *lineup, const char *title,
                  const EvalRequest *request, ReportOptions options, const Forms *forms,
                  Error *error)
{
    g_autoptr(GPtrArray) evaluations =
        evaluate_together(db, dataset, request, lineup->runs, terminal_progress(), error);
    if (!evaluations)
        return false;
    options.curves = forms->html || forms->figures;
    g_autoptr(Comparison) comparison = comparison_new(lineup->contenders, evaluations, options);
    g_autoptr(Document) document = comparison_document(comparison, title, options.curves);
    if (forms->json)
        print_comparison_json(comparison);
    else if (forms->csv)
        comparison_print_csv(comparison, stdout);
    else
        (forms->latex ? document_print_latex : document_print)(document, stdout);
    return write_files(document, forms, error);
}

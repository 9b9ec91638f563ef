#include "cli/reporting.h"

#include "base/files.h"
#include "base/paths.h"
#include "cli/json.h"
#include "ingest/scan.h"
#include "reports/methods.h"
#include "reports/page.h"
#include "reports/scores_json.h"

enum { KEY_CSV = 900, KEY_LATEX, KEY_METHODS, KEY_SPEED, KEY_HTML, KEY_FIGURES };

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
    case KEY_METHODS:
        forms->methods = true;
        return 0;
    case KEY_SPEED:
        forms->speed = true;
        return 0;
    case KEY_HTML:
        forms->html = option_path(state, "--html", value);
        return 0;
    case KEY_FIGURES:
        forms->figures = option_path(state, "--figures", value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option form_options[] = {
    {"csv", KEY_CSV, NULL, 0, "Print the scores as CSV", 0},
    {"latex", KEY_LATEX, NULL, 0, "Print the tables as LaTeX, with --speed", 0},
    {"methods", KEY_METHODS, NULL, 0, "Print a paper's methods in place of the tables", 0},
    {"speed", KEY_SPEED, NULL, 0, "Also time each model on this machine", 0},
    {"html", KEY_HTML, "FILE", 0, "Also write one self-contained page, with charts", 0},
    {"figures", KEY_FIGURES, "DIR", 0, "Also write each chart as PNG, PDF and SVG", 0},
    {0},
};
const struct argp FORM_PARSER = {.options = form_options, .parser = parse};

bool forms_settle(Forms *forms, const CommonOptions *common, Error *error)
{
    forms->json = common->json;
    if (forms->json + forms->csv + forms->latex > 1)
        return fail_usage(error, "choose one of --json, --csv and --latex");
    if (forms->methods && (forms->json || forms->csv))
        return fail_usage(error, "--methods prints text, or LaTeX with --latex");
    forms->speed |= forms->latex && !forms->methods;
    if (forms->figures && g_file_test(forms->figures, G_FILE_TEST_IS_REGULAR))
        return fail_usage(error, "--figures takes a folder, not '%s'", forms->figures);
    return (!forms->figures || folder_check_writable(forms->figures, error)) &&
           (!forms->html || page_check_path(forms->html, error));
}

// Scans skip a folder that is cit's alone, and so never take its charts for photos.
static bool is_ours_alone(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    return !entries || !g_dir_read_name(entries) || scan_is_output(folder);
}

bool forms_check_against(const Forms *forms, Db *db, Error *error)
{
    if (!forms->figures || is_ours_alone(forms->figures))
        return true;
    g_autofree char *root = NULL;
    if (!db_photo_root_of(db, forms->figures, &root, error))
        return false;
    return !root ||
           fail(error,
                "%s: the dataset would take charts there for photos; give --figures a new folder",
                forms->figures);
}

// The charts come first, while their folder may still be empty of the page.
static bool write_files(const Document *document, const Forms *forms, Error *error)
{
    fflush(stdout); // so that the notes follow the tables
    if (forms->figures) {
        if ((is_ours_alone(forms->figures) && !scan_mark_output(forms->figures, error)) ||
            !document_write_figures(document, forms->figures, error))
            return false;
        progress_note(terminal_progress(), "The charts are in %s.", forms->figures);
    }
    if (forms->html) {
        if (!page_write(document, forms->html, error))
            return false;
        progress_note(terminal_progress(), "The page is %s.", forms->html);
    }
    return true;
}

static void print_methods(const NamedRepeats *models, int count, const Report *report,
                          const Forms *forms)
{
    g_autoptr(Document) document = document_new("", "");
    methods_add_to(document, models, count, report);
    document_print_paragraphs(document, forms->latex, stdout);
}

static void print_report(const Report *report, const Errors *errors, const Forms *forms)
{
    if (forms->methods) {
        print_methods(&(NamedRepeats){NULL, {&report->evaluation, 1}}, 1, report, forms);
    } else if (forms->json) {
        json_print_line(report_json(report, errors));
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

bool report_run(Db *db, const Dataset *dataset, const EvalRequest *request, ReportOptions options,
                bool errors, const Forms *forms, Error *error)
{
    g_autoptr(Evaluation) evaluation = evaluate(db, dataset, request, terminal_progress(), error);
    if (!evaluation)
        return false;
    evaluation_describe(evaluation);
    if (forms->speed && !evaluation_time(evaluation, error))
        return false;
    const bool illustrated = options.curves = forms_illustrated(forms);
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
    methods_add_to(document, &(NamedRepeats){NULL, {&report->evaluation, 1}}, 1, report);
    return write_files(document, forms, error);
}

bool compare_runs(Db *db, const Dataset *dataset, const RunSelection *selection, const char *title,
                  const EvalRequest *request, ReportOptions options, const Forms *forms,
                  Error *error)
{
    g_autoptr(GPtrArray) evaluations =
        evaluate_together(db, dataset, request, selection->runs, terminal_progress(), error);
    if (!evaluations)
        return false;
    for (guint i = 0; forms->speed && i < selection->run_groups->len; i++)
        if (!evaluation_time(
                evaluations->pdata[g_array_index(selection->run_groups, RunGroup, i).first], error))
            return false;
    options.curves = forms_illustrated(forms);
    g_autoptr(Comparison) comparison = comparison_new(selection->run_groups, evaluations, options);
    g_autoptr(Document) document = comparison_document(comparison, title, options.curves);
    g_autofree NamedRepeats *models = comparison_models(comparison);
    const Report *first = comparison_report(comparison, 0);
    if (forms->methods)
        print_methods(models, comparison->group_count, first, forms);
    else if (forms->json)
        json_print_line(comparison_json(comparison));
    else if (forms->csv)
        comparison_print_csv(comparison, stdout);
    else
        (forms->latex ? document_print_latex : document_print)(document, stdout);
    methods_add_to(document, models, comparison->group_count, first);
    return write_files(document, forms, error);
}

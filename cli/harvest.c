#include "cli/harvest.h"

#include "base/words.h"
#include "cli/json.h"
#include "count/harvest/forms.h"
#include "count/totals/figures.h"
#include "count/totals/records.h"
#include "count/totals/saved.h"
#include "count/totals/tables.h"
#include "reports/page.h"

struct CountResults {
    const HarvestOptions *options;
    bool json, strict;
    Inputs *inputs;
    Orchard *orchard; // NULL if only the tallies are asked for
    Survey *survey;
};

bool count_results_are_saved_in(const char *path)
{
    return tallies_are_saved_in(path);
}

static bool prints_tallies(const CountResults *results)
{
    return results->json && (!results->options->by_given || results->options->by == BY_INPUT);
}

static bool check_options(const HarvestOptions *options, bool json, Error *error)
{
    if (json && options->csv)
        return fail_usage(error, "give only one of --json and --csv");
    return (!options->html || page_check_path(options->html, error)) &&
           (!options->geojson || geojson_check_path(options->geojson, error));
}

static bool prepare_totals(CountResults *results, Error *error)
{
    const HarvestOptions *options = results->options;
    const bool by_hand = options->survey.hand_counts;
    if (!inputs_place(results->inputs, options->pattern, options->tags, error))
        return false;
    if (prints_tallies(results) && !options->html && !options->geojson && !by_hand)
        return true;
    if (!results->inputs->all->len)
        return fail(error, "there are no counts to total");
    results->orchard = orchard_new(results->inputs->all, error);
    if (results->orchard && by_hand)
        results->survey = survey_new(results->orchard, &options->survey, error);
    if (!results->orchard || (by_hand && !results->survey))
        return false;
    return !options->by_given || options->by > BY_TREE ||
           results->orchard->plots[options->by]->len ||
           fail(error,
                "no input's path names a %s; name them as in row3/tree07, or give --pattern "
                "or --tags",
                LEVEL_NAMES[options->by]);
}

CountResults *count_results_new(const HarvestOptions *options, const CommonOptions *common,
                                const GPtrArray *saved, const GPtrArray *to_count, Error *error)
{
    if (!check_options(options, common->json, error))
        return NULL;
    g_autoptr(CountResults) results = g_new(CountResults, 1);
    *results = (CountResults){options, common->json, common->strict,
                              .inputs = inputs_new(saved, to_count, error)};
    if (!results->inputs || !prepare_totals(results, error))
        return NULL;
    for (guint i = 0; prints_tallies(results) && i < results->inputs->all->len; i++) {
        const Input *input = results->inputs->all->pdata[i];
        if (input->tally)
            json_print_line(tally_json(input->tally));
    }
    return g_steal_pointer(&results);
}

void count_results_free(CountResults *results)
{
    g_clear_pointer(&results->survey, survey_free);
    g_clear_pointer(&results->orchard, orchard_free);
    g_clear_pointer(&results->inputs, inputs_free);
    g_free(results);
}

bool count_results_wants(const CountResults *results, const char *path)
{
    return !inputs_find(results->inputs, path)->tally;
}

bool count_results_check_resumed(const CountResults *results, const Tally *planned, Error *error)
{
    const Input *saved = inputs_counted_unlike(results->inputs->all, planned);
    return !saved ||
           fail(error,
                "this count and the saved one of %s have different %s; give the options that its "
                "line shows, or leave out the saved results",
                saved->path, tally_difference(saved->tally, planned));
}

void count_results_add(CountResults *results, Tally *tally)
{
    if (!count_results_wants(results, tally->path)) {
        tally_free(tally);
        return;
    }
    inputs_find(results->inputs, tally->path)->tally = tally;
    if (prints_tallies(results)) {
        json_print_line(tally_json(tally));
        fflush(stdout);
    }
}

static json_t *records_by(const Totals *totals, const Harvest *harvest, TotalsBy by)
{
    json_t *records = totals_records(totals, by);
    if (harvest && by == BY_BLOCK)
        harvest_extend_records(harvest, records);
    return records;
}

static void print_for_people(const HarvestOptions *options, const Totals *totals,
                             const Harvest *harvest)
{
    g_autoptr(Document) document = totals_document(totals, "Fruit counts");
    document_text(document, "%s.", document->scope);
    if (options->by_given)
        totals_add_table(document, totals, options->by);
    else if (!harvest)
        totals_add_summary(document, totals);
    totals_add_notes(document, totals);
    if (harvest)
        harvest_add_table(document, harvest);
    document_print(document, stdout);
}

static void print_for_programs(const CountResults *results, const Totals *totals,
                               const Harvest *harvest)
{
    const HarvestOptions *options = results->options;
    const TotalsBy by = options->by_given ? options->by : harvest ? BY_BLOCK : BY_INPUT;
    g_autoptr(json_t) records = prints_tallies(results) ? NULL : records_by(totals, harvest, by);
    if (options->csv)
        records_print_csv(records, stdout);
    for (size_t i = 0; results->json && i < json_array_size(records); i++)
        json_print_line(json_incref(json_array_get(records, i)));
    if (harvest && results->json)
        json_print_line(json_pack("{so}", HARVEST_KEY, harvest_json(harvest)));
    Error unlike;
    if (!inputs_check_alike(totals->orchard->inputs, &unlike))
        progress_note(terminal_progress(), "These counts cannot be compared: %s.", unlike.message);
    g_autoptr(GPtrArray) warnings = harvest ? harvest_warnings(harvest) : NULL;
    for (guint i = 0; warnings && i < warnings->len; i++)
        progress_note(terminal_progress(), "%s", (const char *)warnings->pdata[i]);
}

static bool write_page(const char *path, const Totals *totals, const Harvest *harvest, Error *error)
{
    g_autoptr(Document) document = totals_document(totals, harvest ? "Harvest" : "Fruit counts");
    if (harvest) {
        harvest_add_headlines(document, harvest);
        harvest_add_table(document, harvest);
        harvest_add_figure(document, harvest);
    }
    totals_add_figures(document, totals);
    document_section(document, "Camera counts");
    totals_add_notes(document, totals);
    totals_add_every_level(document, totals);
    return page_write(document, path, error);
}

static bool write_map(const HarvestOptions *options, const Totals *totals, const Harvest *harvest,
                      Error *error)
{
    g_autoptr(GPtrArray) filmed = orchard_filmed(totals->orchard);
    g_autoptr(json_t) records = options->by_given && options->by <= BY_INPUT
                                    ? records_by(totals, harvest, options->by)
                                    : plot_records(totals, filmed);
    return geojson_write(records, options->geojson, terminal_progress(), error);
}

static bool present(const CountResults *results, const Totals *totals, const Harvest *harvest,
                    Error *error)
{
    const HarvestOptions *options = results->options;
    if (options->csv || results->json)
        print_for_programs(results, totals, harvest);
    else
        print_for_people(options, totals, harvest);
    fflush(stdout); // so that a refusal comes last in a log
    return (!options->html || write_page(options->html, totals, harvest, error)) &&
           (!options->geojson || write_map(options, totals, harvest, error));
}

// Whatever is refused here, the counts that took so long are printed.
static bool total(const CountResults *results, const Orchard *orchard, const Survey *survey,
                  Error *error)
{
    g_autoptr(Totals) totals = totals_new(orchard, results->options->mm_per_pixel, error);
    Error later;
    if (!totals) {
        g_autoptr(Totals) in_pixels = totals_new(orchard, 0, &later);
        if (in_pixels)
            present(results, in_pixels, NULL, &later);
        return false;
    }
    g_autoptr(Harvest) harvest = survey ? harvest_new(survey, error) : NULL;
    const bool refused = survey && !harvest;
    totals->has_harvest = harvest;
    if (!present(results, totals, harvest, refused ? &later : error) || refused)
        return false;
    return !results->strict || !harvest || !isnan(harvest->all.fruit.value) ||
           fail(error, "not every block has a harvest");
}

bool count_results_finish(CountResults *results, Error *error)
{
    const GPtrArray *all = results->inputs->all;
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    const Input *unread = NULL;
    for (guint i = 0; i < all->len; i++) {
        Input *input = all->pdata[i];
        if (input->tally)
            g_ptr_array_add(read, input);
        else
            unread = input;
        if (!input->tally && prints_tallies(results))
            json_print_line(unread_json(input->path));
    }
    if (!results->orchard)
        return true;
    if (!unread)
        return total(results, results->orchard, results->survey, error);
    if (!read->len)
        return fail(error, "nothing could be counted");
    progress_note(terminal_progress(), "The totals lack %s that could not be counted, such as %s.",
                  counted(all->len - read->len, "input"), unread->path);
    g_autoptr(Orchard) rest = orchard_new(read, error);
    return rest && total(results, rest, NULL, error) &&
           (!results->survey ||
            fail(error,
                 "no harvest: %s could not be counted; film it again, or leave it out and "
                 "give --trees",
                 unread->path));
}

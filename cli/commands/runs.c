#include "experiment/runs/runs.h"
#include "cli/command.h"
#include "cli/json.h"
#include "experiment/runs/catalogue.h"
#include "formats/table.h"

#include <stdlib.h>

enum { KEY_USE = 256, KEY_AUTO, KEY_REMOVE };

typedef struct {
    bool chooses;
    const char *use;    // NULL with --auto
    GPtrArray *removed; // of names
} Options;

static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    switch (key) {
    case KEY_USE:
    case KEY_AUTO:
        if (options->chooses)
            argp_error(state, "one run is current; give --use or --auto once");
        options->chooses = true;
        options->use = value;
        return 0;
    case KEY_REMOVE:
        g_ptr_array_add(options->removed, value);
        return 0;
    case ARGP_KEY_ARG:
        argp_error(state, "say what to do with '%s': --use NAME or --remove NAME", value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static json_t *setting_json(const RunSettings *settings, SettingId id)
{
    if (!settings->values[id])
        return json_null();
    switch (SETTINGS[id].kind) {
    case VALUE_SWITCH:
        return json_boolean(setting_is(settings, id, "on"));
    case VALUE_INTEGER:
        return json_integer(setting_integer(settings, id));
    case VALUE_NUMBER:
        return json_real(setting_number(settings, id));
    default:
        return json_text(settings->values[id]);
    }
}

static const char *start_of(const Run *run, const RunSettings *settings)
{
    return setting_is(settings, SETTING_WEIGHTS, WEIGHTS_NONE) ? "scratch"
           : run->imported                                     ? run->source
                                                               : settings->values[SETTING_WEIGHTS];
}

static void print_json(const Db *db, const Run *run, bool current)
{
    const RunSettings settings = run_settings(run);
    const RunOutcome *outcome = &run->outcome;
    json_t *values = json_object();
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        g_autofree char *key = g_strdelimit(g_strdup(SETTINGS[id].name), "-", '_');
        json_object_set_new(values, key, setting_json(&settings, id));
    }
    json_print_line(json_pack(
        "{so sb sb ss so so so so so si si so so so}", "name", json_text(run->name), "current",
        current, "chosen", run->chosen, "state", RUN_STATE_NAMES[run_status(db, run).state],
        "started_from", json_text(start_of(run, &settings)), "study", json_text(run->study), "arm",
        json_text(run->arm), "cit", json_text(outcome->version), "device",
        json_text(outcome->device), "epochs", outcome->epochs, "best_epoch", outcome->best_epoch,
        "val_map50", json_rounded(outcome->map50, 6), "val_map50_95",
        json_rounded(outcome->map50_95, 6), "settings", values));
}

static void add_row(Table *table, const Db *db, const Run *run, bool current)
{
    const RunSettings settings = run_settings(run);
    table_format(table, "%c %s", current ? '*' : ' ', run->name);
    table_text(table, RUN_STATE_NAMES[run_status(db, run).state]);
    table_text(table, settings.values[SETTING_MODEL]);
    table_text(table, start_of(run, &settings));
    table_text(table, settings.values[SETTING_SIZE]);
    table_number(table, run->outcome.version ? (double)run->outcome.epochs : NAN, 0);
    table_number(table, run->outcome.map50, 3);
    table_number(table, run->outcome.map50_95, 3);
}

static void print_current(const Db *db, const Run *current)
{
    Error lost;
    if (!current) {
        puts("There is no current run, so commands detect with `starter`, the built-in model.");
        return;
    }
    printf("The current run is %s%s.\n", current->name,
           current->chosen ? ", until --use or --auto changes that" : "");
    if (run_status(db, current).state == RUN_LOST && !run_saved_weights(db, current, &lost))
        printf("But %s.\n", lost.message);
}

static bool print_runs(Db *db, bool json, bool only_current, Error *error)
{
    g_autoptr(Run) current = NULL;
    g_autoptr(GPtrArray) runs = runs_all(db, error);
    if (!runs || !run_find(db, RUN_CURRENT, NULL, &current, error))
        return false;
    g_autoptr(Table) table = table_new();
    table_columns(table, "  run,state,model,started from", ALIGN_LEFT);
    table_columns(table, "size,epochs,val mAP50,val mAP50:95", ALIGN_RIGHT);
    const int first = current && current->built_in ? -1 : 0;
    for (int i = first; i < (int)runs->len; i++) {
        const Run *run = i < 0 ? current : runs->pdata[i];
        if (json)
            print_json(db, run, current && run->id == current->id);
        else
            add_row(table, db, run, current && run->id == current->id);
    }
    if (!json && !only_current && (int)runs->len > first)
        table_print(table, stdout);
    if (!json)
        print_current(db, current);
    return true;
}

static bool manage(const Options *options, const CommonOptions *common, Error *error)
{
    Progress *progress = terminal_progress();
    g_autoptr(Db) db = db_open(common->db, DB_EXISTING, error);
    if (!db)
        return false;
    if (!runs_gather(db, progress, error)) // a dataset that is read-only can still be listed
        progress_note(progress, "Some runs have come further than this says: %s", error->message);
    if (options->chooses && !runs_use(db, options->use, error))
        return false;
    for (guint i = 0; i < options->removed->len; i++)
        if (!runs_remove(db, options->removed->pdata[i], progress, error))
            return false;
    return print_runs(db, common->json, options->chooses || options->removed->len, error);
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"use", KEY_USE, "NAME", 0, "Make this run, or starter, the current one", 0},
        {"auto", KEY_AUTO, NULL, 0, "Undo --use: the newest finished run is current again", 0},
        {"remove", KEY_REMOVE, "NAME", 0, "Delete this run or study, with its weights", 0},
        {0},
    };
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .doc = "List the runs with their scores on val. Other commands use the current one, which "
               "has a star.\v"
               "Example:\n"
               "  cit-runs --use run-1 --remove run-2",
    };
    g_autoptr(GPtrArray) removed = g_ptr_array_new();
    Options options = {.removed = removed};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    Error error;
    return manage(&options, &common, &error) ? EXIT_SUCCESS : command_failed(&error);
}

const Command runs_command = {"runs", 55, "List the runs, choose the current one, or remove some",
                              run};

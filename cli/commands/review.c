#include "annotate/review/server.h"
#include "cli/ingesting.h"
#include "cli/json.h"
#include "cli/model_options.h"
#include "dataset/load.h"
#include "db/census.h"
#include "experiment/next_step.h"

#include <glib-unix.h>
#include <stdlib.h>

enum { OPTION_PORT = 256 };

typedef struct {
    int port;
    ModelChoice model;
} Options;

static const struct argp_option options[] = {
    {"port", OPTION_PORT, "N", 0, "Listen on this port of 127.0.0.1 (default: any free one)", 0},
    {0},
};

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse_option(int key, char *text, struct argp_state *state)
{
    Options *given = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &given->model;
    if (key == ARGP_KEY_ARG)
        argp_error(state,
                   "it shows the whole dataset, and takes no path; `cit-ingest %s` adds photos, "
                   "and the page finds them by path",
                   text);
    if (key != OPTION_PORT)
        return ARGP_ERR_UNKNOWN;
    given->port = (int)option_integer(state, "--port", text, 0, 65535);
    return 0;
}

static const struct argp_child children[] = {
    {.argp = &MODEL_PARSER,
     .header = "The model that helps to box fruit. Here --conf is where the page's slider starts, "
               "and its default is 0:"},
    {0}};

static const struct argp parser = {
    options,
    parse_option,
    .doc = "Correct boxes and tags in a web page. Open the address that is printed; it works on "
           "this computer only. Each change is saved at once, to the dataset and to the photo's "
           "XML file. Ctrl+C stops it."
           "\vExample:\n  cit-prelabel && cit-review",
    .children = children,
};

static gboolean stop(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE; // so that a second signal ends the process at once
}

static bool say_what_is_next(const char *db_path, Error *error)
{
    int counts[STATE_COUNT];
    g_autoptr(Db) db = db_open(db_path, DB_EXISTING, error);
    g_autoptr(Dataset) dataset = db ? dataset_load(db, LOAD_LABELS, NULL, error) : NULL;
    g_autoptr(Split) split = dataset ? split_load(dataset, 0, error) : NULL;
    g_autofree char *next = split ? next_step(db, split, error) : NULL;
    if (!next || !db_count_states(db, counts, error))
        return false;
    g_autofree char *states = describe_states(counts);
    fprintf(stderr, "\nThe dataset holds %s.\n", states); // a terminal has echoed ^C
    print_line(stderr, "Next: %s.", next);
    return true;
}

static int run(int argc, char **argv)
{
    Options given = {0};
    const CommonOptions common = command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &given);
    Error error;
    g_autoptr(Review) review = review_open(common.db, terminal_progress(), &error);
    if (!review || !review_use_model(review, &given.model, terminal_progress(), &error))
        return command_failed(&error);
    g_autoptr(ReviewServer) server = review_server_start(review, given.port, &error);
    if (!server)
        return command_failed(&error);
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    g_unix_signal_add(SIGINT, stop, loop);
    g_unix_signal_add(SIGTERM, stop, loop);

    g_autofree char *address = review_server_address(server);
    progress_note(terminal_progress(), "Open this address in a browser. Ctrl+C stops cit-review.");
    if (common.json)
        json_print_line(json_pack("{ss}", "address", address));
    else
        puts(address);
    fflush(stdout);
    g_main_loop_run(loop);
    g_clear_pointer(&server, review_server_stop); // so that the last save counts
    return say_what_is_next(common.db, &error) ? EXIT_SUCCESS : command_failed(&error);
}

const Command review_command = {"review", 86, "Correct boxes and tags in a web page", run};

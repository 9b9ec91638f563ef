#include "annotate/prelabel/labelimg.h"
#include "base/words.h"
#include "cli/ingesting.h"
#include "cli/json.h"
#include "cli/model_options.h"
#include "formats/class_name.h"
#include "formats/class_suffix.h"
#include "formats/table.h"

enum { KEY_OUT = 256, KEY_CLASS, KEY_NEXT, KEY_SUBSET, KEY_RANDOM, KEY_SEED, KEY_ACCEPT };
enum { COMMANDS_SHOWN = 8, MOST_PICKS = 100000 };

typedef struct {
    PrelabelRequest request;
    bool accept, has_seed;
} Options;

static void check_class(const struct argp_state *state, const char *text, bool is_second)
{
    if (is_second || strchr(text, ','))
        argp_error(state, "--class gives one name to every box; give others as you correct them");
    g_autofree char *name = class_name_tidy(text);
    if (!*name || strlen(name) > MAX_CLASS_NAME_BYTES)
        argp_error(state, "--class takes a name of 1 to %d bytes", MAX_CLASS_NAME_BYTES);
    if (!g_str_equal(class_without_suffixes(name), name))
        argp_error(state, "--class: '%s' ends in a fraction, which only a person can give", name);
}

static void check_options(const struct argp_state *state, const Options *options)
{
    const PrelabelRequest *request = &options->request;
    const ModelChoice *model = &request->model;
    if (model->has_threshold && model->threshold < LEAST_PRELABEL_THRESHOLD)
        argp_error(state, "--conf takes a number from %g to 1 here: nobody could correct more",
                   LEAST_PRELABEL_THRESHOLD);
    if (!request->next &&
        (request->subset != SUBSET_NONE || request->any_part || options->has_seed))
        argp_error(state, "--subset, --random and --seed go with --next N");
    if (request->out && !*request->out)
        argp_error(state, "--out takes a folder");
    if (options->accept && (request->out || request->class_name || model->weights || model->run ||
                            model->has_threshold || request->device || request->next))
        argp_error(state, "--accept takes the boxes as they are, and goes with paths only");
    if (options->accept && !request->paths->len)
        argp_error(state, "--accept needs the photos that you have checked, or their folder");
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    PrelabelRequest *request = &options->request;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->model;
        state->child_inputs[1] = &request->device;
        return 0;
    case KEY_OUT:
        request->out = value;
        return 0;
    case KEY_CLASS:
        check_class(state, value, request->class_name);
        request->class_name = value;
        return 0;
    case KEY_NEXT:
        request->next = (int)option_integer(state, "--next", value, 1, MOST_PICKS);
        return 0;
    case KEY_SUBSET:
        request->subset = option_choice(state, "--subset", value, SUBSET_NAMES);
        return 0;
    case KEY_RANDOM:
        request->any_part = true;
        return 0;
    case KEY_SEED:
        request->seed = (uint64_t)option_integer(state, "--seed", value, 0, G_MAXLONG);
        options->has_seed = true;
        return 0;
    case KEY_ACCEPT:
        options->accept = true;
        return 0;
    case ARGP_KEY_ARG:
        g_ptr_array_add(request->paths, value);
        return 0;
    case ARGP_KEY_END:
        check_options(state, options);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static json_t *json_draft(const Draft *draft, PhotoState state)
{
    return json_pack("{so so ss}", "path", json_text(draft->photo->path), "labels",
                     json_text(draft->path), "state", STATE_NAMES[state]);
}

static void print_json(const Prelabelling *job, const Draft *draft)
{
    json_t *line = json_draft(draft, STATE_PRELABELLED);
    json_object_update_new(
        line, json_pack("{si si so so so so so}", "width", draft->photo->width, "height",
                        draft->photo->height, "weights", json_text(job->chosen.name), "picked",
                        job->round ? json_integer(job->round) : json_null(), "doubt", json_null(),
                        "likelihood", json_rounded(draft->likelihood, 4), "boxes",
                        json_detections(draft->found, draft->classes)));
    json_print_line(line);
}

// Why each was picked.
static void print_picks(const Prelabelling *job)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "photo", ALIGN_LEFT);
    table_columns(table, "boxes,% likely", ALIGN_RIGHT);
    for (guint i = 0; i < job->drafts->len; i++) {
        const Draft *draft = &g_array_index(job->drafts, Draft, i);
        table_text(table, draft->photo->path);
        table_number(table, draft->found.count, 0);
        table_number(table, 100 * draft->likelihood, 0);
    }
    table_print(table, stdout);
    putchar('\n');
}

// A class that a person never chose, or never used, would be trained on as one more kind of fruit.
static void print_class_advice(const Prelabelling *job, const char *given, FILE *to)
{
    const Dataset *dataset = job->dataset;
    const char *name = *g_array_index(job->drafts, Draft, 0).classes;
    const int known = dataset_class(dataset, name);
    if (given && dataset->class_count == 1 && known != 0) {
        g_autofree char *rename = g_strconcat(dataset->classes[0], "=", name, NULL);
        g_autofree char *word = shell_word(rename);
        print_line(to,
                   "Your labels say %s, so %s is a second class. To make them one: `cit-ingest "
                   "--rename-class %s`.",
                   dataset->classes[0], name, word);
    } else if (!given && job->chosen.is_starter && dataset->class_count == 0 &&
               g_str_equal(name, *model_classes(job->chosen.model))) {
        fprintf(to, "Their class is %s; `cit-prelabel --class NAME` gives another.\n", name);
    }
}

// As after cit.db was deleted, when no run is known any more.
static void print_model_advice(const Prelabelling *job, FILE *to)
{
    for (guint i = 0; job->chosen.is_starter && i < job->drafts->len; i++) {
        const char *earlier = g_array_index(job->drafts, Draft, i).photo->model;
        if (earlier && g_file_test(earlier, G_FILE_TEST_IS_REGULAR)) {
            g_autofree char *word = shell_word(earlier);
            print_line(
                to, "These replace a trained model's boxes. To get those back, add --weights %s.",
                word);
            return;
        }
    }
}

static void print_summary(const Prelabelling *job, const PrelabelRequest *request,
                          const GPtrArray *commands, FILE *to)
{
    int boxes = 0, empty = 0;
    for (guint i = 0; i < job->drafts->len; i++) {
        boxes += g_array_index(job->drafts, Draft, i).found.count;
        empty += g_array_index(job->drafts, Draft, i).found.count == 0;
    }
    print_line(to, "Pre-labelled %s with %s from %s, scoring %.3g or more.",
               counted(job->drafts->len, "photo"), counted(boxes, "box"), job->chosen.name,
               job->threshold);
    if (empty)
        fprintf(to, "It found no fruit in %d of them.\n", empty);
    print_model_advice(job, to);
    print_class_advice(job, request->class_name, to);
    if (job->round)
        fprintf(to, "They have the tag picked=%d, and %s.\n", job->round,
                !picks_join_train_only(request)
                    ? "may join any part of the split"
                    : "join train only; --random picks for val and test too");
    fputs("Correct them with `cit-review`, or in LabelImg, where Space accepts a photo as it is:\n",
          to);
    for (guint i = 0; i < MIN(commands->len, COMMANDS_SHOWN); i++)
        print_line(to, "  %s", (const char *)commands->pdata[i]);
    if (commands->len > COMMANDS_SHOWN)
        fprintf(to, "  ... and likewise for %u more folders\n", commands->len - COMMANDS_SHOWN);
}

static bool prelabel(const PrelabelRequest *request, const CommonOptions *common, Error *error)
{
    g_auto(Prelabelling) job = {0};
    if (!prelabel_run(request, &job, terminal_progress(), error))
        return false;
    FILE *words = common->json ? stderr : stdout;
    for (guint i = 0; common->json && i < job.drafts->len; i++)
        print_json(&job, &g_array_index(job.drafts, Draft, i));
    if (job.drafts->len == 0) {
        fprintf(words, "No photo is left to %s; `cit-status` says what to do next.\n",
                request->next ? "pick" : "pre-label");
    } else {
        g_autoptr(GPtrArray) commands =
            labelimg_prepare(&job, request->out, terminal_progress(), error);
        if (!commands)
            return false;
        if (job.round && !common->json && request->subset != SUBSET_NONE)
            print_picks(&job);
        print_summary(&job, request, commands, words);
    }
    return !common->strict || !job.set_aside ||
           fail(error, "photos that could not be pre-labelled: %d", job.set_aside);
}

static bool accept_prelabels(const PrelabelRequest *request, bool json, Error *error)
{
    g_auto(Prelabelling) job = {0};
    if (!prelabel_accept(request, &job, terminal_progress(), error))
        return false;
    int empty = 0;
    for (guint i = 0; i < job.drafts->len; i++) {
        const Draft *draft = &g_array_index(job.drafts, Draft, i);
        empty += draft->photo->fruit_count == 0;
        if (json)
            json_print_line(json_draft(draft, STATE_LABELLED));
    }
    FILE *words = json ? stderr : stdout;
    if (job.drafts->len == 0)
        fputs("None of these photos is prelabelled or in progress, so nothing has changed; "
              "`cit-status` says what "
              "to do next.\n",
              words);
    else
        fprintf(words, "Accepted the pre-labels of %s.\n", counted(job.drafts->len, "photo"));
    if (empty)
        fprintf(words, "Photos among them that now count as having no fruit: %d.\n", empty);
    return true;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"out", KEY_OUT, "DIR", 0, "Write the files here (default: beside the photos)", 0},
        {"class", KEY_CLASS, "NAME", 0,
         "The class of every box (default: the model's; for the starter, the one given before, or "
         "your commonest)",
         0},
        {"accept", KEY_ACCEPT, NULL, 0, "Take the pre-labels of PATH... as right", 0},
        {NULL, 0, NULL, 0, "Picking:", 1},
        {"next", KEY_NEXT, "N", 0, "Only a random sample of N photos, spread over their groups", 0},
        {"subset", KEY_SUBSET, "SUBSET", 0,
         "Of those likely to be, say, severe-occlusion; they join train only", 0},
        {"random", KEY_RANDOM, NULL, 0, "Let the picks of --subset join val and test too", 0},
        {"seed", KEY_SEED, "N", 0, "Another sample (default: 0)", 0},
        {0},
    };
    static const struct argp_child children[] = {
        {.argp = &MODEL_PARSER}, {.argp = &DEVICE_PARSER}, {0}};
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "[PATH...]",
        .doc = "Write a model's boxes as LabelImg files for the photos that have no labels. They "
               "count as labels only once a person has changed or accepted them.\v"
               "Example:\n"
               "  cit-prelabel photos/ --class orange\n"
               "  cit-prelabel --next 50 --subset severe-occlusion\n"
               "  cit-prelabel --accept photos/IMG_0042.jpg",
    };
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    Options options = {.request = {.paths = paths, .subset = SUBSET_NONE}};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    options.request.db_path = common.db;
    Error error;
    const bool done = options.accept ? accept_prelabels(&options.request, common.json, &error)
                                     : prelabel(&options.request, &common, &error);
    return done ? EXIT_SUCCESS : command_failed(&error);
}

const Command prelabel_command = {"prelabel", 29, "Write a model's boxes for a person to correct",
                                  run};

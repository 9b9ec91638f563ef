#include "base/words.h"
#include "cli/json.h"
#include "cli/stop.h"
#include "cli/training.h"
#include "dataset/open.h"

enum { KEY_RESUME = 256 };

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    (void)value;
    TrainRequest *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = request;
        return 0;
    case KEY_RESUME:
        request->resume = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static json_t *contest_json(const Contest *contest)
{
    if (contest->verdict == NOT_COMPARED)
        return json_null();
    return json_pack("{so sb sb si so so}", "name", json_text(contest->name), "worse",
                     contest->verdict >= WORSE, "one_class", contest->one_class, "photos",
                     contest->photos, "map50_95", json_rounded(contest->map50_95, 6),
                     "rival_map50_95", json_rounded(contest->rival_map50_95, 6));
}

static void print_json(const TrainingOutcome *outcome)
{
    const TrainResult *result = &outcome->result;
    json_t *object = json_pack("{so so sb}", "run", json_text(outcome->run), "weights",
                               json_text(outcome->weights), "finished", result->finished);
    if (!outcome->finished_before)
        json_object_update_new(
            object,
            json_pack("{ss ss sb ss si si si si si si si so so so}", "model", result->settled.model,
                      "backbone", result->settled.backbone, "gcfm", !result->settled.no_gcfm,
                      "recipe", result->settled.recipe, "size", result->settled.size, "batch",
                      result->settled.batch, "train_photos", outcome->train_photos, "val_photos",
                      outcome->val_photos, "pseudo_labelled", result->pseudo_labelled, "epochs",
                      result->epochs, "best_epoch", result->best.epoch, "val_map50",
                      json_rounded(result->best.map50, 6), "val_map50_95",
                      json_rounded(result->best.map50_95, 6), "photos_per_second",
                      json_rounded(result->photos_per_second, 2)));
    const Standing *standing = &outcome->standing;
    if (!outcome->finished_before)
        json_object_update_new(object,
                               json_pack("{so so}", "against_start", contest_json(&standing->start),
                                         "against_current", contest_json(&standing->current)));
    json_print_line(object);
}

static void print_text(const TrainingOutcome *outcome)
{
    const TrainResult *result = &outcome->result;
    if (outcome->finished_before)
        printf("Run %s had already finished.\n", outcome->run);
    else
        printf("Run %s finished: %s at %.1f photos a second.\n", outcome->run,
               counted(result->epochs, "epoch"), result->photos_per_second);
    if (result->pseudo_labelled)
        printf("It also learnt from %s.\n", counted(result->pseudo_labelled, "unlabelled photo"));
    if (!outcome->finished_before && !isnan(result->best.map50))
        printf("Best on val, at epoch %d: mAP50 %.3f, mAP50:95 %.3f.\n", result->best.epoch,
               result->best.map50, result->best.map50_95);
    if (outcome->standing.staying)
        printf("The current run is still %s.\n", outcome->standing.staying);
    printf("Weights: %s\n", outcome->weights);
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"resume", KEY_RESUME, NULL, 0, "Go on with the newest unfinished run, or with --name", 0},
        {0},
    };
    const struct argp_child children[] = {{.argp = training_parser()}, {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .doc = "Train a detector on the dataset's train part, keeping the weights that do best on "
               "val in runs/NAME/. Ctrl-C saves the run, which --resume takes up again.\v"
               "Example:\n"
               "  cit-train --minutes 10 && cit-report --by-occlusion",
    };
    TrainRequest request = {0};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &request);
    stop_watch();
    Progress *progress = terminal_progress();
    Error error;
    g_autoptr(Db) db =
        training_check(&request, &error) ? dataset_open(common.db, progress, &error) : NULL;
    g_autoptr(Dataset) dataset = db ? dataset_load(db, LOAD_ESTIMATES, progress, &error) : NULL;
    g_autoptr(Training) training =
        dataset ? training_start(db, dataset, &request, progress, &error) : NULL;
    if (!training)
        return command_failed(&error);
    TrainingOutcome outcome;
    const int status = train_until_stopped(training, &common, &outcome);
    if (common.json && (status == EXIT_SUCCESS || status == EXIT_INTERRUPTED))
        print_json(&outcome);
    else if (status == EXIT_SUCCESS)
        print_text(&outcome);
    return status;
}

const Command train_command = {"train", 50, "Train a detector on the dataset", run};

// The jobs that train and score.
#include "api/dataset.h"

#include "experiment/evaluation/evaluate.h"
#include "experiment/runs/training.h"
#include "reports/scores_json.h"

static bool settings_of(const cit_train_options *options, RunSettings *settings, Error *error)
{
    const double numbers[] = {[SETTING_SIZE] = options->size,
                              [SETTING_BATCH] = options->batch,
                              [SETTING_EPOCHS] = options->epochs,
                              [SETTING_MINUTES] = options->minutes};
    g_autofree char *seed = g_strdup_printf("%" G_GUINT64_FORMAT, options->seed);
    RunSettings given = {{[SETTING_MODEL] = options->model,
                          [SETTING_WEIGHTS] = options->weights,
                          [SETTING_SEED] = options->seed ? seed : NULL}};
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (id < G_N_ELEMENTS(numbers) && numbers[id] != 0)
            setting_put_number(&given, id, numbers[id]);
        if (given.values[id] && !setting_set(settings, id, given.values[id], error))
            return false;
    }
    return true;
}

static bool run_training(Job *job, const cit_train_options *options, char **weights)
{
    TrainRequest request = {
        .name = options->name, .device = options->device, .resume = options->resume};
    if (!settings_of(options, &request.settings, &job->error) ||
        !training_check(&request, &job->error) || !job_load(job, LOAD_ESTIMATES))
        return false;
    g_autoptr(Training) training =
        training_start(job->db, job->dataset, &request, &job->progress, &job->error);
    TrainingOutcome outcome;
    if (!training || !training_run(training, &job->progress.cancelled, &outcome, &job->error))
        return false;
    if (!outcome.result.finished)
        return fail_as(&job->error, ERROR_CANCELLED,
                       "run %s was stopped and saved, and can be resumed", outcome.run);
    if (weights)
        *weights = g_strdup(outcome.weights);
    return true;
}

cit_status cit_train(cit_dataset *dataset, const cit_train_options *options, char **weights)
{
    static const cit_train_options defaults;
    Job job;
    const bool ok =
        job_begin(&job, dataset) && run_training(&job, options ? options : &defaults, weights);
    return job_end(&job, ok);
}

// The job has loaded its dataset.
static Evaluation *evaluation_for(Job *job, const cit_score_options *options)
{
    static const char *const parts[] = {"all", "train", "val", "test", NULL}; // from PART_NONE
    static const cit_score_options defaults;
    options = options ? options : &defaults;
    const int part = options->part ? job_choice(job, options->part, parts) : 0;
    const EvalRequest request = {.model.run = options->run,
                                 .has_part = options->part != NULL,
                                 .part = PART_NONE + part,
                                 .device = options->device};
    return part < 0 ? NULL : evaluate(job->db, job->dataset, &request, &job->progress, &job->error);
}

static bool run_evaluation(Job *job, const cit_score_options *options, cit_scores *scores)
{
    if (!job_load(job, LOAD_QUICK_ESTIMATES))
        return false;
    g_autoptr(Evaluation) evaluation = evaluation_for(job, options);
    if (!evaluation)
        return false;
    const Scores all = score_slice(evaluation->matches, (Slice){0}, evaluation->threshold);
    if (scores)
        *scores = (cit_scores){.photos = evaluation->count,
                               .grouped_with_train = evaluation->grouped_with_train,
                               .map50 = all.map50,
                               .map50_95 = all.map50_95,
                               .threshold = evaluation->threshold,
                               .precision = all.precision,
                               .recall = all.recall};
    return true;
}

cit_status cit_evaluate(cit_dataset *dataset, const cit_score_options *options, cit_scores *scores)
{
    Job job;
    const bool ok = job_begin(&job, dataset) && run_evaluation(&job, options, scores);
    return job_end(&job, ok);
}

static bool run_report(Job *job, const cit_score_options *options, const char *by, char **json)
{
    const char *const keys[] = {by ? by : "subset", by ? NULL : "class", NULL};
    const LoadDepth depth = report_keys_have_subset(keys) ? LOAD_ESTIMATES : LOAD_QUICK_ESTIMATES;
    if (!job_load(job, depth) || !report_check_keys(job->dataset, keys, &job->error))
        return false;
    g_autoptr(Evaluation) evaluation = evaluation_for(job, options);
    if (!evaluation)
        return false;
    evaluation_describe(evaluation);
    g_autoptr(Report) report =
        report_new(evaluation, (ReportOptions){keys, .bands = !by, .intervals = true});
    if (json)
        *json = json_line(report_json(report, NULL));
    return true;
}

cit_status cit_report(cit_dataset *dataset, const cit_score_options *options, const char *by,
                      char **json)
{
    Job job;
    const bool ok = job_begin(&job, dataset) && run_report(&job, options, by, json);
    return job_end(&job, ok);
}

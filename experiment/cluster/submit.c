#include "experiment/cluster/submit.h"

#include "base/words.h"
#include "experiment/cluster/frozen.h"
#include "experiment/cluster/worker.h"
#include "experiment/runs/runs.h"
#include "experiment/study/study.h"

void study_state_clear(StudyState *state)
{
    g_clear_pointer(&state->runs, g_ptr_array_unref);
    g_free(state->statuses);
    g_free(state->jobs);
    *state = (StudyState){0};
}

// Slurm is asked before the folders are read, so a job that has ended has left all its results.
bool study_state_read(Db *db, const char *study, StudyState *state, Progress *progress,
                      Error *error)
{
    study_state_clear(state);
    g_autoptr(GPtrArray) before = study_runs(db, study, NULL, error);
    if (!before)
        return false;
    const int count = (int)before->len;
    g_autofree const char **jobs = g_new0(const char *, count);
    for (int i = 0; i < count; i++) {
        const Run *run = before->pdata[i];
        jobs[i] = run->finished ? NULL : run->slurm_job;
    }
    state->jobs = g_new0(SlurmState, count);
    if ((slurm_is_here() && !slurm_states(jobs, count, state->jobs, error)) ||
        !(state->runs = study_runs(db, study, progress, error)))
        return false;
    if (state->runs->len != before->len)
        return fail_as(error, ERROR_BUSY, "another cit has just changed study %s; try again",
                       study);
    state->statuses = g_new(RunStatus, count);
    for (int i = 0; i < count; i++) {
        const Run *run = state->runs->pdata[i];
        state->statuses[i] = run_status(db, run);
        state->finished += run->finished;
        state->live += !run->finished && state->jobs[i].live;
    }
    return true;
}

static char *quoted_together(char **words)
{
    GString *line = g_string_new(NULL);
    for (; words && *words; words++) {
        g_autofree char *quoted = g_shell_quote(*words);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
    }
    return g_string_free(line, FALSE);
}

// A look at the progress must not send a run back without its GPU.
static char **last_options(const GPtrArray *runs, Progress *progress)
{
    char **options = NULL;
    const char *line = ((const Run *)runs->pdata[0])->slurm_options;
    if (line && g_shell_parse_argv(line, NULL, &options, NULL))
        progress_note(progress, "sbatch gets the same options as last time: %s", line);
    return options;
}

static bool store_jobs(Db *db, const GPtrArray *all, const GPtrArray *due, char **jobs,
                       char **options, Error *error)
{
    g_autofree char *line = quoted_together(options);
    if (!db_begin(db, error))
        return false;
    for (guint i = 0, next = 0; i < all->len; i++) {
        const Run *run = all->pdata[i];
        const bool is_due = next < due->len && due->pdata[next] == run;
        run_set_job(db, run->id, is_due ? jobs[next++] : run->slurm_job, line);
    }
    return db_commit(db, error);
}

static void note_why_again(const StudyState *state, guint index, Progress *progress)
{
    const Run *run = state->runs->pdata[index];
    const char *failure = state->statuses[index].failure, *ended = state->jobs[index].words;
    if (run->slurm_job)
        progress_note(progress, "Run %s goes on, since job %s has ended: %s.", run->name,
                      run->slurm_job,
                      failure ? failure
                      : ended ? ended
                              : "Slurm no longer says how");
}

static bool submit_due(const Dataset *dataset, const StudyState *state,
                       const Submission *submission, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0; i < state->runs->len; i++) {
        Run *run = state->runs->pdata[i];
        if (run->finished || state->jobs[i].live || state->statuses[i].state == RUN_TRAINING)
            continue;
        note_why_again(state, i, progress);
        if (!frozen_write(dataset, run, progress, error))
            return false;
        g_ptr_array_add(due, run);
        g_ptr_array_add(commands, worker_command(run->name, submission->device));
    }
    if (!due->len)
        return true;
    const char *study = ((const Run *)due->pdata[0])->study;
    g_autofree char *folder = run_folder(dataset->db, study);
    g_auto(GStrv) options =
        submission->options ? g_strdupv(submission->options) : last_options(state->runs, progress);
    const SlurmArray array = {study,    db_folder(dataset->db), folder,
                              commands, submission->at_once,    options};
    g_auto(GStrv) jobs = slurm_submit(&array, error);
    if (!jobs)
        return false;
    progress_note(progress, "Submitted %s to Slurm, as job array %.*s.", counted(due->len, "run"),
                  (int)strcspn(jobs[0], "_"), jobs[0]);
    return store_jobs(dataset->db, state->runs, due, jobs, options, error);
}

// Two commands at once would otherwise both submit.
bool study_submit(const Dataset *dataset, const char *study, const Submission *submission,
                  Progress *progress, Error *error)
{
    if (!db_take_turn(dataset->db, progress, error))
        return false;
    g_auto(StudyState) state = {0};
    const bool ok = study_state_read(dataset->db, study, &state, NULL, error) &&
                    submit_due(dataset, &state, submission, progress, error);
    db_end_turn(dataset->db);
    return ok;
}

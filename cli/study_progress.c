#include "cli/study_progress.h"

#include "cli/json.h"
#include "formats/table.h"

// Slurm knows better, where a lock cannot be seen from this machine.
static const char *state_name(const StudyState *state, guint i)
{
    const RunState own = state->statuses[i].state;
    return state->jobs[i].live && own < RUN_FINISHED && own != RUN_TRAINING ? "queued"
                                                                            : RUN_STATE_NAMES[own];
}

void study_progress_print(const StudyState *state, FILE *to)
{
    bool on_slurm = false;
    for (guint i = 0; i < state->runs->len; i++)
        on_slurm |= ((const Run *)state->runs->pdata[i])->slurm_job != NULL;
    g_autoptr(Table) table = table_new();
    table_columns(table, "run,state", ALIGN_LEFT);
    table_columns(table, "done,val mAP50,val mAP50:95", ALIGN_RIGHT);
    if (on_slurm)
        table_columns(table, "job,in Slurm", ALIGN_LEFT);
    for (guint i = 0; i < state->runs->len; i++) {
        const Run *run = state->runs->pdata[i];
        table_text(table, run->name);
        table_text(table, state_name(state, i));
        table_format(table, "%d%%", (int)(100 * state->statuses[i].trained));
        table_number(table, run->outcome.map50, 3);
        table_number(table, run->outcome.map50_95, 3);
        if (on_slurm) {
            table_text(table, run->slurm_job);
            table_text(table, state->jobs[i].words);
        }
    }
    table_print(table, to);
    for (guint i = 0; i < state->runs->len; i++)
        if (state->statuses[i].state == RUN_FAILED && !state->jobs[i].live)
            fprintf(to, "Run %s failed: %s\n", ((const Run *)state->runs->pdata[i])->name,
                    state->statuses[i].failure);
    fprintf(to, "Finished: %d of %u.\n", state->finished, state->runs->len);
}

void study_progress_print_json(const StudyState *state)
{
    json_t *runs = json_array();
    for (guint i = 0; i < state->runs->len; i++) {
        const Run *run = state->runs->pdata[i];
        json_array_append_new(
            runs,
            json_pack("{so ss so so so so so so}", "name", json_text(run->name), "state",
                      state_name(state, i), "done", json_rounded(state->statuses[i].trained, 4),
                      "failure", json_text(state->statuses[i].failure), "val_map50",
                      json_rounded(run->outcome.map50, 6), "val_map50_95",
                      json_rounded(run->outcome.map50_95, 6), "job", json_text(run->slurm_job),
                      "in_slurm", json_text(state->jobs[i].words)));
    }
    json_print_line(json_pack("{so sb so}", "study",
                              json_text(((const Run *)state->runs->pdata[0])->study), "finished",
                              state->finished == (int)state->runs->len, "runs", runs));
}
